"""Algebra that any engine can use. Each pass can be switched off by its name."""
