"""Figures of a result, as matplotlib objects and as files."""

from netsim.figures.figure import draw, save_figures

__all__ = ["draw", "save_figures"]
