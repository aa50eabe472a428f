"""Reading a spreadsheet of corrections: which rows of a kept file did a person change, and to what?"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.cells import as_text
from owl_core.tables.choosing import choose_label
from owl_core.tables.columns import joined, listed
from owl_core.tables.labels import class_names
from owl_core.tables.source import Origin
from owl_core.utils.text import canonical, folded, spelling

ROW = "owl_row"
"""The column that numbers a download's rows from 1, so that they may be sorted and filtered."""

_TICKS = {"true", "yes", "y", "x", "1", "ok", "✓", "wahr", "vrai", "verdadero", "vero", "waar"}


def corrections(
    table: pd.DataFrame, texts: Sequence[str], text_columns: Sequence[str], classes: Collection[str]
) -> dict[int, str | None]:
    """Return the class, or None, for each row of the file that the table corrects or confirms.

    A download shows by itself what it first said, so answers that have changed since aren't taken for corrections.
    In any other table, each label is one.
    """
    table = as_text(table).reset_index(drop=True)
    table.index += 2  # As a spreadsheet numbers them.
    is_download = {"prediction", "best_class", "outcome"} <= set(table.columns)
    column = "prediction" if "prediction" in table else choose_label(table, None, [*text_columns, ROW]).columns[0]
    given = class_names(table[column], Origin("the corrections", "row"), classes, single=False)
    if is_download:
        first_said = table["best_class"].where(table["outcome"] == "accepted", "")
        changed = (given.map(spelling) != first_said.map(spelling)) | (_is_newly_ticked(table) & (given != ""))
        changed |= _is_newly_ticked(table) & (table["outcome"] == "unknown")
    else:
        changed = given != ""
    names = {spelling(name): name for name in classes}
    labels = [label if label in classes else names.setdefault(spelling(label), label) for label in given[changed]]
    rows = _rows_in_file(table[changed], texts, text_columns)
    return {row: label or None for some, label in zip(rows, labels, strict=True) for row in some}


def _is_newly_ticked(table: pd.DataFrame) -> "pd.Series[bool]":
    blank = pd.Series("", table.index)
    return table.get("checked", blank).map(folded).isin(_TICKS) & (table.get("checked_at", blank) == "")


def _rows_in_file(table: pd.DataFrame, texts: Sequence[str], text_columns: Sequence[str]) -> list[list[int]]:
    """Go by the row's number where its text agrees, and otherwise by the text alone."""
    if missing := [name for name in text_columns if name not in table]:
        raise OwlError(f"The corrections lack the column {listed(missing)}, which tells the rows apart. Keep it in.")
    by_text = defaultdict(list)
    for row, text in enumerate(texts):
        by_text[canonical(text)].append(row)
    numbers = pd.to_numeric(table.get(ROW, pd.Series("", table.index)), errors="coerce") - 1
    found = []
    for line, text, number in zip(table.index, joined(table, text_columns), numbers, strict=True):
        if not (rows := by_text.get(canonical(text))):
            raise OwlError(
                f"Row {line} of the corrections has a text that this file lacks: {listed([text])}. "
                "Nothing was changed. Check that it is the right file, and leave the texts as they were."
            )
        found.append([int(number)] if number in rows else rows)
    return found
