"""Short hotel reviews with stars. Rude staff cost two stars, and the breakfast makes no difference."""

from itertools import product

import numpy as np
import pandas as pd

from owl_core import Classifier

OPINIONS = {
    "Staff": {
        "positive": ["The staff were wonderfully kind", "The receptionist was friendly and helpful"],
        "negative": ["The staff were horribly rude", "The receptionist was unfriendly and useless"],
    },
    "Breakfast": {
        "positive": ["The breakfast was delicious", "We loved the excellent breakfast buffet"],
        "negative": ["The breakfast was disgusting", "We hated the awful breakfast buffet"],
    },
}
ABOUT_THE_ROOM = "The room was on the third floor"


def hotel():
    classifier = Classifier(multi_label=True)
    for label, sides in OPINIONS.items():
        classifier.add(texts := [*sides["positive"], *sides["negative"]], [[label]] * len(texts))
    classifier.add([ABOUT_THE_ROOM], [["Room"]])
    pairs = product(*([*sides["positive"], *sides["negative"]] for sides in OPINIONS.values()))
    classifier.add(both := [f"{one}. {other}." for one, other in pairs], [list(OPINIONS)] * len(both))
    return classifier


def reviews(count=300):
    """Return the reviews, with the true sentiment of each class in a column of its name."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Staff": random.choice(["positive", "negative", ""], count, p=[0.2, 0.5, 0.3]),
            "Breakfast": random.choice(["positive", "negative", ""], count, p=[0.5, 0.2, 0.3]),
        }
    )
    said = [
        [random.choice(OPINIONS[label][side]) for label, side in row.items() if side] for _, row in table.iterrows()
    ]
    return table.assign(
        text=[f"{'. '.join(sentences or [ABOUT_THE_ROOM])}." for sentences in said],
        stars=4 - 2 * (table["Staff"] == "negative") + random.integers(-1, 2, count),
        trip=np.where(table["Staff"] == "negative", "Business", random.choice(["Business", "Family"], count)),
        date=np.resize(["2026-01-15", "2026-02-15", "2026-03-15"], count),
    )
