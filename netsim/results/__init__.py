"""What a run gives: labelled arrays that can be saved, opened and exported."""

from netsim.results.result import FigureData, Result, StageResult, open_result
from netsim.results.spikes import to_neo
from netsim.results.variables import Variables

__all__ = ["FigureData", "Result", "StageResult", "Variables", "open_result", "to_neo"]
