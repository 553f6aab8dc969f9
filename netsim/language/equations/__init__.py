"""Text to checked expressions: the allow-list first, then Brian2's unit checker and integrators."""
