"""Scores with their intervals, and comparing two sets of vectors."""
