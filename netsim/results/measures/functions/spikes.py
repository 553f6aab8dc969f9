"""Counts, rates and regularity of recorded spikes."""

import math

import numpy as np

from netsim.errors import SpecError
from netsim.results.deferred import Array, xr
from netsim.results.measures.arrays import check_size, common_unit, with_samples, with_unit
from netsim.results.measures.functions.registry import as_number, function
from netsim.results.measures.sources import TIME_DECIMALS, Spikes
from netsim.results.spikes import times_in_trial

# By axis: its coordinates, and each spike's position along it.
Bins = dict[str, tuple[Array, np.ndarray]]


def _bins(spikes: Spikes, *axes: str) -> Bins:
    table = spikes.table
    bins = {name: (line, spikes.positions[name]) for name, line in spikes.outer.items()}
    for name in axes:
        bins[name] = xr.DataArray(np.arange(table.attrs[f"{name}s"]), dims=name), table[name].values
    return bins


def _cells(bins: Bins) -> tuple[np.ndarray, list[int]]:
    shape = [line.size for line, _ in bins.values()]
    check_size(shape)
    return np.ravel_multi_index([index.astype(int) for _, index in bins.values()], shape), shape  # type: ignore[return-value]


def _labelled(values: np.ndarray, bins: Bins, spikes: Spikes) -> Array:
    coords = {name: line.variable for name, (line, _) in bins.items()}
    array = xr.DataArray(
        values.reshape([line.size for line in coords.values()]), coords, list(bins)
    )
    array = with_samples(array, spikes.samples)
    return array.assign_attrs(units="1", shape=spikes.table.attrs.get("shape", ()))


def _tally(bins: Bins, spikes: Spikes) -> Array:
    cells, shape = _cells(bins)
    return _labelled(np.bincount(cells, minlength=math.prod(shape)), bins, spikes)


def _rates(spikes: Spikes, bin_width: Array | None, bins: Bins, neurons: int = 1) -> Array:
    start, stop = spikes.table.attrs["start"], spikes.table.attrs["stop"]
    durations = spikes.duration
    if bin_width is not None:
        common_unit(bin_width, with_unit(0.0, "second"))
        if not (width := as_number(bin_width, float, "bin_width")) > 0:
            raise SpecError(None, "A bin's width must be above 0")
        # The slack keeps a spike on a bin's edge in the later bin, despite rounding.
        check_size([count := max(1, math.ceil((stop - start) / width - 1e-7))])
        edges = width * np.arange(count)
        index = np.clip((times_in_trial(spikes.table) - start) / width + 1e-7, 0, count - 1)
        times = xr.DataArray(
            (start + edges).round(TIME_DECIMALS), dims="time", attrs={"units": "second"}
        )
        bins = bins | {"time": (times, index)}
        # A trial's last bin may be short, and a shorter trial of a sweep has no later ones.
        remaining = durations - xr.DataArray(edges, dims="time")
        durations = remaining.clip(max=width).where(remaining > 1e-7 * width)
    tally = _tally(bins, spikes).transpose(..., "neuron", missing_dims="ignore")
    return (tally / durations / neurons).assign_attrs(tally.attrs, units="hertz")


@function()
def counts(group: Spikes) -> Array:
    return _tally(_bins(group, "trial", "neuron"), group)


@function()
def rates(group: Spikes, bin_width: Array | None = None) -> Array:
    return _rates(group, bin_width, _bins(group, "trial", "neuron"))


@function()
def population_rate(group: Spikes, bin_width: Array | None = None) -> Array:
    return _rates(group, bin_width, _bins(group, "trial"), group.table.attrs["neurons"])


@function()
def isi_cv(group: Spikes) -> Array:
    bins = _bins(group, "neuron")
    cells, shape = _cells(bins)
    trials, times = group.table["trial"].values, group.table["time"].values
    order = np.lexsort((times, trials, cells))
    within = np.diff(cells[order]) == 0
    if group.reset:
        within &= np.diff(trials[order]) == 0
    owners, intervals = cells[order][1:][within], np.diff(times[order])[within]
    number = np.bincount(owners, minlength=math.prod(shape))
    mean = np.bincount(owners, intervals, len(number)) / number
    variance = np.bincount(owners, (intervals - mean[owners]) ** 2, len(number)) / number
    return _labelled(np.where(number > 1, np.sqrt(variance) / mean, np.nan), bins, group)
