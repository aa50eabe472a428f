"""Which column an analyst probably wants predicted."""

import pandas as pd

from owl_core.variables.names import named_like
from owl_core.variables.parsing import is_gap


def guess_target(train: pd.DataFrame, evaluation: pd.DataFrame) -> str | None:
    """Return the one column that the training rows mostly have and the evaluation rows mostly lack, if there is one."""

    def is_mostly_filled(table: pd.DataFrame, name: str) -> bool:
        return name in table and is_gap(table[name]).mean() < 0.5

    evaluation = named_like(evaluation, train.columns)
    lost = [name for name in train.columns if is_mostly_filled(train, name) and not is_mostly_filled(evaluation, name)]
    return lost[0] if len(lost) == 1 else None
