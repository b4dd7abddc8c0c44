"""Keyed vectors, and what can be asked of them."""
