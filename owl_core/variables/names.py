"""Finding a column whose name is spelled with other capitals or spaces, as two exports of one table often are."""

from collections import Counter
from collections.abc import Hashable, Iterable

import pandas as pd

from owl_core.utils.text import folded


def named_like(table: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    """Give the table each of these names that it lacks, if exactly one of its other columns can be meant."""
    if not isinstance(table, pd.DataFrame):
        return table  # A later check says what is wrong with it.
    names = list(names)
    lacking = {folded(str(name)): name for name in names if name not in table}
    others = {name: folded(str(name)) for name in table.columns if name not in names}
    counts = Counter(folded(str(name)) for name in table.columns if name in others)
    return table.rename(columns={name: lacking.get(form, name) for name, form in others.items() if counts[form] == 1})
