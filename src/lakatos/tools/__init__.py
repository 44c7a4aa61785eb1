"""The sandbox, and the programs that run in it: computer algebra, TeX and Lean."""
