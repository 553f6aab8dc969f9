"""A reader for each kind of source. All return a `Source`."""
