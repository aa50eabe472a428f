"""Measure how often the faiss index gives the same label as exact search, on the named data sets joined."""

import sys
from unittest.mock import patch

import pandas as pd

from benchmarks.common import data_file
from owl_core import Classifier
from owl_core.memory import ranker
from owl_core.tables import read_table

QUERIES = 10_000

if __name__ == "__main__":
    files = map(data_file, sys.argv[1:] or ["banking77", "clinc150"])
    tables = {file.stem: read_table(file) for file in files}
    rows = pd.concat(table.assign(label=f"{name} " + table["label"]) for name, table in tables.items())
    rows = rows.drop_duplicates("text").sample(frac=1, random_state=0)
    asked, stored = rows[:QUERIES], rows[QUERIES:]
    classifier, labels = Classifier(), []
    classifier.add(stored["text"], stored["label"])
    vectors = classifier.encoder.encode(asked["text"])
    for classes_needed in (10**9, 1):
        with patch.object(ranker, "APPROXIMATE_FROM", classes_needed):
            vars(classifier._store.snapshot().memory).pop("search", None)
            labels.append([answer.label for answer in classifier.predict(asked["text"], vectors)])
    same = sum(exact == found for exact, found in zip(*labels, strict=True)) / QUERIES
    print(f"{len(stored):,} examples in {len(classifier.classes):,} classes: {same:.2%} of labels agree")
