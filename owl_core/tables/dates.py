"""Dates as exports write them, for reports and for New variable.

A cell is split into its day and its time, so that each distinct day is parsed only once. Time zones are ignored: a date
counts on the day that its cell says. dateutil parses English dates, and dateparser those of other languages. What one
cell can't tell, the order of day and month and the century, is decided for the whole column.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from dateutil import parser as dateutil

from owl_core.errors import Option, OwlError
from owl_core.utils.types import Dates, Floats, Progress

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

Unit = Literal["day", "week", "month", "quarter", "year"]
UNITS: tuple[Unit, ...] = get_args(Unit)

_ORDERS: tuple[Dates, ...] = get_args(Dates)
_TIME = re.compile(r"(?<!\d)([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?|(?<=\d{8})T(\d\d)(\d\d)(\d\d)?")
_HALF_DAY = re.compile(r"(?<![a-z])(?:(a)|p)\.? ?m(?![a-z])|(上午|午前|오전)|下午|午後|오후", re.IGNORECASE)
_YEAR_AFTER_TIME = re.compile(r" (19|20)\d\d$")
_THREE_NUMBERS = re.compile(
    r"(?:[^\W\d]+\.?,? )?"  # A weekday.
    r"(\d{1,4})([-/. ]) ?(\d\d?)\2 ?(\d{1,4})"
    r"(?:,? \d\d?(?:\.\d\d){0,2})?\D{0,12}"  # A time with no colon, as in “14.05” or “2 PM”, or a short word.
)
_YEAR_AND_MONTH = re.compile(r"(19|20)\d\d[-/.]\d\d?|\d\d?[-/.](19|20)\d\d")
_MONTH_AND_SHORT_YEAR = re.compile(r"([^\W\d]{3,})\.?(?:[-/]| ?['’])(\d\d)")
_QUARTER = re.compile(r"(?P<before>\d{4})?[-/ ]?(?:Q(?P<q>[1-4])|(?P<n>[1-4])Q)[-/ ']*(?P<after>\d{4}|\d\d)?", re.I)
_WEEK = re.compile(r"\d{4}-?W\d\d(-\d)?")
_WORD = re.compile(r"[^\W\d]{3}|[^\W\dA-Za-z]")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_LANGUAGES = "de fr es it pt nl sv da nb fi pl cs sk hu ro el tr ru uk ar he hi id vi zh ja ko"
_LONGEST_DAY = 60  # In characters. A longer cell is a sentence.

_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_FIRST_USUAL_YEAR, _USUAL_YEARS_AHEAD, _MOST_YEARS_AHEAD = 1969, 10, 50
_LAST_PLACEHOLDER_YEAR = 1904  # Databases and spreadsheets count from the years 1, 1753, 1899, 1900 or 1904.
_STRAY_SHARE, _FEW_STRAYS, _SAMPLE = 0.1, 2, 20


@dataclass(frozen=True)
class DateColumn:
    """The dates of one column. `moments` and `unusable` have the column's index."""

    moments: "pd.Series[pd.Timestamp]"
    """NaT where a cell is empty or unusable."""
    unusable: "pd.Series[bool]"
    """The cells that hold a placeholder, or something that can't be read."""
    precision: Unit
    """How much the cells tell. “March 2025” tells only the month, and its moment is the month's first day."""


@dataclass(frozen=True)
class DateFormat:
    """One way to read a column. Called with cells, it gives the days since 1970, or NaN. A bare number is no date."""

    order: Dates | None
    """With None, only the cells that mean the same in both orders are read."""
    last_year: int
    """Years of two digits fall in the hundred years that end with this one."""

    def __call__(self, cells: "pd.Series[Any]") -> Floats:
        moments = _moments(_parse(cells), self).to_numpy()
        return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"))

    def doubtful_year(self, cells: "pd.Series[Any]") -> tuple[str, int] | None:
        """Return the first cell whose two digits could well mean something else, and the year that it is read as."""
        parsed = _parse(cells)
        moments = _moments(parsed, self)
        return _may_be_year_first(parsed, moments) or _doubtful_year(parsed, moments)


def date_formats(cells: "pd.Series[Any]") -> list[DateFormat]:
    """Return the formats in which the cells may be written, or none if the first and the last cell are no dates."""
    if _parse(cells.iloc[[0, -1]])["precision"].isna().all():
        return []
    parsed = _parse(cells)
    if _is_dotted(parsed):
        return [DateFormat("day-first", _last_year(parsed))]
    orders = [None] if parsed["month-first"].equals(parsed["day-first"]) else _ORDERS
    return [DateFormat(order, _last_year(parsed)) for order in orders]


def read_dates(
    cells: "pd.Series[Any]", dates: Dates | None = None, *, numbers: bool = True, progress: Progress | None = None
) -> DateColumn:
    """Read a column of dates. `dates` gives the order of day and month, for a column that can be read both ways.

    With `numbers`, a cell may also be a year, 20250103, Excel's count of days or Unix time. Placeholders and a few
    unreadable cells are marked as unusable. More such cells, or a doubt about the order or the year, raise `OwlError`.
    """
    column = f"The column “{cells.name}”"
    if dates not in (None, *_ORDERS):
        raise OwlError(f"`dates` must be “month-first” or “day-first”, not “{dates}”.")
    text = cells.astype(str).fillna("").str.normalize("NFKC").str.strip()
    has_digits = text.str.contains("[1-9]")  # “N/A” and 0000-00-00 are placeholders, however many there are.
    candidates = text[has_digits].drop_duplicates()
    sample = candidates.iloc[:: max(len(candidates) // _SAMPLE, 1)]
    if len(sample) and _parse(sample, numbers)["precision"].isna().all():  # Refuse a wrong column without parsing it.
        raise _unreadable(column, sample)

    parsed = _parse(text, numbers, progress)
    moments = _moments(parsed, DateFormat(_order(column, parsed, dates), _last_year(parsed)))
    is_placeholder = _is_placeholder(moments, parsed)
    ranks = parsed["precision"].mask(is_placeholder)
    rank = int(ranks.mode().min()) if ranks.notna().any() else 0
    moments = moments.mask(is_placeholder | (ranks > rank))  # A bare year among days belongs to none of them.
    strays = text[has_digits & moments.isna() & ~is_placeholder]
    if len(strays) > max(_FEW_STRAYS, _STRAY_SHARE * has_digits.sum()):
        raise _unreadable(column, strays)
    if dates != "day-first" and (doubt := _may_be_year_first(parsed, moments)):
        raise OwlError(
            f"{column} may have the year first or the day first, as in “{doubt[0]}”. If the year comes first, write it "
            "with four digits. Otherwise set ",
            Option.DAY_FIRST,
            ".",
        )
    if doubt := _doubtful_year(parsed, moments):
        raise OwlError(f"{column} leaves the year of “{doubt[0]}” in doubt. Write its years with four digits.")
    return DateColumn(moments, moments.isna() & (text != ""), UNITS[rank])


def _unreadable(column: str, strays: "pd.Series[str]") -> OwlError:
    return OwlError(
        f"{column} has cells that can't be read as dates with a year, such as “{strays.iloc[0][:_LONGEST_DAY]}”. "
        "Choose another column, or write the dates as in 2024-01-31."
    )


def _order(column: str, parsed: pd.DataFrame, given: Dates | None) -> Dates | None:
    """Follow the user, unless many cells rule that order out. Otherwise follow the cells that fit only one order."""
    month_first, day_first = parsed["month-first"], parsed["day-first"]
    if month_first.equals(day_first):
        return None
    if not given and _is_dotted(parsed):
        return "day-first"
    is_read = (month_first.notna() | day_first.notna()) & ~_is_placeholder(month_first.fillna(day_first), parsed)
    misfits = {order: int((is_read & parsed[order].isna()).sum()) for order in _ORDERS}
    if given and misfits[given] <= _STRAY_SHARE * is_read.sum():
        return given
    best, other = sorted(_ORDERS, key=misfits.__getitem__)
    # A few cells may be typos, so they don't decide against an order that puts the other dates closer together.
    either = parsed[is_read & month_first.notna() & day_first.notna()]
    spans = {order: either[order].max() - either[order].min() for order in _ORDERS}
    may_be_typos = misfits[other] <= min(_FEW_STRAYS, _STRAY_SHARE * is_read.sum()) and 2 * spans[other] < spans[best]
    if misfits[best] < _STRAY_SHARE * misfits[other] and not may_be_typos:
        return best
    doubtful = parsed["cell"][month_first.notna() & day_first.notna() & (month_first != day_first)]
    if given or doubtful.empty:
        return given or best
    raise OwlError(
        f"{column} can be read two ways, as in “{doubtful.iloc[0]}”. Set ", Option.DAY_FIRST, ", or to month first."
    )


def _is_dotted(parsed: pd.DataFrame) -> bool:
    """Tell whether the dates look like 03.01.2025 and all fit day first, which is the usual order with dots."""
    differing = parsed[parsed["month-first"].notna() & (parsed["month-first"] != parsed["day-first"])]
    has_dots = differing["cell"].astype(str).str.contains(r"^\D*\d\d?\. ?\d\d?\.")
    return bool(len(differing) and has_dots.all() and differing["day-first"].notna().all())


def _moments(parsed: pd.DataFrame, format: DateFormat) -> "pd.Series[pd.Timestamp]":
    month_first = parsed["month-first"]
    moments = parsed[format.order] if format.order else month_first.where(month_first == parsed["day-first"])
    is_last_century = parsed["has_short_year"] & (moments.dt.year > format.last_year)
    return moments.mask(is_last_century, moments.where(is_last_century) - pd.DateOffset(years=100))


def _last_year(parsed: pd.DataFrame) -> int:
    """Keep years of two digits closest together: 30 to 99 are births in the past, and 25 to 55 are debts due."""
    short, now = parsed[parsed["has_short_year"]], date.today().year
    years = short["month-first"].fillna(short["day-first"]).dt.year.dropna().unique()

    def spread(last: int) -> tuple[float, int]:
        return np.ptp((last - years) % 100) if len(years) else 0, abs(last - now - _USUAL_YEARS_AHEAD)

    return min(range(now, now + _MOST_YEARS_AHEAD), key=spread)


def _doubtful_year(parsed: pd.DataFrame, moments: "pd.Series[pd.Timestamp]") -> tuple[str, int] | None:
    years = moments.dt.year.where(parsed["has_short_year"])
    span = years.max() - years.min()
    # In a long span, a future date may be an early birth.
    latest = date.today().year + (0 if span > _MOST_YEARS_AHEAD else _USUAL_YEARS_AHEAD)
    # The number in “Jan-03” may be a day if the years span long, or outnumber the months.
    is_month = years.notna() & (parsed["precision"] == UNITS.index("month"))
    outnumber = years[is_month].nunique() > max(moments[is_month].dt.month.nunique(), _FEW_STRAYS)
    may_be_day = is_month & (span > _USUAL_YEARS_AHEAD or outnumber)
    doubtful = np.flatnonzero((years < _FIRST_USUAL_YEAR) | (years > latest) | may_be_day)
    return (parsed["cell"].iloc[doubtful[0]], int(years.iloc[doubtful[0]])) if len(doubtful) else None


def _may_be_year_first(parsed: pd.DataFrame, moments: "pd.Series[pd.Timestamp]") -> tuple[str, int] | None:
    """Doubt “25-03-01” if the column's first numbers make the likelier years: fewer ones, or nearer to today."""
    is_short = parsed["has_short_year"] & moments.notna()
    cells, years = parsed["cell"][is_short].astype(str), moments[is_short].dt.year
    if cells.empty or not (years % 100).between(1, 31).all():
        return None
    first_years = 2000 + cells.str.extract(r"^\D*(\d\d?)[-/. ]+\d\d?[-/. ]", expand=False).astype(float)
    if not first_years.min() > 2012:  # A column with numbers up to 12 in that place has its days or months there.
        return None
    now = date.today().year
    is_nearer = (first_years - now).abs().max() < (years - now).abs().max()
    return (cells.iloc[0], int(years.iloc[0])) if is_nearer or first_years.nunique() < years.nunique() else None


def _is_placeholder(moments: "pd.Series[pd.Timestamp]", parsed: pd.DataFrame) -> "pd.Series[bool]":
    """Find the dates that stand for “never” or “unknown”, such as 9999-12-31, or Unix time 0 in any time zone."""
    is_usual = moments.dt.year.between(_LAST_PLACEHOLDER_YEAR + 1, date.today().year + _MOST_YEARS_AHEAD)
    is_epoch = moments.between("1969-12-31", "1970-01-02", inclusive="left") & (parsed["precision"] == 0)
    return (moments.notna() & ~is_usual) | is_epoch


class _Day(NamedTuple):
    """What a cell says without its time. A year of two digits is put between 2000 and 2099."""

    month_first: date | None = None
    day_first: date | None = None
    precision: Unit = "day"
    has_short_year: bool = False

    @classmethod
    def of(cls, day: date, precision: Unit = "day", has_short_year: bool = False) -> "_Day":
        day = date(2000 + day.year % 100 if has_short_year else day.year, day.month, day.day)
        return cls(day, day, precision, has_short_year)


def _parse(cells: "pd.Series[Any]", numbers: bool = False, progress: Progress | None = None) -> pd.DataFrame:
    """Return each cell's moment in either order, and its precision as a position in `UNITS`, which is NaN if unread."""
    cell_codes, distinct = pd.factorize(cells.astype(str).fillna(""))
    parts = pd.DataFrame(map(_split, distinct.tolist()), columns=["day", "seconds"])
    day_codes, texts = pd.factorize(parts["day"])
    days: list[_Day] = []
    for text in texts.tolist():
        days.append(_numbered_day(text) if numbers and _is_number(text) else _written_day(text))
        if progress and (len(days) % 100 == 0 or len(days) == len(texts)):
            progress(len(days), len(texts))
    rows, times = day_codes[cell_codes], parts["seconds"].to_numpy(int)[cell_codes].astype("timedelta64[s]")
    ranks = [UNITS.index(day.precision) if day.month_first or day.day_first else np.nan for day in days]
    columns = {
        "cell": cells.to_numpy(),
        "month-first": np.array([day.month_first for day in days], "datetime64[D]")[rows] + times,
        "day-first": np.array([day.day_first for day in days], "datetime64[D]")[rows] + times,
        "precision": np.array(ranks, float)[rows],
        "has_short_year": np.array([day.has_short_year for day in days], bool)[rows],
    }
    return pd.DataFrame(columns, cells.index)


def _split(cell: str) -> tuple[str, int]:
    """Return a cell's day as text, and its time in seconds. What follows the time is a zone, unless it is the year."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if not (time := _TIME.search(cell)):
        return cell, 0
    hour, minute, second = (int(time[group] or time[group + 3] or 0) for group in (1, 2, 3))
    day, rest = cell[: time.start()], cell[time.end() :]
    if half := _HALF_DAY.search(cell):
        hour = hour % 12 + (0 if half.lastindex else 12)
        day, rest = _HALF_DAY.sub("", day), _HALF_DAY.sub("", rest)
    if time[4]:  # ISO 8601's basic format, as in 20250103T140500Z.
        day = f"{day[:4]}-{day[4:6]}-{day[6:]}"
    elif not day:
        day = rest
    elif year := _YEAR_AFTER_TIME.search(rest):
        day = day.rstrip() + year[0]
    # 24:00 stays on the day that the cell says.
    return day.removesuffix("T").strip(" ,:-+@·"), min(3600 * hour + 60 * minute + second, 86_399)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) and not re.fullmatch(r"\d\d?\.\d{4}|\d{4}\.\d\d", text)


def _numbered_day(text: str) -> _Day:
    """The count of digits tells what a number is."""
    digits = text.partition(".")[0]
    with suppress(ValueError):
        match len(digits):
            case 4 if "1900" <= digits < "2100" or digits == "9999":
                return _Day.of(date(int(digits), 1, 1), "year")
            case 5 if "25569" <= digits < "73051":  # From 1970 to 2099.
                return _Day.of(_EXCEL_EPOCH + timedelta(int(digits)))
            case 6 if "1900" <= digits < "2100":
                return _Day.of(date(int(digits[:4]), int(digits[4:]), 1), "month")
            case 8 | 12 | 14 if "1900" <= digits < "2100" or digits.startswith("9999"):
                return _Day.of(date.fromisoformat(digits[:8]))
            case 10 | 13 | 16 | 19:  # Seconds, or thousandths, millionths or billionths of one.
                return _Day.of(_UNIX_EPOCH + timedelta(seconds=int(digits[:10])))
    return _Day()


@lru_cache(maxsize=50_000)  # New variable reads a column several times.
def _written_day(text: str) -> _Day:
    if len(text) > _LONGEST_DAY or not re.search(r"\d", text):
        return _Day()
    with suppress(ValueError, OverflowError):
        if found := _THREE_NUMBERS.fullmatch(text):
            return _from_three_numbers(*found.group(1, 3, 4))
        if (found := _QUARTER.fullmatch(text)) and (year := found["before"] or found["after"]):
            quarter = int(found["q"] or found["n"])
            return _Day.of(
                date(int(year if len(year) == 4 else f"20{year}"), 3 * quarter - 2, 1), "quarter", len(year) == 2
            )
        if found := _WEEK.fullmatch(text):
            return _Day.of(date.fromisoformat(text), "day" if found[1] else "week")
        if found := _MONTH_AND_SHORT_YEAR.fullmatch(text):
            return _written_day(f"{found[1]} 20{found[2]}")._replace(has_short_year=True)
        if _YEAR_AND_MONTH.fullmatch(text):
            return _in_english(text.replace(".", "/"))
        # Without a word and a year, the libraries would take “5”, “1.2.3” or “Room 12” for a date.
        if _WORD.search(text) and re.search(r"(19|20)\d\d|\d\D+\d\d", text):
            with suppress(ValueError):
                return _in_english(text)
            return _in_another_language(text)
    return _Day()


def _from_three_numbers(first: str, second: str, third: str) -> _Day:
    """Read both orders strictly. dateutil would take 13/02/2024 for February beside 01/02/2024 for January."""
    if len(first) == 4:
        return _Day.of(date(int(first), int(second), int(third)))
    if len(third) not in (2, 4):
        return _Day()

    def valid(month: str, day: str) -> date | None:
        with suppress(ValueError):
            return date(int(third if len(third) == 4 else f"20{third}"), int(month), int(day))
        return None

    return _Day(valid(first, second), valid(second, first), "day", len(third) == 2)


def _in_english(text: str) -> _Day:
    """The parts that differ between two defaults are those that the text lacks."""
    one, other = (dateutil.parse(text, default=datetime(2000 + 4 * n, n, n), ignoretz=True) for n in (1, 3))
    if (one.year, one.month) != (other.year, other.month):
        return _Day()
    return _Day.of(one, "day" if one.day == other.day else "month", str(one.year) not in text)


def _in_another_language(text: str) -> _Day:
    found = _dateparser().get_date_data(text)
    if not (day := found.date_obj):
        return _Day()
    return _Day.of(day, "day" if found.period == "day" else "month", str(day.year) not in text)


@cache
def _dateparser() -> "DateDataParser":
    from dateparser.date import DateDataParser  # Here, since it takes a second to load.

    return DateDataParser(
        _LANGUAGES.split(),
        settings={"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"], "PREFER_DAY_OF_MONTH": "first"},
    )
