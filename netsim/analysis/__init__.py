"""Measures: array expressions over what a run recorded."""
