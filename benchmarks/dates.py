"""Reading distinct timestamps, against classifying banking77's texts in the same run."""

import argparse

import pandas as pd

from benchmarks.common import machine, seconds, splits
from owl_core import Classifier
from owl_core.tables.dates import read_dates

SPELLINGS = {
    "ISO 8601": "%Y-%m-%dT%H:%M:%S+01:00",
    "day first": "%d/%m/%Y %H:%M:%S",
    "English": "%d/%b/%y %I:%M %p",
    "Chinese": "%Y年%m月%d日 %H:%M:%S",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dates", type=int, default=100_000, help="How many timestamps to read, 631 seconds apart.")
    parser.add_argument("--texts", type=int, default=5000, help="How many texts to classify.")
    parser.add_argument("--examples", type=int, default=2000, help="How many other texts to store as examples.")
    sizes = parser.parse_args()
    print(machine())

    rows = splits("banking77")["train"]
    examples, texts = rows[: sizes.examples], list(rows["text"][sizes.examples :][: sizes.texts])
    classifier = Classifier()
    classifier.add(examples["text"], examples["label"])
    classifier.predict(["The first answer loads the model, and isn't timed."])
    classifying = seconds(classifier.predict, texts)
    print(f"classifying {len(texts):,} texts: {classifying:.2f} s")

    moments = pd.date_range("2024-01-13", periods=sizes.dates, freq="631s").to_pydatetime()
    for name, spelling in SPELLINGS.items():
        cells = pd.Series([moment.strftime(spelling) for moment in moments])
        reading = seconds(read_dates, cells)
        print(f"{cells.nunique():,} distinct timestamps, {name}: {reading:.2f} s, {reading / classifying:.2f}× as long")
