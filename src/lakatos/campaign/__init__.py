"""Many problems in, a short ranked review queue out."""
