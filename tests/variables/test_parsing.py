import numpy as np
import pandas as pd
import pytest

from owl_core import OwlError
from owl_core.tables.parsing import find_parser
from owl_core.variables.problem import Problem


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
        ["-$1'234'567.5", "20%"],
        ["($1,234,567.50)", "+$20"],
        ["(1.234.567,5 €)", "20 €"],
    ],
)
def test_numbers_are_read_as_spreadsheets_write_them(cells):
    values = pd.Series([*cells, "#DIV/0!", ""])
    np.testing.assert_array_equal(find_parser(values)(values), [-1234567.5, 20, np.nan, np.nan])


@pytest.mark.parametrize(
    "format",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%y",
        "%m-%d-%Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%A, %d %B %Y",
        "%m/%d/%Y %I:%M %p",
        "%d/%b/%y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S +0000",
    ],
)
def test_dates_are_read_as_spreadsheets_write_them(format):
    values = pd.Series(pd.to_datetime(["2024-05-13", "2024-02-01"]).strftime(format))
    assert find_parser(values)(values).tolist() == [19856, 19754]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2024-02-01T06:00:00", "2024-02-01T18:00:00+11:00", "0000-00-00"], [19754.25, 19754.75, np.nan]),
        (["1. Februar 2024", "13 mai 2024"], [19754, 19856]),
        (["February 2024", "March 2024"], [19754, 19783]),
        (["2024-Q1", "2024-Q2"], [19723, 19814]),
    ],
)
def test_times_other_languages_and_periods_are_dates_too(cells, days):
    values = pd.Series(cells)
    np.testing.assert_array_equal(find_parser(values)(values), days)


@pytest.mark.parametrize(
    "cells", [["May", "June"], ["1.2.3", "1.2.4"], ["Room 12", "Room 14"], ["10-19", "20-29"], ["A1-2025", "A2-2025"]]
)
def test_names_and_codes_are_not_taken_for_dates(cells):
    assert find_parser(pd.Series(cells)) is None


@pytest.mark.parametrize(
    ("years", "doubtful"),
    [
        ([1955, 1980], True),
        ([1931, 1950, 1968, 1985, 2006], True),
        ([2024, 2040, 2072], True),
        ([1998, 2011, 2028], False),
    ],
)
def test_years_of_two_digits_stay_in_order_and_a_doubtful_century_is_pointed_out(years, doubtful):
    days = pd.to_datetime([f"{year}-03-15" for year in years] * 10)
    table = pd.DataFrame({"born": days.strftime("%m/%d/%y"), "y": np.arange(len(days)) / 3})
    problem = Problem.of(table, table, "y", None)
    assert problem.train[:, 0].tolist() == (days - pd.Timestamp(0)).days.tolist()
    assert bool(problem.notes) == doubtful
    assert all("was read as a date in" in note for note in problem.notes)


def first_cell(cells, other=None, **options):
    """Read a column beside another, and return its first number, and the notes."""
    table = pd.DataFrame({"x": cells * 10, "other": (other or ["a", "b"]) * 10, "y": [0.5, 1.5] * 10})
    problem = Problem.of(table, table, "y", None, **options)
    return problem.train[0, 0], " ".join(problem.notes)


@pytest.mark.parametrize(
    ("cells", "usual", "option", "telling", "otherwise"),
    [
        (["1,234", "2,500"], 1234, {"decimal": "comma"}, ["0,5", "1,25"], 1.234),
        (["01/02/2024", "03/04/2024"], 19724, {"dates": "day-first"}, ["13/01/2024", "01/01/2024"], 19754),
    ],
)
def test_a_column_with_two_readings_is_settled_or_pointed_out(cells, usual, option, telling, otherwise):
    [(name, value)] = option.items()
    number, notes = first_cell(cells)
    assert number == usual
    assert all(part in notes for part in ("“x”", cells[0], f"--{name} {value}"))
    assert first_cell(cells, **option) == first_cell(cells, telling) == (otherwise, "")


def test_three_decimals_are_thousands_only_beside_decimal_commas():
    assert first_cell(["1.234", "2.500"]) == (1.234, "")
    assert first_cell(["1.234", "2.500"], ["0,5", "1,25"]) == (1234, "")


def test_totals_and_categories_in_two_letter_cases_are_pointed_out():
    table = pd.DataFrame({"town": ["Oslo", "oslo", "Rome"] * 7 + ["Total"], "y": np.arange(22) / 3})
    totals, spellings = Problem.of(table, table, "y", None).notes
    assert "“Total”" in totals
    assert "“Oslo” and “oslo” count as one" in spellings


def test_a_category_that_sounds_like_a_total_is_not_pointed_out():
    assert first_of_another_table(["Average", "Good"], ["Good", "Average"]) == (1, "")


def first_of_another_table(trained_on, cells, **options):
    train, evaluation = pd.DataFrame({"x": trained_on * 10, "y": [0.5, 1.5] * 10}), pd.DataFrame({"x": cells})
    problem = Problem.of(train, evaluation, "y", None, **options)
    return problem.old[0].read(evaluation)[0], " ".join(problem.notes)


@pytest.mark.parametrize(
    ("trained_on", "cells", "option", "number"),
    [
        (["2024-02-01", "2024-03-01"], ["01/02/2024", "01/03/2024"], {"dates": "day-first"}, 19754),
        (list(pd.to_datetime(["2024-02-01", "2024-03-01"])), ["01/02/2024"], {"dates": "day-first"}, 19754),
        ([1.5, 2.5], ["1,234", "2,500"], {"decimal": "comma"}, 1.234),
    ],
)
def test_a_table_with_its_own_format_is_settled_or_pointed_out_too(trained_on, cells, option, number):
    assert first_of_another_table(trained_on, cells, **option) == (number, "")
    assert "can be read two ways" in first_of_another_table(trained_on, cells)[1]


def test_typed_numbers_stay_as_they_are_beside_decimal_commas():
    assert first_of_another_table(["1,5", "2,5"], [1.234, 2.125]) == (1.234, "")


@pytest.mark.parametrize(
    ("trained_on", "cell"), [([1.5, 2.5], "2024-02-01"), (["2024-02-01", "2024-03-01"], "45000"), ([1, 2], "10³")]
)
def test_a_cell_of_another_kind_is_named_and_not_misread(trained_on, cell):
    with pytest.raises(OwlError, match=cell):
        first_of_another_table(trained_on, [cell])
