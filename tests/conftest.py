import csv
import gc
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from owl_core import Classifier
from owl_core.encoders import PRESETS
from owl_core.encoders.runtimes import fastest_runtime
from tests.quick_tier import is_left_out

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests for everyday work")


def pytest_ignore_collect(collection_path, config):
    """With `--quick`, the other files aren't even imported, so that what they need doesn't have to be installed."""
    return True if config.getoption("quick") and is_left_out(collection_path) else None


def pytest_collection_modifyitems(items):
    """Give each file to one worker, and all browser tests to the same one, which starts the only Chromium."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder == "browser" else f"{folder}/{item.path.stem}"))


@pytest.fixture(scope="module", autouse=True)
def quick_garbage_collection():
    """Keep the garbage collector from going through the libraries and models that earlier tests have loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def encode_each_text_once():
    """Have each encoder remember what its real network returned. Yield the runtime and its original method."""
    runtime = fastest_runtime()
    token_sums = runtime.token_sums

    def remembering(network, texts):
        known, keys = vars(network).setdefault("known", {}), list(map(tuple, texts))
        if new := [key for key in keys if key not in known]:
            known.update(zip(new, token_sums(network, list(map(list, new))), strict=True))
        return np.array([known[key] for key in keys])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "token_sums", remembering)
        yield runtime, token_sums


@pytest.fixture
def encode_afresh(encode_each_text_once):
    """Run the network on every text, for a test that would prove nothing with remembered vectors."""
    runtime, token_sums = encode_each_text_once
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "token_sums", token_sums)
        yield


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def preset(request):
    """The default encoder, unless a test is marked `every_preset`. Only `make ship` runs it with the others."""
    return getattr(request, "param", "fast")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_preset") and "preset" in metafunc.fixturenames:
        presets = [pytest.param(name, marks=[] if name == "fast" else [pytest.mark.ship]) for name in PRESETS]
        metafunc.parametrize("preset", presets, indirect=True, scope="module")


@pytest.fixture(scope="module")
def encoder(preset):
    return Classifier(preset).encoder


@pytest.fixture(scope="module")
def tickets(encoder):
    """The demo's examples as texts, labels and vectors: the arguments of `add`."""
    return encoded_tickets(encoder)


@cache
def encoded_tickets(encoder):
    rows = read_rows(ROOT / "assets/demo/examples.csv")
    texts = [row["text"] for row in rows]
    return texts, [row["label"] for row in rows], encoder.encode(texts)


@pytest.fixture(scope="session")
def incoming():
    return read_rows(ROOT / "assets/demo/incoming.csv")


@pytest.fixture
def support(preset, tickets):
    """A classifier in memory with the demo's classes."""
    with Classifier(preset) as classifier:
        classifier.add(*tickets)
        yield classifier


@pytest.fixture(scope="module")
def queues(encoder):
    """Requests as a help desk sorts them: each queue takes unrelated subjects, and a fifth of the labels are wrong.

    Returns the history and the new requests, each as the arguments of `add`.
    """
    return encoded_queues(encoder)


@cache
def encoded_queues(encoder):
    rows, random = read_rows(ROOT / "assets/builtin/intents.csv")[:800], np.random.default_rng(0)
    subjects = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    numbers = np.where(random.random(len(rows)) < 0.2, random.integers(5, size=len(rows)), subjects % 5)
    texts, labels = np.array([row["text"] for row in rows]), np.char.add("Queue ", numbers.astype(str))
    vectors, is_new = encoder.encode(texts), np.arange(len(rows)) % 4 == 0
    return [(texts[part].tolist(), labels[part].tolist(), vectors[part]) for part in (~is_new, is_new)]


@pytest.fixture
def help_desk(preset, queues):
    """A classifier in memory whose classes overlap, so that it is fitted to them."""
    with Classifier(preset) as classifier:
        classifier.add(*queues[0])
        yield classifier
