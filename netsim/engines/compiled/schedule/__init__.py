"""Decides which kernels and threads do the work. Each pass can be switched off by its name."""
