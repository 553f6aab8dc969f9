"""What measures and figures need to know of a network before it runs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from netsim.language.spec.base import Places
from netsim.language.spec.outputs import FigureSpec, MeasureSpec

# take(part, field, indices) gives a row for each index. With None it gives the whole part, or a
# few thousand samples of an endless one.
Take = Callable[[str, str, np.ndarray | None], np.ndarray]


@dataclass(frozen=True)
class FieldOutline:
    """One field of a data set."""

    shape: tuple[int, ...] = ()  # of one sample, without its time axis
    classes: Sequence[str] = ()  # the names of labels 0, 1, ...
    rate: float | None = None  # samples a second, for sound
    timed: bool = False  # a sample has a time axis in front of its shape


@dataclass(frozen=True)
class AxisOutline:
    """The `repeat` axis of a stage, or its swept parameter."""

    values: Sequence[float]
    unit: str = "1"


@dataclass(frozen=True)
class StageOutline:
    """What one stage records and measures. Variables are named "NAME.VARIABLE"."""

    measures: Mapping[str, MeasureSpec] = field(default_factory=dict)
    trace: Collection[str] = ()
    final: Collection[str] = ()
    end: Collection[str] = ()
    spikes: Collection[str] = ()
    data: str | None = None  # a key of `Outline.data`
    axes: Mapping[str, AxisOutline] = field(default_factory=dict)  # the leading axes, in order
    # Those that `set` changes, and as a list those that follow the swept one.
    parameters: Mapping[str, float | list[float]] = field(default_factory=dict)
    trials: int = 1
    reset: bool = True
    shuffle: bool = False
    durations: Sequence[float] = ()  # of a trial at each swept value, if they differ


@dataclass(frozen=True)
class Outline:
    """A network as analysis sees it. Values are in SI units."""

    stages: Mapping[str, StageOutline]  # in the order in which they run
    variables: Collection[str]  # all of `result.state`
    figures: Mapping[str, FigureSpec] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)
    parameter_units: Mapping[str, str] = field(default_factory=dict)  # "1", "second", ...
    # By part, such as "photos" or "digits.test", and then by field.
    data: Mapping[str, Mapping[str, FieldOutline]] = field(default_factory=dict)
    learned: Collection[str] = ()  # default figures show these
    transient: Collection[str] = ()  # those that may differ from one trial or step to the next
    lasting: Collection[str] = ()  # the others, if `result.state` has them as the last stage does
    is_single_precision: bool = False
    places: Places = field(default_factory=Places)
