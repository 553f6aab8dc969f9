"""Writes and compiles the kernels. A kernel is a C function of its arguments and a context."""
