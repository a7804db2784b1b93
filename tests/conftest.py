import random
import signal
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from argbest.engine import seeds

# A shell's background jobs ignore Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _repeatable_fresh_seeds(monkeypatch):
    """A search that is given no seed draws one, which here is the same in every run of a test."""
    monkeypatch.setattr(seeds, "secrets", SimpleNamespace(randbits=random.Random(0).getrandbits))
