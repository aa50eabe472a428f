import numpy as np
import pandas as pd
import pytest

from owl_core.variables._parsing import find_parser


@pytest.mark.parametrize(
    "cells",
    [
        ["-1234567.5", "20"],
        ["-1,234,567.5", "20"],
        ["-1.234.567,5", "20"],
        ["\u22121\u00a0234\u00a0567,5", "20,0"],
        ["(1,234,567.50)", "20"],
        ["1234567.5-", "\uff12\uff10"],
        ["$-1234567.5", "20 €"],
    ],
)
def test_numbers_are_read_as_spreadsheets_spell_them(cells):
    values = pd.Series([*cells, "#DIV/0!", ""])
    np.testing.assert_array_equal(find_parser(values)(values), [-1234567.5, 20, np.nan, np.nan])
