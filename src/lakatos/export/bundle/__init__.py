"""The referee bundle: one run in one file, to read in a browser or to open in another workspace."""
