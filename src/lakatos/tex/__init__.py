"""TeX as text: one scanner, one macro expander, one BibTeX reader. It runs no program."""
