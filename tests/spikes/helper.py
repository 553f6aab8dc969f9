"""Short ways to write specs, read spikes, and hold netsim against a plain Brian2 run."""

import numpy as np

import netsim
from netsim.language.equations.brian import brian2

ENGINES = ("compiled", "brian2")


def one_run(duration, groups, synapses=None, record=None, **top):
    """A spec with the single stage `go`, which by default records every spike."""
    spiking = [name for name, it in groups.items() if it.keys() & {"threshold", "spikes"}]
    stage = {"trial": [{"run": duration}], "record": {"spikes": spiking} | (record or {})}
    return {"groups": groups, "synapses": synapses or {}, "protocol": {"go": stage}, **top}


def spike_list(spikes, dt):
    """(trial, step, neuron) of each spike, in order."""
    steps = np.round(spikes["time"].values / dt).astype(int)
    columns = (spikes["trial"].values.tolist(), steps.tolist(), spikes["neuron"].values.tolist())
    return sorted(zip(*columns, strict=True))


def spike_counts(spikes):
    """By trial and neuron."""
    counts = np.zeros((spikes.attrs["trials"], spikes.attrs["neurons"]), int)
    np.add.at(counts, (spikes["trial"].values, spikes["neuron"].values), 1)
    return counts


def assert_same_as_script(spec, duration, *objects, within=1e-9, **constants):
    """Runs the script's objects, which bear the spec's names, and compares spikes and state."""
    b2 = brian2()
    named = {it.name: it for it in objects}
    monitors = {it: b2.SpikeMonitor(named[it]) for it in spec["protocol"]["go"]["record"]["spikes"]}
    b2.Network(*objects, *monitors.values()).run(duration, namespace=constants)
    dt = float(b2.defaultclock.dt)
    for engine in ENGINES:
        result = netsim.run(spec, engine=engine, progress=False)
        for name, monitor in monitors.items():
            steps = np.round(monitor.t_[:] / dt).astype(int).tolist()
            expected = [(0, *spike) for spike in zip(steps, monitor.i[:].tolist(), strict=True)]
            assert len(expected) >= 3, f"{name} hardly fires, so the comparison would be empty"
            assert spike_list(result["go"].spikes[name], dt) == sorted(expected), (engine, name)
        for name, made in named.items():
            for variable in _comparable(made):
                expected, found = (
                    made.state(variable, use_units=False)[:],
                    result.state[f"{name}.{variable}"].values,
                )
                found = found[made.j[:], made.i[:]] if found.ndim == 2 else found
                slack = within * np.abs(np.asarray(expected, float)).max()
                np.testing.assert_allclose(
                    found, expected, 0, slack, err_msg=f"{engine} {variable}"
                )


def _comparable(made):
    """Brian2 leaves event-driven variables stale, and sums as they were before the last step."""
    equations = getattr(made, "equations", {})
    return [
        name
        for name, equation in equations.items()
        if equation.type != "subexpression"
        and name not in ("lastupdate", "delay")
        and not name.startswith("summed")
    ]
