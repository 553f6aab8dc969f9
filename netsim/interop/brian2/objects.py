"""Writes the groups and synapse sets."""

from collections.abc import Iterator

import numpy as np

from netsim.interop.brian2.draft import Draft, block, cannot, quantity
from netsim.interop.brian2.expressions import Rewriter, Wording, parsed
from netsim.interop.brian2.survey import Survey
from netsim.language.equations import brian
from netsim.language.equations.translator import Typed
from netsim.language.equations.tree import ZERO, Num, Param
from netsim.model.declarations import SumLine
from netsim.model.parts import PATHWAYS, Group, Part, Synapses, Variable
from netsim.model.terms import SIDES, Side, Var, opposite

_SAME_FLAGS = ("constant", "unless refractory", "event-driven")
# A statement, with the variable that it assigns; None for a temporary.
Code = list[tuple[str, Variable | None]]


class Objects:
    def __init__(self, draft: Draft, survey: Survey) -> None:
        self.draft, self.survey, self.wording = draft, survey, Wording(draft)
        self.network, self.names, self.declared = draft.network, draft.names, draft.declared
        self.equations: dict[str, list[str]] = {name: [] for name in self.network.parts}
        self.held: dict[Var, str] = {}
        self._code: dict[tuple[object, ...], Code] = {}
        for item in self.network.variables():
            if item.var not in self.declared.bookkeeping:
                self.equations[item.owner].append(self._equation(item))
        self.arguments = {name: self._arguments(it) for name, it in self.network.parts.items()}
        self.every_step = {name: self.gated(name, "every_step") for name in self.network.parts}

    def rewriter(self, item: Variable) -> Rewriter:
        scopes, equation = self.network.definitions.scopes, item.equation
        noise = scopes.noise(item.owner, equation.text)
        others = (it.equation.text for it in self.declared.variables[item.owner].values())
        is_alone = sum(bool(scopes.noise(item.owner, text)) for text in others) == 1
        own = {"xi": "xi" if is_alone else f"xi_of_{equation.name}"}
        local = {name: (own.get(name, name), typed) for name, typed in noise.items()}
        return Rewriter(self.wording, item.owner, equation.place, ["pre"], local)

    def _equation(self, item: Variable) -> str:
        name, equation, rewriter = (
            self.names.variables[item.var],
            item.equation,
            self.rewriter(item),
        )
        flags = [flag for flag in _SAME_FLAGS if flag in item.flags]
        flags += ["shared"] if item.slot in self.survey.shared else []
        head = name
        if lines := self.declared.sums.get(item.var):
            head = self._sum(item, lines)
        elif equation.kind == "differential":
            slope = rewriter.text(equation.text, dim=item.dim / brian.seconds())
            switch = self.switch(item)
            head = f"d{name}/dt = {f'{switch} * ({slope})' if switch else slope}"
            is_clocked = item.owner in self.network.synapses and "event-driven" not in flags
            flags += ["clock-driven"] if is_clocked else []
        elif equation.kind == "subexpression":
            head = f"{name} = {rewriter.text(equation.text, item.type, item.dim)}"
            if not item.slot:
                self.draft.reads.add_edges_from((read, item.var) for read in rewriter.reads)
            elif self.survey.holds_by_hand:
                self.held[item.var], head = self.draft.handler(item.owner, name, [head]), name
            else:
                flags.append("constant over dt")
        return f"{head} : {equation.unit}" + (f" ({', '.join(flags)})" if flags else "")

    def _sum(self, item: Variable, lines: list[SumLine]) -> str:
        """Brian2 lets only one set sum into a variable, so several each get their own."""
        name, targets = self.names.variables[item.var], []
        for line in lines:
            owner, unit, target = line.synapses, line.equation.unit, name
            if len(lines) > 1:
                target = self.draft.add_variable(item.owner, f"{name}_from_{owner}", unit)
            rewriter = Rewriter(self.wording, owner, line.equation.place, [opposite(line.side)])
            term = rewriter.text(line.equation.text, dim=item.dim)
            self.draft.added[owner].append(f"{target}_{line.side} = {term} : {unit} (summed)")
            updater = f'{self.names.parts[owner]}.summed_updaters["{target}_{line.side}"]'
            self.draft.sums[line] = updater
            self.draft.reads.add_edges_from(
                [(line, item.var), *((it, line) for it in rewriter.reads)]
            )
            targets.append(target)
        return name if len(lines) == 1 else f"{name} = {' + '.join(targets)}"

    def switch(self, item: Variable) -> str | None:
        """The name that a `run` sets to 0 in order to hold this variable, if any run does."""
        if item.slot not in self.survey.paused or not item.slot:
            return None
        if item.slot not in self.draft.switches:
            self.draft.switches[item.slot] = (
                "learning" if item.role == "learned" else self.names.fresh(f"{item}_is_free")
            )
        return self.draft.switches[item.slot]

    def statements(self, owner: str, *key: str, gated: bool = False, stored: bool = False) -> Code:
        """`stored` makes variables of the temporaries, so that the lines can run one by one."""
        if (known := (owner, key, gated, stored)) in self._code:
            return self._code[known]
        code = self._code[known] = []
        delayed: list[Side] = [] if key[0] in ("on_pre", "on_post") else ["pre"]
        rewriter = Rewriter(self.wording, owner, self.declared.place(owner, *key), delayed)
        for line in self.declared.statements(owner, *key):
            if found := self.declared.resolve(owner, line.target):
                item, side = self.declared[found[0]], found[1]
                target = self.names.variables[item.var] + (f"_{side}" if side else "")
                switch = self.switch(item) if gated else None
                code.append(
                    (_statement(rewriter, item, target, line.operator, line.text, switch), item)
                )
                continue
            value = rewriter.text(line.text)
            dim = rewriter.dimension(parsed(line.text, line.place))
            if line.operator == "=":
                unit = brian.unit_name(dim)
                name = self.draft.add_variable(owner, line.target, unit) if stored else None
                typed = Typed(Param("temporary", 1.0), dim)
                rewriter.local[line.target] = (name or self.names.fresh(line.target), typed)
            code.append((f"{rewriter.local[line.target][0]} {line.operator} {value}", None))
        return code

    def gated(self, owner: str, key: str) -> list[str]:
        return [text for text, _ in self.statements(owner, key, gated=True)]

    def _arguments(self, part: Part) -> dict[str, str]:
        method = (part.method or self.network.loaded.spec.method).replace("linear", "exact")
        found = {"method": f'"{method}"'} if part.slopes else {}
        if isinstance(part, Synapses):
            found |= {
                key: block(self.gated(part.name, key))
                for key in PATHWAYS.values()
                if part.lines(key)
            }
            if isinstance(part.delay, int) and part.delay and part.lines("on_pre"):
                found["delay"] = self.draft.steps(part.delay)
            # Before the groups move, so that the synapses see the same old state.
            return found | ({"order": "-1"} if part.slopes else {})
        assert isinstance(part, Group)
        body, rewriter = (
            self.declared.spec.groups[part.name],
            Rewriter(self.wording, part.name, part.place),
        )
        if body.threshold is not None:
            found["threshold"] = block([rewriter.text(str(body.threshold), "boolean")])
        if part.lines("reset") or (body.threshold is not None and body.refractory is None):
            found["reset"] = block(self.gated(part.name, "reset"))
        if body.refractory is not None:
            is_time = not rewriter.dimension(parsed(body.refractory, part.place)).is_dimensionless
            kind = "float" if is_time or body.refractory == 0 else "boolean"
            dim = brian.seconds() if kind == "float" else None
            found["refractory"] = block([rewriter.text(body.refractory, kind, dim)])
        return found

    def source(self, name: str) -> list[str]:
        """Call it last, when nothing more is added to the object."""
        part, own = self.network.parts[name], self.names.parts[name]
        equations = block(self.equations[name] + self.draft.added[name])
        arguments = [f"{key}={value}" for key, value in self.arguments[name].items()]
        if isinstance(part, Synapses):
            sides = [self.names.parts[part.group(side)] for side in SIDES]
            lines = [_constructed(own, "Synapses", [", ".join(sides), equations, *arguments])]
            lines += self._connections(part)
        elif isinstance(part, Group) and part.given_spikes is not None:
            lines = [self._generator(part)]
        else:
            size = str(self.draft.instance.size(name))
            lines = [_constructed(own, "NeuronGroup", [size, equations, *arguments])]
        if self.draft.instance.size(name):
            lines += [*self.draft.settings[name], *self._initial(part)]
        return lines

    def _generator(self, group: Group) -> str:
        if self.equations[group.name] or self.draft.added[group.name]:
            what = "a group that has both given spikes and variables or coordinates"
            raise cannot(group.place, what, "Move the variables to another group.")
        assert group.given_spikes is not None
        steps, neurons = group.given_spikes.T
        times = self.draft.array(f"{group.name}/spike_times", steps * self.network.dt.value)
        given = [str(group.size), self.draft.array(f"{group.name}/spike_neurons", neurons)]
        own = self.names.parts[group.name]
        return _constructed(own, "SpikeGeneratorGroup", [*given, f"{times} * second"])

    def _connections(self, part: Synapses) -> Iterator[str]:
        draft, own = self.draft, self.names.parts[part.name]
        wiring = draft.instance.wiring(part.name)
        if wiring.is_full or not wiring.count:
            yield f"{own}.connect({'' if wiring.count else False})"
        elif self.declared.spec.synapses[part.name].connect == "one_to_one":
            yield f'{own}.connect(j="i")'
        else:
            sources = draft.array(f"{part.name}/source", wiring.all_pairs["pre"])
            targets = draft.array(f"{part.name}/target", wiring.all_pairs["post"])
            yield f"{own}.connect(i={sources}, j={targets})"
        delay = draft.instance.delay(part.name)
        if isinstance(delay, np.ndarray) and part.lines("on_pre") and wiring.count:
            steps = draft.array(f"{part.name}/delay", draft.in_brian_order(part.name, delay))
            yield f"{own}.delay = {steps} * defaultclock.dt"

    def _is_default(self, item: Variable) -> bool:
        is_given = item.var.name in self.declared.bodies[item.owner].initial
        return item.var in self.declared.bookkeeping and not is_given

    def _initial(self, part: Part) -> Iterator[str]:
        for slot, given in part.initial.items():
            item = self.network.stored[slot]
            if given is ZERO or self._is_default(item):
                continue
            values, target = self.draft.instance.value(slot), self.names.of(item.var)
            if isinstance(given, Param) and given.origin in self.names.parameters:
                yield f"{target} = {self.names.parameters[str(given.origin)]}"
            elif isinstance(given, Num | Param) or slot in self.survey.shared:
                value = given.value if isinstance(given, Num | Param) else float(values[0])
                yield f"{target} = {quantity(value, item.dim)}"
            else:
                source = self.draft.array(str(item), self.draft.in_brian_order(part.name, values))
                unit = brian.unit_name(item.dim)
                yield f"{target} = {source}" + ("" if unit == "1" else f" * {unit}")


def _statement(
    rewriter: Rewriter, item: Variable, target: str, operator: str, text: str, switch: str | None
) -> str:
    if item.type != "float" and operator != "=":
        written = rewriter.draft.declared.resolve(rewriter.owner, item.var.name)
        side = target.rpartition("_")[2] if written != (item.var, None) else ""
        text, operator = f"{item.var.name}{side and '_'}{side} {operator[0]} ({text})", "="
    scales = operator in ("*=", "/=")
    value = rewriter.text(text, item.type, None if scales else item.dim)
    if switch and operator in ("+=", "-="):
        value = f"{switch} * ({value})"
    elif switch:
        value = f"where({switch}, {value}, {1 if scales else target})"
    return f"{target} {operator} {value}"


def _constructed(name: str, kind: str, arguments: list[str]) -> str:
    if len(line := f"{name} = {kind}({', '.join(arguments)})") <= 100 and "\n" not in line:
        return line
    return "\n".join([f"{name} = {kind}(", *(f"    {it}," for it in arguments), ")"])
