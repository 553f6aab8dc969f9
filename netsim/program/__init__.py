"""A stage as engine-neutral operations. The meaning of the language lives here, once."""
