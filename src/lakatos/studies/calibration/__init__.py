"""Measuring the ladder on proofs that people graded."""
