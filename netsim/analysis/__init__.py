"""Measures: array expressions over what a run recorded."""

from netsim.analysis.outline import AxisOutline, FieldOutline, Outline, StageOutline, Take
from netsim.analysis.outputs import check_outputs, measure

__all__ = [
    "AxisOutline",
    "FieldOutline",
    "Outline",
    "StageOutline",
    "Take",
    "check_outputs",
    "measure",
]
