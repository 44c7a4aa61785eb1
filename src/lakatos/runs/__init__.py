"""A run's life around its workflow: planning it, driving it and reporting on it."""
