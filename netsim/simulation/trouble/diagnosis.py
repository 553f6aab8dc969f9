"""Turns the step in which a run went bad into an error."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from netsim.errors import DivergedError
from netsim.language.equations.quantities import show_seconds
from netsim.model.dependencies import Flow
from netsim.model.terms import Past, Slot, bare_operands
from netsim.program import counters
from netsim.program.guards import is_chance, is_guard
from netsim.program.limits import BLOW_UP
from netsim.program.ops import Repeat
from netsim.program.workspace import Workspace
from netsim.simulation.trouble import advice
from netsim.simulation.trouble.influence import behind
from netsim.simulation.trouble.modes import Mode, leading_mode, slopes_in
from netsim.simulation.trouble.moment import Moment
from netsim.simulation.trouble.replay import Scene
from netsim.simulation.trouble.symptoms import Limits, size_of
from netsim.simulation.trouble.walkthrough import Finding, Source, Walkthrough, named

# When only a batch's mean shows the fault, NumPy goes through samples up to so many values.
MAX_SEARCHED_VALUES = 3e7
STEPS_BACK = (0, 1, 2, 4, 8)


class Diagnosis:
    def __init__(
        self, workspace: Workspace, limits: Limits, first_sizes: Mapping[Slot, float]
    ) -> None:
        self.workspace, self.network = workspace, workspace.network
        self.limits: Limits = dict([*workspace.limits.items(), *limits.items()])
        self.first_sizes = first_sizes
        self.source: Source | None = None
        """What `at` has found."""

    def carriers(self) -> list[Slot | Past]:
        """The delay lines and inputs that may have brought the bad value from an earlier step."""
        if self.source is None or all(map(math.isfinite, self.source.arguments or [math.nan])):
            return []
        return [
            node
            for node in bare_operands(self.source.node)
            if isinstance(node, Past)
            or (isinstance(node, Slot) and self.limits.get(node) == math.inf)
        ]

    def at(self, scene: Scene) -> DivergedError:
        """It leaves the workspace as it is just after the bad step."""
        workspace = self.workspace
        scene.go_to(1)
        first = int(workspace.counters[counters.SAMPLE])
        finding, step = self._walk_through(scene)
        self.source = finding.source
        if finding.source is None and not is_chance(finding.slot):
            # A value that has grown too large belongs to the end of the step, and to all the batch.
            step += isinstance(workspace.program.blocks[scene.block], Repeat)
            finding = finding if finding.slot.per_sample else replace(finding, sample=first)
        mode = self._mode_behind(finding, scene, finding.sample - first)
        scene.go_to(1)
        return self._error(finding, f"at {self._when(finding.sample, step)}", mode)

    def _walk_through(self, scene: Scene) -> tuple[Finding, int]:
        """From just after the bad step. Gives t / dt at its beginning too."""
        workspace, symptom = self.workspace, self.symptom()
        spikes = {group: ring.copy() for group, ring in workspace.spikes.items()}
        rows = self._suspect_rows(symptom)
        scene.go_to(0)
        body = workspace.program.blocks[scene.block].body
        for row in rows:
            moment = Moment(workspace, row)
            if finding := Walkthrough(moment, self.limits, spikes).first_fault(body):
                break
        return finding or symptom, int(moment.counters[counters.STEP])

    def _mode_behind(self, finding: Finding, scene: Scene, row: int) -> Mode | None:
        """That of the equations which bear on it, at the last step at which they had one."""
        read = finding.source.node.find(Slot) if finding.source else [finding.slot]
        sources = behind(Flow(self.network), read)
        advanced = slopes_in(self.workspace, scene.block)
        slopes = {slot: slope for slot, slope in advanced.items() if slot in sources}
        for back in (back for back in STEPS_BACK if slopes and back <= scene.steps):
            scene.go_to(-back)
            if mode := leading_mode(Moment(self.workspace, row), slopes):
                return mode
        return None

    def as_found(self) -> DivergedError:
        """Where there is no way back to the bad step."""
        finding, fault = self.symptom(), self.workspace.fault
        step = self.workspace.counters[counters.STEP]
        step = fault[counters.FAULT_STEP] if fault[counters.FAULT_CHECK] else step
        return self._error(finding, f"by {self._when(finding.sample, int(step))}", None)

    def symptom(self) -> Finding:
        """What is wrong with the workspace as it stands."""
        workspace, fault = self.workspace, self.workspace.fault
        first = int(workspace.counters[counters.SAMPLE])
        if fault[counters.FAULT_CHECK]:
            slot = list(workspace.checked)[fault[counters.FAULT_CHECK] - 1]
            value = size_of(workspace.values[slot]) if slot in workspace.values else np.nan
            return Finding(slot, value, int(fault[counters.FAULT_SAMPLE]), None)
        for slot, limit in self.limits.items():
            is_kept = slot in self.network.stored or isinstance(slot, Past)
            for row, values in enumerate(workspace.live(slot) if is_kept else ()):
                if not size_of(values) <= limit:
                    holder = named(slot) if isinstance(slot, Past) else slot
                    return Finding(holder, size_of(values), first + row, None)
        for probe in workspace.stage.probes:
            if probe in workspace.buffers and np.isnan(workspace.buffers[probe]).any():
                recorded = named(probe.variable.var)
                return Finding(recorded, np.nan, first, None, is_recording=True)
        raise AssertionError("nothing is wrong")

    def _suspect_rows(self, symptom: Finding) -> list[int]:
        workspace = self.workspace
        if symptom.slot.per_sample and not symptom.is_recording:
            return [symptom.sample - int(workspace.counters[counters.SAMPLE])]
        if np.isfinite(symptom.value) and not is_chance(symptom.slot):
            return [0]
        width = sum(map(workspace.instance.size, self.network.parts))
        affordable = max(int(MAX_SEARCHED_VALUES / (width + 1000)), 1)
        return list(range(min(workspace.counters[counters.COUNT], affordable)))

    def _when(self, sample: int, step: int) -> str:
        stage = self.workspace.stage
        trial = f"trial {sample} of " if stage.trials > 1 else ""
        time = show_seconds(step * self.network.dt.value)
        return f"t = {time}, in {trial}the stage '{stage.name}'"

    def _error(self, finding: Finding, when: str, mode: Mode | None) -> DivergedError:
        network, slot = self.network, finding.slot
        way_out = advice.against_growth(self.workspace, slot, mode, self.first_sizes)
        if source := finding.source:
            culprit = advice.culprit_of(network, source, slot)
            operation = advice.operation_of(network, source)
            cause = f"{culprit.name} blew up {when}: {self._element(source)}{operation.words}"
            if slot in network.stored and culprit.name != f"'{slot}'":
                cause += f", and that reaches '{slot}'"
            if operation.way_out and mode and mode.overshoots:
                way_out = f"The steps overshoot. {advice.smaller_step(network)}."
            elif operation.way_out:
                way_out = operation.way_out
            return DivergedError(culprit.place, cause, way_out)
        if is_chance(slot):
            return self._too_likely(finding, when)
        culprit = advice.variable_culprit(network, slot.owner, slot.name)
        words = f"it grew past {BLOW_UP:.0e}"
        if np.isnan(finding.value):
            words = "it reads not-a-number" if is_guard(slot) else "it is not a number"
            way_out = "Look for 0/0, or the root or log of a negative."
            if network.dtype != np.float64:
                way_out += " Or try `precision: double`, as a value may be too small for single."
        return DivergedError(culprit.place, f"{culprit.name} blew up {when}: {words}", way_out)

    def _element(self, source: Source) -> str:
        instance, element = self.workspace.instance, source.element
        if instance.size(source.owner) == 1:
            return ""
        if source.owner in self.network.groups:
            return f"for neuron {element}, "
        pairs = instance.wiring(source.owner).pairs(element, element + 1)
        return f"for the synapse of '{source.owner}' from {pairs['pre'][0]} to {pairs['post'][0]}, "

    def _too_likely(self, finding: Finding, when: str) -> DivergedError:
        group, dt = finding.slot.owner, self.network.dt.value
        place = self.network.groups[group].place
        cause = (
            f"'{group}' should fire at {finding.value / dt:.6g} Hz {when}, but with "
            f"dt = {show_seconds(dt)} a neuron fires at most at {1 / dt:.6g} Hz"
        )
        way_out = (
            f"Make dt at most {show_seconds(dt / finding.value)}, or lower the rate. If it is "
            "meant to saturate, compare rand() with 1 - exp(-rate * dt)."
        )
        return DivergedError(place, cause, way_out)
