"""A note as Markdown, as LaTeX and as PDF."""
