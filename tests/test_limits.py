"""The library's limits. Those of files are tested in tests/tables."""

import subprocess
import sys

import pytest

from owl_core import OwlError
from owl_core.utils.limits import CLASS_NAME_CHARACTERS, CLASSES, TEXT_CHARACTERS

UNDER_A_CAP = f"""
import resource
from owl_core import Classifier, OwlError

classifier = Classifier()
classifier.add(["a text"], ["a class"])
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
names = [f"class {{number}}" for number in range(2 * {CLASSES})]
for excess in (lambda: classifier.predict(["word " * 20 * {TEXT_CHARACTERS}]), lambda: classifier.add(names, names)):
    try:
        excess()
    except OwlError as error:
        print(error)
"""

LONG_TEXT, LONG_NAME = "a" * (TEXT_CHARACTERS + 1), "a" * (CLASS_NAME_CHARACTERS + 1)
EXCESSES = {
    "example": lambda c: c.add([LONG_TEXT], ["long"]),
    "edit": lambda c: c.edit_example(1, LONG_TEXT),
    "description": lambda c: c.describe_class("long", LONG_TEXT),
    "explanation": lambda c: c.explain(LONG_TEXT),
    "label": lambda c: c.add(["a text"], [LONG_NAME]),
    "new name": lambda c: c.rename_class("App crash", LONG_NAME),
    "merged name": lambda c: c.merge_classes(["App crash"], LONG_NAME),
}


@pytest.mark.parametrize("excess", EXCESSES.values(), ids=EXCESSES)
def test_past_a_limit_nothing_changes(support, excess):
    with pytest.raises(OwlError, match="the limit is"):
        excess(support)
    assert len(support.history) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
def test_far_past_a_limit_the_refusal_takes_little_time_and_memory(encoder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert result.stdout.count("the limit is") == 2, result.stderr


MANY_LONG_TEXTS = """
import random, resource, sys
import numpy as np
from owl_core import Classifier
from owl_core.encoders.transformer import Transformer

# The network takes minutes over so much, and holds one piece at a time.
Transformer._token_sums = lambda self, pieces: np.random.default_rng(len(pieces)).normal(size=(len(pieces), 384))
words = [f"word{letter}{other}" for letter in "abcdefgh" for other in "stuvwxyz"]
peaks = []
for count in (10, 60):
    texts = [" ".join(random.Random(row).choices(words, k=10_000)) for row in range(count)]
    Classifier.open(f"{sys.argv[1]}/{count}.owl").add(texts, [str(row % 2) for row in range(count)])
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
print((peaks[1] - peaks[0]) / sum(map(len, texts[10:])))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux counts the peak in kilobytes.")
def test_long_examples_take_a_small_multiple_of_their_size(encoder, tmp_path):
    assert float(subprocess.check_output([sys.executable, "-c", MANY_LONG_TEXTS, tmp_path])) < 15
