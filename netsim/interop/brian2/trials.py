"""Prints a stage's program as the body of a Python function, with a case for each operation."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Literal

from netsim.errors import UnsupportedError
from netsim.interop.brian2.objects import Objects, called
from netsim.interop.brian2.programs import Change, Look
from netsim.interop.brian2.units import quantity
from netsim.language.equations import brian
from netsim.language.equations.random import stream_key
from netsim.language.equations.tree import Expr, Random, operands
from netsim.model import stages
from netsim.model.declarations import stage_specs
from netsim.model.stages import Stage, Values
from netsim.model.terms import At, CommonRandom, Past, Slot, Var
from netsim.program import ops
from netsim.program.ops import Op, Ops
from netsim.program.state import spike_depths


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {piece}" for line in list(lines) or ["pass"] for piece in line.split("\n")]


def settings(objects: Objects, values: Values) -> str:
    """Keyword arguments that give parameters these values."""
    names, parameters = objects.names.parameters, objects.network.loaded.parameters
    amounts = {name: quantity(value, parameters[name].dim) for name, value in values.items()}
    return ", ".join(f"{names[name]}={amount}" for name, amount in amounts.items())


class Trial:
    def __init__(self, objects: Objects, stage: Stage) -> None:
        self.objects, self.stage, self.network = objects, stage, objects.network
        self._watched: list[str] = []

    def loop(self, body: Ops) -> list[str]:
        """Over all the stage's trials."""
        stage, counts = self.stage, [str(self.stage.trials)]
        if stage.batch > 1:
            counts += [f"batch={stage.batch}", f"epoch={stage.epoch}"]
        lines = self._in_batch(body) if stage.batch > 1 else self.lines(body)
        loop = [f"for _ in trials({', '.join(counts)}):", *indented(lines)]
        if any(isinstance(op, ops.Load) for op in ops.each_op(body)):
            return [f"row = {self.objects.arrays.order(stage)}", *loop]
        return loop

    def _in_batch(self, body: Ops) -> Iterator[str]:
        """The samples take turns, and meet wherever something that they share changes."""
        for turn, group in itertools.groupby(body, self._turn):
            if turn == "each sample":
                yield "for _ in each_sample():"
                yield from indented(self.lines(group))
            elif turn == "once":
                yield from self.lines(group)
            else:
                for run in group:
                    assert isinstance(run, ops.Repeat)
                    yield f"for _ in steps({self._duration(run.steps)}):"
                    yield from indented(self._in_batch(run.body))

    def _turn(self, op: Op) -> Literal["each sample", "once", "step by step"]:
        if isinstance(op, ops.Repeat):
            learns = any(not slot.per_sample for slot in self.network.stored.keys() & op.writes)
            return "step by step" if learns else "each sample"
        if isinstance(op, ops.Store):
            return "each sample" if op.target.per_sample else "once"
        return "once" if isinstance(op, ops.Begin | ops.Finish | Change) else "each sample"

    def lines(self, body: Iterable[Op]) -> Iterator[str]:
        """Assignments to one object that follow each other become one function."""
        for owner, group in itertools.groupby(body, _assigned_owner):
            neighbours = list(group)
            if owner:
                yield from self._draws(neighbours)
                yield f"{self.objects.assignments(neighbours)}()"  # type: ignore[arg-type]
                continue
            for op in neighbours:
                yield from self._draws([op])
                yield from self._block(op) if isinstance(op, ops.Block) else self._statement(op)

    def _draws(self, body: list[Op]) -> Iterator[str]:
        needs: dict[tuple[str, Expr], None] = {}
        for op in body:
            if isinstance(op, ops.Valued | ops.Triggered):
                for node in operands(*op.values):
                    if isinstance(node, At):
                        needs[self.network.sides[op.owner][node.side], node.term] = None
                    else:
                        needs[op.owner, node] = None
        for owner, node in needs:
            if isinstance(node, Random):
                shared = ", shared=True" if isinstance(node, CommonRandom) else ""
                stream = f"{stream_key(0, node.stream):#x}"
                yield f"draw({self.objects.equations.path(owner, node)}, {stream}{shared})"

    def _block(self, op: ops.Block) -> Iterator[str]:
        match op:
            case Change(parameters=parameters):
                yield f"change({settings(self.objects, dict(parameters))})"
            case ops.Repeat(body=body, steps=steps, idle=None):
                yield f"for _ in steps({self._duration(steps)}):"
                yield from indented(self.lines(body))
            case ops.Repeat(body=body, steps=steps, idle=tuple() as idle):
                yield f"for _ in settling({self._duration(steps)}):"
                at_rest = ["if not now.moving:", *indented([*self.lines(idle), "continue"])]
                yield from indented([*at_rest, *self.lines(body)])
            case ops.When(body=body, every_steps=steps, every_trials=trials):
                periods = {"now.trial_step": steps, "now.sample": trials}
                tests = [f"{count} % {every} == 0" for count, every in periods.items() if every > 1]
                yield f"if {' and '.join(tests)}:"
                yield from indented(self.lines(body))
            case _:
                raise self._refusal(op)

    def _statement(self, op: Op) -> Iterator[str]:
        objects = self.objects
        match op:
            case ops.Sum(reducer="sum"):
                yield f"{objects.sum(op)}()"
            case ops.Sum(reducer="max", target=target, side=side):
                yield f'assign({self._path(target)}, greatest({self._value(op)}, "{side}"))'
            case ops.OnSpike():
                yield f"{objects.on_spike(op)}()"
            case ops.Deliver():
                yield f"{objects.pathway(op)}()"
            case ops.Reduce(target=target, function=function):
                yield f"assign({self._path(target)}, np.{function}(evaluate({self._value(op)})))"
            case ops.Mean(target=target):
                yield f"assign({self._path(target)}, average({self._value(op)}))"
            case ops.Recall(target=target, value=Past(owner, name, steps)):
                yield f'assign({self._path(target)}, recall("{owner}.{name}", {steps}))'
            case Look():
                yield self._look(op)
            case ops.Load():
                yield f"assign({self._path(op.target)}, {self._sample(op)})"
            case ops.Inject(target=flag):
                spikes = self.network.groups[flag.owner].given_spikes
                given = objects.arrays.add(f"{flag.owner}/spikes", spikes)
                yield f"inject({self._path(flag)}, {given})"
            case ops.Fire(owner=group, value=Slot() as flag, recorded=recorded):
                key = f', key="{self.stage.name}/spikes/{group}"' if recorded else ""
                depth = spike_depths(objects.instance)[group]
                yield f"fire({self._path(flag)}, kept_steps={depth}{key})"
            case ops.Watch():
                self._watched.append(f"evaluate({self._value(op)})")
            case ops.Decide(patience=patience):
                yield called("restless = ", self._watched, "[]")
                yield f"decide(restless, patience={patience})"
                self._watched = []
            case ops.Begin(reset=reset):
                yield from ["restart()"] if reset else []
            case ops.Finish(learns=learns):
                yield from ["now.updates += 1"] if learns else []
            case _:
                raise self._refusal(op)

    def _refusal(self, op: Op) -> UnsupportedError:
        cause = f"a Brian2 script cannot express this stage's operation '{type(op).__name__}'"
        return UnsupportedError(self.stage.place, cause, "Run it with `--engine brian2`.")

    def _path(self, slot: Slot) -> str:
        return self.objects.equations.path(slot.owner, slot)

    def _value(self, op: ops.Valued) -> str:
        return f'{self.objects.names.parts[op.owner]}, "{self.objects.text(op.owner, op.value)}"'

    def _look(self, op: Look) -> str:
        match op.purpose:
            case ops.Remember(line=Past(owner, name, steps), throughout=throughout):
                arguments = [f'"{owner}.{name}"', f"evaluate({self._value(op)})", str(steps)]
                return called("remember", arguments + ["throughout=True"] * throughout)
            case ops.Record(probe=probe):
                key = f'"{self.stage.name}/{probe.kind}/{probe.variable}"'
                neurons = [] if probe.elements is None else [str(probe.elements.tolist())]
                return called("record", [key, self._value(op), *neurons])
        assert isinstance(op.purpose, Var)
        return f'record("state/{op.purpose}", {self._value(op)})'

    def _sample(self, op: ops.Load) -> str:
        sample = f"{self.objects.arrays.field(self.stage, op)}[row[now.sample]]"
        return f"frame({sample}, {op.first_step}, {op.frame_steps})" if op.frame_steps else sample

    def _duration(self, steps: int) -> str:
        """By the name of a parameter, where the trial runs for one."""
        loaded, dt = self.network.loaded, self.network.dt.value
        spec = next(spec for keys, spec in stage_specs(loaded) if keys[-1] == self.stage.name)
        names = [str(step.run) for step in spec.trial if step.run in loaded.parameters]
        if not any(isinstance(step, stages.Set) for step in self.stage.steps):
            for name in names:
                seconds = self.stage.parameters.get(name, loaded.parameters[name].value)
                if round(seconds / dt) == steps:
                    return self.objects.names.parameters[name]
        return quantity(float(f"{steps * dt / 1e-3:.15g}") * 1e-3, brian.seconds())


def _assigned_owner(op: Op) -> str:
    return op.owner if isinstance(op, ops.Assign) else ""
