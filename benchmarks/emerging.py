"""Measure how often `emerging` finds a subject that earlier rows lack, and how often it gives a false alarm.

If no data is named, it measures time and memory instead.
Each file has the columns `text` and `label`. The label `oos` marks a text of no class.
"""

from statistics import fmean

import pandas as pd

from benchmarks.common import figures_or_cost, peak_memory, rows_of, seconds, splits, with_class
from owl_core import Classifier

NEW_ROWS, EARLIER_ROWS, CLASSES, ORDINARY = 1000, 2000, 5, 5


def measure(name: str, run: int) -> dict[str, float]:
    """Return how often a class is flagged if the earlier rows lack all or two thirds of it, and the false alarms."""
    rows, classifier = rows_of(name, run)[: NEW_ROWS + 2 * EARLIER_ROWS].reset_index(drop=True), Classifier()
    vectors, batch, history = classifier.encoder.encode(rows["text"]), rows[:NEW_ROWS], rows[NEW_ROWS:]

    def groups(new: pd.DataFrame, earlier: pd.DataFrame) -> list[pd.Series]:
        earlier = earlier[:EARLIER_ROWS]
        proposals = classifier.emerging(new["text"], earlier["text"], vectors[new.index], vectors[earlier.index])
        return [new["label"].iloc[list(proposal.indices)] for proposal in proposals]

    def is_found(label: str, earlier: pd.DataFrame) -> bool:
        members, size = [group == label for group in groups(batch, earlier)[:3]], (batch["label"] == label).sum()
        return any(each.mean() >= 1 / 3 and each.sum() >= size / 4 for each in members)

    shares = with_class(rows)["label"].value_counts() / len(rows)
    labels = shares[shares.between(0.025, 0.12)].index[:CLASSES]
    is_third, mixes = history.index % 3 == 0, (rows.sample(frac=1, random_state=draw) for draw in range(ORDINARY))
    return {
        "new class found": fmean([is_found(label, history[history["label"] != label]) for label in labels]),
        "tripled class": fmean([is_found(label, history[(history["label"] != label) | is_third]) for label in labels]),
        "false alarms": fmean([bool(groups(mixed[:NEW_ROWS], mixed[NEW_ROWS:])) for mixed in mixes]),
    }


def cost() -> str:
    """Time 10,000 and 100,000 rows in each period, with their vectors at hand and one subject new."""
    rows, classifier = splits("clinc150")["train"].reset_index(drop=True), Classifier()
    vectors, usual = classifier.encoder.encode(rows["text"]), rows[rows["label"] != rows["label"][0]]

    def timed(size: int) -> float:
        new, earlier = (each.sample(size, replace=True, random_state=0) for each in (rows, usual))
        return seconds(classifier.emerging, new["text"], earlier["text"], vectors[new.index], vectors[earlier.index])

    _, small, large = map(timed, (100, 10_000, 100_000))
    return f"10,000 rows: {small:.1f} s; 100,000: {large:.1f} s; peak {peak_memory() / 1e9:.1f} GB"


if __name__ == "__main__":
    figures_or_cost(__doc__, measure, cost)
