"""Benchmarks and the provider simulator. None of this is installed with the package."""
