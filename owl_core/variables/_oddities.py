"""What a spreadsheet's author sees at once, and a model doesn't."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from owl_core._text import canonical
from owl_core.variables._columns import Column
from owl_core.variables._parsing import is_gap

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|average|mean):?", re.IGNORECASE)


def total_rows(train: pd.DataFrame, evaluation: pd.DataFrame) -> Iterator[str]:
    """A word that an earlier row of either table has too, such as the rating “Average”, is only a category."""
    tables = {"training": train} if evaluation is train else {"training": train, "evaluation": evaluation}
    for role, table in tables.items():
        for name, cell in table.iloc[-1].items():
            if not (isinstance(cell, str) and _TOTAL.fullmatch(cell.strip())):
                continue
            if not any((each[name].iloc[:-1] == cell).any() for each in tables.values() if name in each):
                yield (
                    f"The last {role} row says “{cell}”, and was used like any other. "
                    "If it sums up the rest, remove it."
                )


def gaps_as_classes(classes: Iterable[Any]) -> Iterator[str]:
    names = pd.Series(list(classes), dtype=object)
    for name in names[is_gap(names)]:
        yield f"“{name}” counts as a class of the target. If it means unknown, leave those cells empty."


def alike_levels(columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        spellings = defaultdict(list)
        for level in column.levels:
            spellings[canonical(level).casefold()].append(level)
        if alike := next((levels for levels in spellings.values() if len(levels) > 1), None):
            yield (
                f"In the column “{column.name}”, “{alike[0]}” and “{alike[1]}” count as different values. "
                "If they mean the same, spell them alike."
            )
