"""Describes a network for people: its circuit, its equations and its protocol."""

from netsim.explanation.formats import FORMATS, Explanation, explain

__all__ = ["FORMATS", "Explanation", "explain"]
