"""A network's audit, and the comparison of several."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from netsim.explanation.document import Block, Bullets, Heading, Paragraph, Table, to_html, to_text
from netsim.explanation.sections import counted
from netsim.explanation.subjects import Subject, opened
from netsim.model.network import Network
from netsim.plausibility import protocol, rules, wiring
from netsim.plausibility.anatomy import Anatomy
from netsim.plausibility.findings import KINDS, SEVERITIES, Finding
from netsim.plausibility.observed import run_findings
from netsim.results import Result

_CHECKS = (
    wiring.weight_transport,
    rules.rule_findings,
    rules.backward_passes,
    wiring.one_to_one_wiring,
    wiring.global_competition,
    wiring.instantaneous_signalling,
    protocol.protocol_findings,
)
# So many findings of one kind are spelled out; in a deep hierarchy the rest only repeat them.
MAX_SPELLED = 3


@dataclass(frozen=True, repr=False)
class Audit:
    """Iterating gives the findings, which are only what is implausible."""

    name: str
    title: str
    findings: list[Finding]
    verdicts: dict[str, rules.Verdict]
    """For each synapse set and group, how local its learning is."""
    saw_run: bool

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(finding.kind for finding in self))

    def count(self, severity: str) -> int:
        """Kinds are counted and not findings, so that depth is no fault."""
        return sum(KINDS[kind].severity == severity for kind in self.kinds)

    def records(self) -> list[dict[str, str]]:
        return [
            {
                "network": self.name,
                **asdict(finding),
                "severity": finding.severity,
                "remedy": finding.remedy,
            }
            for finding in self
        ]

    def blocks(self) -> Iterator[Block]:
        """Everything below the heading."""
        counts = (f"{counted(self.count(level), 'kind')} of {level}" for level in SEVERITIES)
        yield Paragraph(
            f"{' and '.join(counts)}. An obstacle is something that no known mechanism does; a "
            "simplification has a known way round."
            if self.findings
            else "Nothing implausible was found."
        )
        yield Table(["Part", "Learning", "Findings"], list(self._overview()))
        yield from self._localities()
        for kind in self.kinds:
            yield from self._findings_of(kind)
        if not self.saw_run:
            yield Paragraph("Audit a run's folder to check signs, growth and sparseness too.")

    def _overview(self) -> Iterator[list[str]]:
        for name in dict.fromkeys([*self.verdicts, *(finding.where for finding in self)]):
            kinds = ", ".join(finding.kind for finding in self if finding.where == name)
            locality = self.verdicts[name].locality if name in self.verdicts else "(stage)"
            yield [name, locality, kinds or "none"]

    def _localities(self) -> Iterator[Block]:
        for locality, meaning in rules.MEANINGS.items():
            by_term: dict[str, list[str]] = {}
            for name, verdict in self.verdicts.items():
                if verdict.locality == locality != "fixed":
                    by_term.setdefault(verdict.term, []).append(name)
            if by_term:
                yield from (Heading(3, f"{locality.capitalize()} learning"), Paragraph(meaning))
                yield Bullets([f"{', '.join(names)}: {term}" for term, names in by_term.items()])

    def _findings_of(self, kind: str) -> Iterator[Block]:
        found, about = [finding for finding in self if finding.kind == kind], KINDS[kind]
        lines = [
            f"{finding.where}: {finding.why}" + f" [{finding.term}]" * bool(finding.term)
            for finding in found
        ]
        others = ", ".join(finding.where for finding in found[MAX_SPELLED:])
        yield Heading(3, f"{about.title} ({about.severity})")
        yield Bullets(lines[:MAX_SPELLED] + [f"Likewise {others}."] * bool(others))
        yield Paragraph(f"Remedy: {about.remedy}")

    def __str__(self) -> str:
        return to_text([Heading(1, f"Audit: {self.title}"), *self.blocks()])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return to_html([Heading(2, f"Audit: {self.title}"), *self.blocks()])


def audit(subject: Subject) -> Audit:
    """Audit a network, a spec or a shipped network's name; or a result or a run's folder.

    >>> "weight_transport" in audit("rao_ballard").kinds
    True
    """
    with opened(subject) as (network, result):
        return audit_of(network, result)


def audit_of(network: Network, result: Result | None) -> Audit:
    anatomy = Anatomy(network)
    found = [finding for check in _CHECKS for finding in check(anatomy)]
    found += run_findings(anatomy, result) if result else ()
    firsts = {(finding.kind, finding.where): finding for finding in reversed(found)}
    order = {name: n for n, name in enumerate((*network.synapses, *network.groups))}
    findings = sorted(firsts.values(), key=lambda first: (order.get(first.where, 0), first.where))
    findings.sort(key=lambda finding: list(KINDS).index(finding.kind))
    verdicts = rules.verdicts(anatomy, findings)
    return Audit(network.name, network.title, findings, verdicts, result is not None)


def comparison(audits: Sequence[Audit]) -> str:
    """A row for each kind that any of them has, and a column for each network."""

    def cell(one: Audit, kind: str) -> str:
        if KINDS[kind].needs_run and not one.saw_run:
            return "(not run)"
        places = [finding.where for finding in one if finding.kind == kind] or ["-"]
        return ", ".join(places) if len(places) < 3 else f"{places[0]} and {len(places) - 1} more"

    def learning(one: Audit) -> str:
        present = {verdict.locality for verdict in one.verdicts.values()}
        return next(locality for locality in reversed(rules.MEANINGS) if locality in present)

    kinds = [kind for kind in KINDS if any(kind in audit.kinds for audit in audits)]
    rows = [["least local rule", *map(learning, audits)]]
    for severity in SEVERITIES:
        rows.append([f"{severity}s", *(str(audit.count(severity)) for audit in audits)])
        own = (kind for kind in kinds if KINDS[kind].severity == severity)
        rows += [[f"- {kind}", *(cell(audit, kind) for audit in audits)] for kind in own]
    return to_text([Table(["", *(audit.name for audit in audits)], rows)])
