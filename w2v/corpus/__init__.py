"""Sources of text, and the one encoded corpus that they all become."""
