"""TeX as text, for the papers and the exports alike. It runs no program.

scanner finds comments, verbatim text and arguments, definitions reads what a text defines, and macros expands that.
inputs makes one text of a tree of files, on walk, macro_state, hidden_text, files and build_files.
bibtex reads BibTeX, and bibliography lists the works that a document cites.
"""
