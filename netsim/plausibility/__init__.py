"""Judges how far a network could be a brain, from its structure and from what a run made of it."""

from netsim.plausibility.findings import KINDS, Finding
from netsim.plausibility.verdicts import Audit, audit, audit_of, comparison

__all__ = ["KINDS", "Audit", "Finding", "audit", "audit_of", "comparison"]
