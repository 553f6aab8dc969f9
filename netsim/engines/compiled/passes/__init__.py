"""Rewrites that leave results the same to rounding. Each can be switched off by its name."""
