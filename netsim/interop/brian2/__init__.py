"""Writes a network as a Brian2 script."""
