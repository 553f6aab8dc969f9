"""Runs a network over a grid of parameters and seeds, and gathers its measures in one table."""
