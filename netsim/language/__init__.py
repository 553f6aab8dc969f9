"""Text to a checked spec: its keys in `spec`, and its expressions and units in `equations`."""
