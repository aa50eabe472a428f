"""What a spreadsheet's author sees at once, and a model doesn't."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from owl_core._text import canonical
from owl_core.variables._columns import Column

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|average|mean):?", re.IGNORECASE)


def total_row(table: pd.DataFrame, role: str) -> Iterator[str]:
    for name, cell in table.iloc[-1].items():
        if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) and (table[name] == cell).sum() == 1:
            yield f"The last {role} row says “{cell}”, and was used like any other. If it sums up the rest, remove it."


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
