"""Reading what mathematicians have written."""
