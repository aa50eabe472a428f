"""What a spreadsheet's author sees at once, and a model doesn't."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from owl_core.utils.text import folded
from owl_core.variables.columns import Column
from owl_core.variables.parsing import is_gap

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|average|mean):?", re.IGNORECASE)


def without_totals(train: pd.DataFrame, evaluation: pd.DataFrame) -> tuple[pd.DataFrame, bool, list[str]]:
    """Return the training rows less a last one of totals, whether the evaluation rows end in one, and notes."""
    of_train = _total_word(train, evaluation)
    of_evaluation = None if evaluation is train else _total_word(evaluation, train)
    notes = [f"The last training row says “{of_train}”, so it was left out as a sum of the others."] if of_train else []
    if of_evaluation:
        notes.append(f"The last evaluation row says “{of_evaluation}”. If it is a sum, its prediction means nothing.")
    return train.iloc[:-1] if of_train else train, bool(of_evaluation), notes


def _total_word(table: pd.DataFrame, other: pd.DataFrame) -> str | None:
    """A word that an earlier row of either table has too, such as the rating “Average”, is only a category."""
    for name, cell in table.iloc[-1].items():
        if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()):
            earlier = (each[name].iloc[:-1] for each in (table, other) if name in each)
            if not any((cells == cell).any() for cells in earlier):
                return cell
    return None


def gaps_as_classes(classes: Iterable[Any]) -> Iterator[str]:
    names = pd.Series(list(classes), dtype=object)
    for name in names[is_gap(names)]:
        yield f"“{name}” counts as a class of the target. If it means unknown, leave those cells empty."


def alike_levels(columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        spellings = defaultdict(list)
        for level in column.levels:
            spellings[folded(level)].append(level)
        if alike := next((levels for levels in spellings.values() if len(levels) > 1), None):
            yield (
                f"In the column “{column.name}”, “{alike[0]}” and “{alike[1]}” count as different values. "
                "If they mean the same, spell them alike."
            )
