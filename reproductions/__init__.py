"""Holds the shipped networks to what they claim: `python -m reproductions`."""
