"""What `netsim check` prints: sizes, memory, and which variables are learned."""

from netsim.explanation.sections import counted
from netsim.language.equations.quantities import show_seconds
from netsim.model.instance import Instance
from netsim.model.memory import show_bytes
from netsim.model.network import Network
from netsim.model.parts import Part
from netsim.model.stages import StagePlan
from netsim.program.state import bytes_of_state
from netsim.simulation.recordings import bytes_of_recordings

_ROLES = {"learned": "learned", "transient": "reset", "constant": "constant", "derived": "computed"}
# Sums, subexpressions and a batch's mean change take about as much again as the state.
SCRATCH_FACTOR = 2


def describe(instance: Instance) -> str:
    network, spec = instance.network, instance.network.loaded.spec
    dt = show_seconds(network.dt.value)
    lines = [network.title, f"dt {dt}, {spec.method}, {spec.precision} precision", "", "Groups"]
    for name, group in network.groups.items():
        shape = f" ({' x '.join(map(str, group.shape))})" if len(group.shape) > 1 else ""
        lines += [f"  {name}: {counted(group.size, 'neuron')}{shape}", *_roles(group)]
    lines += ["", "Synapses"] if network.synapses else []
    for name, body in network.synapses.items():
        count = counted(instance.size(name), "synapse")
        lines += [f"  {name}: {body.source} -> {body.target}, {count}", *_roles(body)]
    lines += ["", "Data"] if network.datasets else []
    for name, dataset in network.datasets.items():
        sizes = {part or "all": f"{n:,}" if n else "endless" for part, n in dataset.parts.items()}
        parts = (f"{part} {size}" for part, size in sizes.items())
        fields = (f"{key} {list(field.shape)}" for key, field in dataset.fields.items())
        lines += [f"  {name}: {', '.join(parts)}; fields {', '.join(fields)}"]
    lines += ["", "Protocol"]
    lines += [_stage(name, plan, network) for name, plan in network.plans.items()]
    if notes := network.notes:
        lines += ["", "Notes", *(f"  {note}" for note in notes)]
    return "\n".join([*lines, "", _memory(instance)])


def _roles(part: Part) -> list[str]:
    named = {
        word: [name for name, item in part.variables.items() if item.role == role]
        for role, word in _ROLES.items()
    }
    return [f"    {word + ':':10}{', '.join(names)}" for word, names in named.items() if names]


def _stage(name: str, plan: StagePlan, network: Network) -> str:
    stage = plan.variants[0]
    duration = show_seconds(stage.duration * network.dt.value)
    words = [f"{counted(stage.trials, 'trial')} of {duration}"]
    words += [f"in batches of {stage.batch}"] if stage.batch > 1 else []
    words += ["learning" if stage.learn else "not learning", "reset" if stage.reset else "no reset"]
    words += [f"for {len(plan.variants)} values of {plan.sweep.parameter}"] if plan.sweep else []
    words += [f"repeated {plan.repeats} times"] if plan.repeats else []
    return f"  {name}: {', '.join(words)}"


def _memory(instance: Instance) -> str:
    network = instance.network
    shared, each = bytes_of_state(instance)
    for slot in network.stored:
        instance.value(slot)  # An initial value that is not a number is a fault to find now.
    batch = max(stage.batch for stage in network.stages())
    sizes = {
        "network": (shared * (SCRATCH_FACTOR if batch > 1 else 1)) + each * batch * SCRATCH_FACTOR,
        "data": sum(dataset.nbytes for dataset in network.datasets.values()),
        "recordings": bytes_of_recordings(instance),
    }
    parts = ", ".join(f"{what} {show_bytes(size)}" for what, size in sizes.items())
    return f"Memory: about {show_bytes(sum(sizes.values()))} ({parts}), besides Python's own"
