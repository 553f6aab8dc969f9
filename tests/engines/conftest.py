import pytest

from netsim.engines.compiled.schedule import pipeline


@pytest.fixture(autouse=True)
def products_in_short_runs(monkeypatch):
    """These runs are too short to be worth BLAS, and are here to test it."""
    monkeypatch.setattr(pipeline, "MIN_TERMS_FOR_BLAS", 0)
