"""Measures: array expressions over what a run recorded."""

from netsim.analysis.outline import AxisOutline, FieldOutline, Outline, StageOutline, Take
from netsim.analysis.outputs import check_outputs, measure, stage_states_read
from netsim.analysis.sources import Unsaved

__all__ = [
    "AxisOutline",
    "FieldOutline",
    "Outline",
    "StageOutline",
    "Take",
    "Unsaved",
    "check_outputs",
    "measure",
    "stage_states_read",
]
