"""What this machine has for Lakatos, and whether it works."""
