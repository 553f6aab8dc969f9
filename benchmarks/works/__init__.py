"""A module for each kind of work, with a function for each contestant."""
