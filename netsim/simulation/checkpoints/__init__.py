"""A run in a folder, which can be stopped and taken up again."""
