import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from owl_core import OwlError
from owl_core.tables.dates import read_dates

GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
GERMAN_DAYS = "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag"
FRENCH = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
SPANISH = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"

SPELLINGS = {
    "day": [
        "{t:%Y-%m-%d}",
        "{t:%Y-%m-%dT%H:%M:%S}",
        "{t:%Y-%m-%dT%H:%M:%S}.123Z",
        "{t:%Y-%m-%d %H:%M:%S}{zone}",
        "{t:%Y%m%dT%H%M%S}Z",
        "{t:%d/%m/%Y %H:%M:%S}",
        "{t.month}/{t.day}/{t:%y %I:%M %p}",
        "{t:%d.%m.%Y}",
        "{t.day}.{t.month}.{t:%Y %H.%M}",
        "{t:%m/%d/%Y %I %p}",
        "{t:%a %d-%m-%Y}",
        "{t:%d/%b/%y %I:%M %p}",
        "{t:%Y/%m/%d %I:%M:%S %p} GMT+1",
        "{t:%Y/%m/%d %I:%M:%S %p} EST",
        "{t:%B %d, %Y at %I:%M %p}",
        "{t:%a %b %d %H:%M:%S +0000 %Y}",
        "{t:%a, %d %b %Y %H:%M:%S} -0800",
        "{t:%d}-{capitals}-{t:%Y}",
        "{t:%d}{capitals}{t:%Y:%H:%M:%S}",
        "{weekday}, {t.day}. {german} {t.year} um {t:%H:%M:%S} Mitteleuropäische Normalzeit",
        "{t.day}. {german} {t.year}",
        "{t.day} {french} {t.year}",
        "{t.day} de {spanish} de {t.year}",
        "{t.year}年{t.month}月{t.day}日",
        "{t:%Y%m%d}",
        "{serial}",
        "{serial}.75",
        "{unix}",
        "{unix}000",
    ],
    "week": ["{t:%G-W%V}"],
    "month": ["{t:%Y-%m}", "{t:%m/%Y}", "{t:%m.%Y}", "{t:%Y%m}", "{t:%B %Y}", "{t:%b-%y}", "{german} {t.year}"],
    "quarter": ["{t.year}-Q{quarter}", "Q{quarter} {t.year}", "{quarter}Q{t:%y}"],
    "year": ["{t.year}"],
}


def written(spelling, moment, zone):
    return spelling.format(
        t=moment,
        zone=zone,
        capitals=f"{moment:%b}".upper(),
        weekday=GERMAN_DAYS.split()[moment.weekday()],
        german=GERMAN.split()[moment.month - 1],
        french=FRENCH.split()[moment.month - 1],
        spanish=SPANISH.split()[moment.month - 1],
        quarter=(moment.month + 2) // 3,
        serial=(moment - datetime(1899, 12, 30)).days,
        unix=int(moment.replace(tzinfo=UTC).timestamp()),
    )


def days(cells, *arguments):
    return read_dates(pd.Series(cells), *arguments).moments.dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize(("precision", "spelling"), [(unit, each) for unit in SPELLINGS for each in SPELLINGS[unit]])
def test_random_dates_are_read_back_in_each_spelling(precision, spelling):
    chance = random.Random(spelling)
    moments = [datetime(2017, 1, 1) + timedelta(seconds=chance.randrange(9 * 365 * 86_400)) for _ in range(40)]
    moments += [datetime(2024, 2, 29, 0, 0, 1), datetime(2024, 12, 31, 23, 59, 59)]
    cells = [written(spelling, moment, chance.choice(["+13:00", "-11:00", "+05:30"])) for moment in moments]
    found = read_dates(pd.Series(cells))
    assert found.precision == precision
    starts = pd.Series(moments).dt.to_period(precision[0].upper()).dt.start_time
    assert found.moments.dt.normalize().tolist() == starts.tolist()


def test_the_time_is_kept_as_written():
    cells = ["2025-03-01T00:30:00+11:00", "3/13/2025 12:05 AM", "3/13/2025 12:05 pm", "2025年3月1日 下午2:05"]
    assert read_dates(pd.Series(cells)).moments.dt.strftime("%H:%M").tolist() == ["00:30", "00:05", "12:05", "14:05"]


def test_typed_dates_count_in_their_own_zone():
    assert days(pd.to_datetime(["2025-03-01 00:30+11:00", None])) == ["2025-03-01", ""]


@pytest.mark.parametrize(
    "placeholder", ["9999-12-31", "0000-00-00 00:00:00", "0001-01-01", "1/1/1900", "1970-01-01T01:00:00", "0", "N/A"]
)
def test_any_number_of_placeholders_is_left_out(placeholder):
    found = read_dates(pd.Series(["2025-03-03", "", *[placeholder] * 5], [7, 7, 3, 4, 5, 6, 1]))
    assert found.moments.dropna().to_dict() == {7: pd.Timestamp("2025-03-03")}
    assert found.unusable.tolist() == [False, False, *[True] * 5]


@pytest.mark.parametrize("stray", ["2025-02-30", "1.2.3", "5", "2025", "March 2025", "Room 12", "3 March", "A12-2025"])
def test_a_few_unreadable_cells_are_left_out_and_many_are_refused(stray):
    good = [f"2025-03-{day}" for day in range(10, 30)]
    assert days([stray, *good]) == ["", *good]
    with pytest.raises(OwlError, match=f"such as “{stray}”"):
        days([stray] * 5 + good)


def test_the_order_is_told_by_the_cells_or_by_the_user():
    assert days(["01/02/2024", "13/02/2024"]) == ["2024-02-01", "2024-02-13"]
    assert days(["01/02/2024", "02/13/2024"]) == ["2024-01-02", "2024-02-13"]
    assert days(["01/02/2024", "2024-03-04"], "day-first") == ["2024-02-01", "2024-03-04"]
    assert days(["01/02/2024"], "month-first") == ["2024-01-02"]
    assert days(["01/01/2024", "01.02.2024"]) == ["2024-01-01", "2024-02-01"]


def test_one_mistyped_cell_does_not_overrule_the_user_but_a_whole_column_does():
    assert days(["01/02/2024"] * 20 + ["13/02/2024"], "month-first") == ["2024-01-02"] * 20 + [""]
    assert days(["01/02/2024", "13/02/2024"], "month-first") == ["2024-02-01", "2024-02-13"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/01/2024", "01/02/2024"], "two ways, as in “01/02/2024”"),
        (["13/01/2024", "01/15/2024", "03/04/2024"], "two ways, as in “03/04/2024”"),
        (["03/15/55"], "year of “03/15/55”"),
        (["Jan-03", "Jan-17", "Feb-24"], "year of “Jan-03”"),
        (["1", "2", "3"], "dates with a year"),
    ],
)
def test_a_real_doubt_is_asked_about(cells, cause):
    with pytest.raises(OwlError, match=cause):
        days(cells)


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d %H:%M", "%y.%m.%d", "%a %y-%m-%d"])
@pytest.mark.parametrize(
    "moments",
    [
        *(pd.date_range("2025-03-01", periods=count) for count in (1, 9, 31)),
        pd.date_range("2025-03-24", periods=3),
        pd.date_range("2024-12-31", periods=2),
        pd.date_range("2024-01-01", periods=24, freq="MS"),
    ],
)
@pytest.mark.parametrize("order", [None, "month-first"])
def test_a_short_year_that_comes_first_is_never_taken_for_the_day(spelling, moments, order):
    with pytest.raises(OwlError, match="the year first or the day first"):
        days(moments.strftime(spelling), order)


@pytest.mark.parametrize(
    ("start", "count", "step"), [("2025-03-13", 1, "D"), ("2025-03-24", 3, "D"), ("2024", 24, "SMS")]
)
def test_a_short_year_that_comes_last_is_read(start, count, step):
    moments = pd.date_range(start, periods=count, freq=step)
    assert days(moments.strftime("%d-%m-%y")) == moments.strftime("%Y-%m-%d").tolist()


def test_the_user_can_say_that_the_day_comes_before_a_short_year():
    assert days(["25-03-24", "25-03-25"], "day-first") == ["2024-03-25", "2025-03-25"]


def test_progress_counts_each_distinct_day_once():
    calls = []
    cells = pd.Series([f"{day} mars 2025 à 14:{minute}" for day in (3, 4, 5) for minute in range(10, 60)])
    read_dates(cells, progress=lambda *counts: calls.append(counts))
    assert calls == [(3, 3)]


EARLY_MARCH = [f"03/{day:02}/2025" for day in range(1, 13)] * 10


@pytest.mark.parametrize("stray", ["31/12/9999", "12/31/9999", "13/03/2025"])
def test_one_placeholder_or_typo_does_not_settle_the_order(stray):
    with pytest.raises(OwlError, match="two ways"):
        read_dates(pd.Series([*EARLY_MARCH, stray]))
    assert set(read_dates(pd.Series([*EARLY_MARCH, stray]), "month-first").moments.dropna().dt.month) == {3}


@pytest.mark.parametrize(("last", "order", "months"), [(12, None, 12), (12, "month-first", 1), (13, None, 1)])
def test_dotted_dates_have_the_day_first_unless_the_user_or_a_cell_says_otherwise(last, order, months):
    cells = pd.Series([f"03.{day:02}.2025" for day in range(1, last + 1)])
    assert read_dates(cells, order).moments.dt.month.nunique() == months


def test_days_after_a_month_are_not_taken_for_years():
    with pytest.raises(OwlError, match="in doubt"):
        read_dates(pd.Series([f"Mar-0{day}" for day in range(3, 10)]))


@pytest.mark.parametrize("cells", [["1970", "1971"], ["Jan 1970", "Feb 1970"]])
def test_a_period_that_starts_in_1970_is_no_placeholder(cells):
    assert read_dates(pd.Series(cells)).moments.notna().all()
