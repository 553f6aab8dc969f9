"""Gabor fields from photographs."""

from collections.abc import Iterator

from reproductions.claims import Claim, Trial, reproduces

_GABORS = "Share of fields in which a Gabor explains 80% of the energy"


@reproduces("sparse_coding")
def on_bundled_photographs(trial: Trial) -> Iterator[Claim]:
    share = trial.run("sparse_coding")["train"].measures["gabor_share"]
    yield Claim(_GABORS, "at least 0.85", share, low=0.85)


@reproduces("sparse_coding", needs=["kyoto"])
def on_kyoto(trial: Trial) -> Iterator[Claim]:
    result = trial.run("sparse_coding", {"photos": trial.folder / "kyoto"})
    yield Claim("The same on Kyoto", "at least 0.85", result["train"].measures["gabor_share"], 0.85)
