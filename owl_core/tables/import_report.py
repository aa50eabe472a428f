"""The rows of a file of examples that add nothing to a workspace, and why."""

from collections.abc import Sequence

import pandas as pd

from owl_core.results import Example
from owl_core.tables.source import Origin, Places
from owl_core.utils.text import counted, digests, is_blank


def skipped(rows: pd.DataFrame, stored: Sequence[Example], multi_label: bool) -> pd.DataFrame:
    """Return those of the rows of `LabelledTexts` that add nothing, each with its `reason`."""
    held = zip(digests(each.text for each in stored).tolist(), (each.label for each in stored), strict=True)
    met = dict.fromkeys(held, "already in the workspace")

    def reason(text: str, digest: int, label: str, aside: str) -> str:
        if aside:
            return aside
        if is_blank(text) or (is_blank(label) and not multi_label):
            return "no text" if is_blank(text) else "no label"
        found = met.get((digest, label), "")
        met.setdefault((digest, label), "a repeat of an earlier row")
        return found

    reasons = map(reason, rows["text"], digests(rows["text"]).tolist(), rows["label"], rows["aside"])
    rows = rows.assign(reason=list(reasons))
    return rows[rows["reason"] != ""]


def as_table(skipped: pd.DataFrame, origins: Sequence[Origin]) -> pd.DataFrame:
    names = pd.array([origins[place].name for place in skipped["file"]], dtype="str")
    return skipped.assign(file=names)[["file", "line", "reason", "text", "label"]].reset_index(drop=True)


def as_sentences(skipped: pd.DataFrame, origins: Sequence[Origin]) -> list[str]:
    sentences = []
    for _, rows in skipped.groupby(["file", "reason"]):
        origin, reason = origins[rows["file"].iloc[0]], rows["reason"].iloc[0]
        lines = Places(sorted(rows["line"])).in_words(origin.unit)
        sentences.append(f"Left out {counted(len(rows), 'row')} of {origin.name}: {reason} ({lines}).")
    return sentences
