"""A million examples against ten thousand, and one very large class. Examples' texts and vectors are generated.

Each workspace is built by one process and measured by three others, so that the peak memory is that of using it.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np

from benchmarks.common import machine, peak_memory, seconds, splits
from owl_core import Classifier

T = TypeVar("T")

DIMENSION, QUERIES, ADDITIONS, ROUNDS, CLASSES_AT_ONCE = 384, 200, 7, 3, 1000


class Costs(NamedTuple):
    opening: float
    one_text: float
    one_text_once_read: float
    adding: float
    memory: float


def build(path: Path, classes: int, size: int) -> int:
    random = np.random.default_rng(0)
    words = np.array(sorted({word for text in splits("clinc150")["train"]["text"] for word in text.split()}))
    with Classifier.open(path) as classifier:
        for start in range(0, classes, CLASSES_AT_ONCE):
            count = min(CLASSES_AT_ONCE, classes - start)
            centres = random.standard_normal((count, 1, DIMENSION), dtype=np.float32)
            vectors = centres + random.standard_normal((count, size, DIMENSION), dtype=np.float32)
            texts = [" ".join(some) for some in random.choice(words, (count * size, 8)).tolist()]
            labels = [str(start + row // size) for row in range(count * size)]
            classifier.add(texts, labels, vectors.reshape(-1, DIMENSION))
    return peak_memory()


def use(path: Path) -> Costs:
    """Measure the time and memory that it takes to open a workspace, classify real texts and add a class.

    The texts are far from every generated class, so most of them need classes that haven't been loaded yet. They are
    then classified again, which shows the cost once those classes are loaded, since no answer or vector is cached.
    """
    rows = splits("clinc150")
    queries, newcomers = list(rows["test"]["text"]), rows["train"].groupby("label")
    Classifier()  # Loads the encoder.
    start = time.perf_counter()
    with Classifier.open(path) as classifier:
        classifier.predict([queries.pop()])
        opening = time.perf_counter() - start
        asked = [queries.pop() for _ in range(QUERIES)]
        one_text, once_read = (median(seconds(classifier.predict, [text]) for text in asked) for _ in range(2))
        adding = median(
            seconds(classifier.add, examples["text"][:20], [str(label)] * 20)
            + seconds(classifier.predict, [queries.pop()])
            for _, (label, examples) in zip(range(ADDITIONS), newcomers, strict=False)
        )
        for _ in range(ADDITIONS):
            classifier.undo()
    return Costs(opening, one_text, once_read, adding, peak_memory())


def apart(work: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measure(classes: int, size: int) -> Costs:
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder) / "scale.owl", time.perf_counter()
        building = apart(build, path, classes, size)
        built = time.perf_counter() - start
        costs = Costs(*map(median, zip(*(apart(use, path) for _ in range(ROUNDS)), strict=True)))
    vectors = 4 * DIMENSION * classes * size
    print(
        f"{classes:,} × {size:,}: built in {built:.0f} s at {building / vectors:.2f}× the vectors' memory; "
        f"opened and answered in {costs.opening:.2f} s; one text {1000 * costs.one_text:.1f} ms; "
        f"adding and answering {1000 * costs.adding:.0f} ms; peak {costs.memory / vectors:.2f}× the vectors",
        flush=True,
    )
    return costs


def compare(small: Costs, large: Costs) -> None:
    ratios = (f"{name} {after / before:.1f}×" for name, before, after in zip(Costs._fields, small, large, strict=True))
    print("  ratios:", ", ".join(ratios))


if __name__ == "__main__":
    print(machine())
    compare(measure(100, 100), measure(10_000, 100))
    compare(measure(1, 10_000), measure(1, 100_000))
