"""Feeds an engine chunks of about a tenth of a second, and gathers what it records."""
