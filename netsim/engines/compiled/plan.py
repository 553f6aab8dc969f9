"""Says in words how each projection will run, from the optimised program itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from netsim.engines import Tuning
from netsim.engines.compiled.schedule.costs import is_library_call
from netsim.engines.compiled.schedule.loops import (
    Loop,
    Matrices,
    MatrixChain,
    MatrixPacking,
    MatrixPadding,
    MatrixSum,
)
from netsim.engines.compiled.schedule.pipeline import schedule, simplify
from netsim.engines.compiled.schedule.shares import ByRows, BySamples
from netsim.engines.compiled.schedule.waves import SideBySide
from netsim.language.equations.tree import Call
from netsim.model.instance import Instance
from netsim.model.stages import Stage
from netsim.model.terms import is_per_sample
from netsim.program import ops
from netsim.program.lowering import lower
from netsim.program.ops import Block, Op, Repeat
from netsim.program.passes.factors import bold_products, reaches
from netsim.program.passes.layout import Layout


@dataclass(frozen=True)
class _Setting:
    when: str
    threads: int = 1
    tiled: bool = False


def describe_plan(instance: Instance, tuning: Tuning) -> str:
    network, layout = instance.network, Layout(instance, 1)
    lines = ["Plan of the compiled engine"]
    lines += [f"  {name} is stored {_storage(layout, name)}." for name in network.synapses]
    for name, plan in network.plans.items():
        lines.append(f"  Stage {name}")
        lines += [f"    {line}" for line in _stage(instance, plan.variants[0], tuning)]
    return "\n".join(lines)


def _storage(layout: Layout, name: str) -> str:
    wiring = layout.wiring(name)
    if wiring.is_full:
        return "as one dense matrix"
    if wiring.inner is None:
        return f"as {len(wiring.blocks):,} dense blocks"
    if wiring.windows and not wiring.has_one_per_row:
        return f"as sparse rows, in windows of {' x '.join(map(str, wiring.windows.size))}"
    share = wiring.count / (wiring.sizes["pre"] * wiring.sizes["post"])
    return (
        "one to one"
        if wiring.is_one_to_one
        else f"as sparse rows, with {100 * share:.2g}% of the pairs"
    )


def _stage(instance: Instance, stage: Stage, tuning: Tuning) -> Iterator[str]:
    layout = Layout(instance, stage.batch)
    plain = lower(instance.network, stage, first=False)
    program = schedule(simplify(plain, layout, tuning), layout, tuning, whole_trials=True)
    found: dict[str, dict[str, None]] = defaultdict(dict)
    each_trial = "once a batch" if stage.batch > 1 else "once a trial"
    placed = [
        *_placed(program.prepare, _Setting("once")),
        *_placed(program.trial, _Setting(each_trial)),
    ]
    for op, setting in placed:
        if (owner := _owner(op)) in layout.sides:
            title = " and ".join(layout.written_names(owner))
            found[title][f"{setting.when}: {_action(op, layout)}{_manner(setting)}"] = None
            if isinstance(op, Loop):
                for cause in _slow_causes(op, layout, setting):
                    found[title][f"  slow, because {cause}"] = None
    for title, actions in found.items():
        yield from (title, *(f"  {action}" for action in actions))
    if not found:
        yield "no synapse does any work"


def _placed(body: Iterable[Op], setting: _Setting) -> Iterator[tuple[Op, _Setting]]:
    for op in body:
        if isinstance(op, Repeat):
            yield from _placed(op.prepare, _Setting(setting.when))
            yield from _placed(op.body, replace(setting, when="each step"))
        elif isinstance(op, ByRows | BySamples | SideBySide):
            tiled = isinstance(op, ByRows) and op.tiles > 1
            yield from _placed(op.body, replace(setting, threads=op.threads, tiled=tiled))
        elif isinstance(op, Block) and not isinstance(op, Loop | Matrices):
            rare = isinstance(op, ops.When)
            yield from _placed(op.body, replace(setting, when="when recorded") if rare else setting)
        elif isinstance(op, Loop | Matrices | ops.Deliver):
            yield op, setting


def _owner(op: Op) -> str:
    first = op.body[0] if isinstance(op, Block) else op
    assert isinstance(first, ops.Valued | ops.Triggered)
    return first.owner


def _action(op: Op, layout: Layout) -> str:
    if isinstance(op, ops.Deliver):
        return f"on_{op.side}, only for the synapses that a spike reaches"
    if isinstance(op, MatrixChain):
        return "the linear path through the held weights is folded into one matrix"
    if isinstance(op, MatrixPacking):
        return "the held weights are rearranged for the sums to come"
    if isinstance(op, MatrixPadding):
        return "the held weights are copied into a full matrix, with zeros for absent synapses"
    if isinstance(op, MatrixSum):
        skips = op.skips_silent or (op.often_zero and op.packed)
        how = "from the active neurons only" if skips else "as a matrix product"
        folded = "folded " if _owner(op) in layout.folded else ""
        return f"a {folded}sum into {op.store.target.owner}, {how}"
    if isinstance(op, Matrices):
        return "the batch's mean change, as a matrix product"
    assert isinstance(op, Loop)
    skipping = " that skips silent neurons," if op.gate else ""
    jobs = dict.fromkeys(_job(inner, layout) for inner in op.body)
    return f"one pass{skipping} for {' and '.join(jobs)}"


def _job(op: Op, layout: Layout) -> str:
    assert isinstance(op, ops.Store)
    if isinstance(op, ops.Sum):
        return f"a sum into {op.target.owner}"
    if isinstance(op, ops.Mean):
        return "the batch's mean change"
    return f"updating {op.target.name}" if op.target in layout.network.stored else "a shared term"


def _manner(setting: _Setting) -> str:
    cached = ", a few rows at a time while they are in cache" if setting.tiled else ""
    return cached + (f", on {setting.threads} threads" if setting.threads > 1 else "")


def _slow_causes(loop: Loop, layout: Layout, setting: _Setting) -> Iterator[str]:
    wiring = layout.wiring(loop.owner)
    if setting.when == "once" or wiring.has_one_per_row:
        return
    for op in loop.body:
        assert isinstance(op, ops.Store)
        reach = reaches(op.value)
        calls = (node for node in op.value.find(Call) if reach.get(node) == "own")
        if slow := sorted(node.function for node in calls if is_library_call(node)):
            yield f"{slow[0]} is worked out for one synapse at a time"
        if loop.batched and isinstance(op, ops.Assign):
            yield "a transient synaptic variable has a copy for each sample"
        elif loop.batched and any(is_per_sample(part.own) for part in bold_products(op.value)):
            yield "the term does not split into weight x source part x target part"
        elif loop.batched and wiring.inner is not None:
            yield "scattered synapses cannot use a matrix product"
