"""Text to an immutable, typed description that remembers where each entry was written."""
