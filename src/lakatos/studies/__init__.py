"""What calibrations and comparisons share: many small runs under one budget, and statistics."""
