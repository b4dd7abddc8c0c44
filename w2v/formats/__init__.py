"""Bytes to plain arrays and back, one module a format. Knows no model class."""
