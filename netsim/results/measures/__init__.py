"""Measures: array expressions over what a run recorded."""

from netsim.results.measures.outline import AxisOutline, FieldOutline, Outline, StageOutline, Take
from netsim.results.measures.outputs import check_outputs, measure, stage_states_read
from netsim.results.measures.sources import Unsaved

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
