"""The compiled evidence is held to its definition in numpy."""

import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import kernels
from owl_core.matchers.evidence import from_kernel, from_numpy
from owl_core.memory import Memory, SeenClass
from owl_core.utils.arrays import unit

compiled = pytest.mark.skipif(not kernels.usable("_evidence"), reason="The kernel isn't built, or is switched off.")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("c++"), reason="There is no compiler.")
def test_where_there_is_a_compiler_the_kernel_was_built():
    assert find_spec("owl_core.kernels._evidence")


def memory_of(sizes, dimension, texts, random):
    def seen(number, size):
        centre = random.standard_normal(dimension)
        vectors = unit(centre + random.standard_normal((size + 1, dimension))).astype(np.float32)
        rows = np.arange(size)
        return SeenClass(
            number,
            f"class {number}",
            vectors[0] * (number % 3 > 0),
            rows,
            random.choice(texts, size),
            rows,
            vectors[1:],
        )

    return Memory(seen(*pair) for pair in enumerate(sizes))


@compiled
@given(
    sizes=st.lists(st.sampled_from([1, 2, 3, 5, 17, 100, 133]), min_size=1, max_size=14),
    dimension=st.sampled_from([13, 64, 384]),
    k=st.sampled_from([1, 3, 5, 20]),
    texts=st.lists(st.sampled_from(["", "Where is my parcel?", "Größe 42", "I was charged twice"]), min_size=1),
    beyond_the_shortlist=st.booleans(),
)
def test_the_kernel_gives_the_defined_features(tickets, sizes, dimension, k, texts, beyond_the_shortlist):
    random = np.random.default_rng(sizes)
    memory = memory_of(sizes, dimension, tickets[0], random)
    queries, background = (unit(random.standard_normal((n, dimension), np.float32)) for n in (len(texts), 3))
    candidates = memory.search.shortlist(queries)
    if beyond_the_shortlist:
        candidates = np.array([[*row, *np.setdiff1d(range(len(sizes)), row)] for row in candidates])
    arguments = memory, texts, queries, candidates, k, background
    np.testing.assert_allclose(from_kernel(*arguments), from_numpy(*arguments), atol=2e-4)


def test_without_kernels_the_answers_are_the_same(support, incoming, monkeypatch):
    texts = [row["text"] for row in incoming]
    vectors = support.encoder.encode(texts)
    usual = support.probabilities(texts, vectors)
    monkeypatch.setattr(kernels, "usable", lambda _: False)
    np.testing.assert_allclose(support.probabilities(texts, vectors), usual, atol=1e-3)


@compiled
@pytest.mark.parametrize("position", [-1, 3])
def test_the_kernel_reads_no_class_that_is_not_there(tickets, position):
    memory = memory_of([2, 2, 2], 8, tickets[0], np.random.default_rng(0))
    queries = memory.classes[0].vectors[:1]
    with pytest.raises(IndexError):
        from_kernel(memory, ["a text"], queries, np.array([[0, 1, position]]), 5, queries)


def test_a_kernel_that_does_not_load_is_not_used(tmp_path, monkeypatch):
    for kernel in ("_encoder", "_evidence"):
        (tmp_path / f"{kernel}{EXTENSION_SUFFIXES[0]}").write_bytes(b"built for another system")
        monkeypatch.delitem(sys.modules, f"owl_core.kernels.{kernel}", raising=False)
    monkeypatch.setattr(kernels, "__path__", [str(tmp_path)])
    assert not any(map(kernels.usable.__wrapped__, ["_encoder", "_evidence"]))


@pytest.mark.skipif(not all(map(kernels.usable, ["_encoder", "_evidence"])), reason="onnxruntime has this fault.")
def test_a_process_ends_well_while_daemon_threads_classify():
    program = """
import threading, owl_core
classifier, begun = owl_core.Classifier(), threading.Barrier(5)
classifier.add(["My card was declined", "Where is my parcel?"], ["payment", "delivery"])
def classify():
    begun.wait()
    while True:
        classifier.predict(["Where is my card? " * 10])
classifier.predict(["A first text"])
for _ in range(4):
    threading.Thread(target=classify, daemon=True).start()
begun.wait()
classifier.predict(["A last text " * 200])
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
