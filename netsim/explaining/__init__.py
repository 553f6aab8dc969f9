"""Describes a network for people: its circuit, its equations and its protocol."""

from netsim.explaining.explanation import FORMATS, Explanation, explain

__all__ = ["FORMATS", "Explanation", "explain"]
