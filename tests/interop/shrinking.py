"""Any network with its whole mathematics, and a protocol of a few short trials."""

import netsim
from netsim.model.declarations import stage_specs
from netsim.model.spec_text import resolved_mapping
from netsim.model.stages import Run, Settle

MAX_STEPS = 4


def shrunk(name):
    network = netsim.load(name, {"precision": "double"})
    spec = resolved_mapping(network)
    spec.pop("figures", None)
    for keys, _ in stage_specs(network.loaded):
        entry, plan = spec["protocol"][keys[1]], network.plans[keys[-1]]
        if plan.repeats:
            entry["repeat"], entry = 1, entry["stages"][keys[-1]]
        _shorten(entry, plan.variants[0], network.dt.value)
        for parameter, values in entry.get("sweep", {}).items():
            entry["sweep"][parameter] = values[:2] if isinstance(values, list) else [values["to"]]
    return spec


def _shorten(entry, stage, dt):
    for key in ("measures", "epochs"):
        entry.pop(key, None)
    # Statistics of a whole set, such as a covariance, need more than a pair of samples.
    trials, batch = (24, 24) if entry.get("batch") == "all" else (3, 2)
    entry |= {"trials": min(stage.trials, trials), "batch": min(stage.batch, batch)}
    entry["reset"] = stage.reset
    lengths = (step.steps for step in stage.steps if isinstance(step, Run | Settle))
    for step in entry.get("trial", []):
        for holder, key in ((step, "run"), (step.get("settle", {}), "max")):
            if key in holder:
                holder[key] = f"{min(next(lengths), MAX_STEPS) * dt!r} * second"
