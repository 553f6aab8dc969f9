"""Starting from what an earlier run learned."""
