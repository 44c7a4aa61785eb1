"""Scoring objects, and running the programs that seek them. `jobs` sends the other modules into the sandbox."""
