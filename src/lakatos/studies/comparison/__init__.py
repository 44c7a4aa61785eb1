"""Strategies against repeated sampling, at equal cost and before one blind judge."""
