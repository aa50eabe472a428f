"""How often a report marks effects that were planted in simulated ratings, and false ones. Figures are percentages.

Each file has the columns `text`, `label` and `sentiment`, with `|` between the entries of a cell. Each trial plants
effects with random signs on three true mentions, adds noise, and rounds to whole stars. The three are first the
commonest, and then any that a tenth of the texts have.
"""

import numpy as np
import pandas as pd

from benchmarks.common import figures_or_cost, rows_of
from owl_core import Classifier
from owl_core.reporting.building import lines_of
from owl_core.reporting.census import Census
from owl_core.reporting.ratings import effects_of
from owl_core.reporting.sentiments import SentimentMatrices
from owl_core.reporting.sources import Base, Sources
from owl_core.reporting.wording import effect_name
from owl_core.utils.types import Floats

REVIEWS, HISTORY, TRIALS = 1500, 1000, 200
PLANTED, EFFECT, NOISE, COMMON = 3, 0.5, 1.0, 0.1
SIDES = {"positive": "praised", "negative": "faulted"}


def true_mentions(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a column of flags for each class and side that enough of the rows have."""
    pairs = (
        zip(*(cell.split("|") for cell in cells), strict=True) for cells in rows[["label", "sentiment"]].to_numpy()
    )
    found = pd.DataFrame(
        {f"{label}, {SIDES[side]}": 1 for label, side in own if side in SIDES} for own in pairs
    ).fillna(0)
    return found.loc[:, found.mean() >= COMMON]


def simulate(census: Census, mentions: SentimentMatrices, truth: pd.DataFrame, seed: int) -> dict[str, float]:
    random, lines = np.random.default_rng(seed), lines_of(census)

    def marks(signal: Floats | float) -> dict[str, int]:
        stars = np.round(3 + signal - np.mean(signal) + random.normal(0, NOISE, len(census))).clip(1, 5)
        return {effect_name(each): each.mark for each in effects_of(census, lines, stars, mentions) if each.mark}

    def trial(chosen: pd.DataFrame, name: str) -> dict[str, float]:
        signs = random.choice([-1, 1], PLANTED)
        marked = marks(EFFECT * chosen.to_numpy() @ signs)
        found = {term: marked.pop(term, 0) == sign for term, sign in zip(chosen.columns, signs, strict=True)}
        return {f"{name}: {term}": float(each) for term, each in (found | {"others marked too": bool(marked)}).items()}

    trials = [
        trial(truth[truth.mean().nlargest(PLANTED).index], "the commonest")
        | trial(truth.sample(PLANTED, axis="columns", random_state=random), "any")
        | {"random ratings marked": float(bool(marks(0)))}
        for _ in range(TRIALS)
    ]
    return {str(name): share for name, share in pd.DataFrame(trials).mean().sort_index().items()}


def measure(name: str, run: int) -> dict[str, float]:
    rows = rows_of(name, run)
    reviews, history = rows[:REVIEWS], rows[REVIEWS : REVIEWS + HISTORY]
    classifier = Classifier(multi_label=True)
    classifier.add(history["text"], [cell.split("|") if cell else [] for cell in history["label"]])
    base = Base.of(sources := Sources(classifier, reviews, "text", None), {}, None)
    mentions = SentimentMatrices.of(base.census, sources.sentiments(SentimentMatrices.wanted(base), None))
    return simulate(base.census, mentions, true_mentions(reviews.iloc[base.rows]), run)


if __name__ == "__main__":
    figures_or_cost(__doc__, measure, lambda: "Name a file of opinions, such as hotel_reviews.")
