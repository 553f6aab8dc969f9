"""Noticing a blow-up or a runaway, and finding its cause."""
