"""Examples in one language and queries in another, on a small model-written set."""

import pandas as pd

from owl_core import Classifier
from owl_core.tables import read_table
from owl_core.utils.environment import ASSETS

EXAMPLES_PER_CLASS = 3


def right_answers(preset: str) -> pd.DataFrame:
    """Return the share of right answers, rejections included, as `examples' language × queries' language`."""
    rows = read_table(ASSETS / "multilingual" / "requests.csv")
    stored = (rows.groupby("label").cumcount() < EXAMPLES_PER_CLASS) & (rows["label"] != "")
    examples, queries, languages = rows[stored], rows[~stored], list(rows.columns[1:])
    numbers = {label: str(number) for number, label in enumerate(examples["label"].unique())}  # Names are English.
    shares = pd.DataFrame(index=languages, columns=languages, dtype=float)
    for language in languages:
        classifier = Classifier(preset)
        classifier.add(examples[language], examples["label"].map(numbers))
        for asked in languages:
            pairs = zip(classifier.predict(queries[asked]), queries["label"], strict=True)
            shares.loc[language, asked] = sum(answer.label == numbers.get(label) for answer, label in pairs)
    return shares / len(queries)


if __name__ == "__main__":
    for name in ("multilingual", "fast"):
        print(name, (100 * right_answers(name)).round().to_string(), sep="\n")
