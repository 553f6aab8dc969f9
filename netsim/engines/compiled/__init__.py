"""The default engine: optimises the program and runs it as small, cached kernels."""
