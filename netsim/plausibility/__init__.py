"""Judges how far a network could be a brain."""
