"""A module for each family of networks."""
