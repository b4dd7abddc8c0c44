"""How Sphinx builds the manual as a site. `make docs` runs it, and index.md holds the navigation."""

from pathlib import Path

project = "w2v"
copyright = "2027, the w2v authors"

extensions = ["myst_parser"]
myst_heading_anchors = 4  # so that a link to a heading is written as it is on a Git host
smartquotes = False  # it would turn the two hyphens of a flag into a dash

html_theme = "furo"
html_title = "w2v manual"
html_copy_source = False
html_use_index = False
html_static_path = ["site"]
html_css_files = ["manual.css"]
html_search_scorer = str(Path(__file__).parent / "site" / "search_scorer.js")
