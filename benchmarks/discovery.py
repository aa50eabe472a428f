"""What discovery costs on 5,000 and on 50,000 distinct texts from the public sets, with their vectors at hand."""

import resource
import sys

import pandas as pd

from benchmarks.common import machine, seconds, splits
from owl_core import Classifier

if __name__ == "__main__":
    print(machine())
    parts = [part for name in ("banking77", "clinc150", "stackoverflow20") for part in splits(name).values()]
    examples, texts = parts[1].groupby("label").head(20), pd.concat(parts)["text"].drop_duplicates()
    texts = texts.sample(50_000, random_state=0)
    classifier = Classifier()
    classifier.add(examples["text"], examples["label"])
    vectors = classifier.encoder.encode(texts)
    _, small, large = (seconds(classifier.discover, texts[:size], vectors[:size]) for size in (100, 5000, 50_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"5,000 items: {small:.1f} s; 50,000: {large:.1f} s, {large / small:.1f} times as long; peak {peak:.1f} GB")
