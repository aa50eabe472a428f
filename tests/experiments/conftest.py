from dataclasses import replace

import pytest

from owl_core.experiments import datasets
from owl_core.experiments.settings import PACES


@pytest.fixture(scope="session")
def intents():
    return datasets.BUILTIN.dataset()


@pytest.fixture
def shorter_pace(monkeypatch):
    """Enough for a matcher to learn something."""
    quick = PACES["quick"]
    schedules = replace(quick.meta_classifier, epochs=4, batch=128), replace(quick.text_networks, epochs=2)
    monkeypatch.setitem(
        PACES, "quick", replace(quick, episodes=25, meta_classifier=schedules[0], text_networks=schedules[1])
    )
