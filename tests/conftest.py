import signal

import pytest
from hypothesis import HealthCheck, settings

# A shell starts background jobs with Ctrl-C ignored, and the tests of resuming send a real one.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["compiled", "brian2"])
def engine(request):
    return request.param


@pytest.fixture(autouse=True)
def products_in_short_runs(request, monkeypatch):
    """These folders' runs are too short to be worth BLAS, and are there to test it."""
    if request.path.parent.name in ("engines", "language", "oracle"):
        monkeypatch.setattr("netsim.engines.compiled.schedule.pipeline.MIN_TERMS_FOR_BLAS", 0)
