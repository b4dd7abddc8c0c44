"""Graphs: reading them, holding them compactly, and walking on them."""
