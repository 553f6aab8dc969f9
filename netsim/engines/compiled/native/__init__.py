"""Turns a kernel, written in a small part of Python, into machine code through llvmlite.

Nothing here knows about neurons. `translator.py` says which part of Python that is.
"""
