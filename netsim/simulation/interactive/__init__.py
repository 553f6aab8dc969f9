"""A network that Python steps, reads and sets."""
