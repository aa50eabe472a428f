"""The compiled evidence is held to its definition in numpy."""

import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import _kernels
from owl_core._arrays import unit
from owl_core.matchers.evidence import from_kernel, from_numpy
from owl_core.memory import Memory, SeenClass

compiled = pytest.mark.skipif(not _kernels.usable("_evidence"), reason="The kernel isn't built, or is switched off.")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("c++"), reason="There is no compiler.")
def test_where_there_is_a_compiler_the_kernel_was_built():
    assert _kernels.find_spec("owl_core._kernels._evidence")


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
    monkeypatch.setattr(_kernels, "usable", lambda _: False)
    np.testing.assert_allclose(support.probabilities(texts, vectors), usual, atol=1e-3)


@compiled
@pytest.mark.parametrize("position", [-1, 3])
def test_the_kernel_reads_no_class_that_is_not_there(tickets, position):
    memory = memory_of([2, 2, 2], 8, tickets[0], np.random.default_rng(0))
    queries = memory.classes[0].vectors[:1]
    with pytest.raises(IndexError):
        from_kernel(memory, ["a text"], queries, np.array([[0, 1, position]]), 5, queries)
