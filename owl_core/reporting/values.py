"""The values of a survey's columns: missing-value codes, the order of scales, and bands of numbers."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from owl_core.preparation.masking import masked_cell
from owl_core.tables.parsing import read_numbers
from owl_core.utils.text import folded, is_blank
from owl_core.utils.types import Flags, Floats

CODES = (*range(-9, 0), -66, -77, -88, -97, -98, -99, -997, -998, -999, -9999, 97, 98, 99, 997, 998, 999, 9999)
"""The numbers that survey programs write for "skipped", "refused" and "not asked"."""
_NULLS = ("NULL", "null", "NaN", "nan", "<NA>", "#NULL!", "#N/A")
"""What programs write for an empty cell. A respondent may type "NA" or "n/a", so those are answers."""
_MISSING = frozenset(["", *_NULLS, *(f"{code}{decimals}" for code in CODES for decimals in ("", ".0", ".00"))])
_LONGEST_SCALE = 5  # A scale around zero may run from −5, so a code within that reach may be one of its points.
_BANDS = 6  # About this many bands lie between the two quantiles below, which outliers hardly move.
_MOST_ROWS = (0.1, 0.9)
_SAMPLED = 20  # So many of a column's values tell whether it holds personal details.

_POINTS = {
    -2.5: "terrible awful never",
    -1: "poor bad disagree dissatisfied unsatisfied unhappy unlikely unimportant unhelpful difficult hard negative "
    "worse low rarely seldom detractor detractors",
    -0.5: "occasionally",
    0: "neutral neither fair average ok okay undecided same mixed medium normal moderate sometimes passive passives",
    1: "good agree satisfied happy likely important helpful useful easy positive better high often frequently "
    "promoter promoters",
    1.5: "usually",
    2.5: "excellent outstanding always urgent",
    3: "critical",
}
"""Where the words of the usual rating scales stand, from worst or least to best or most."""
_DEGREES = {
    -3: "not at all",
    -1: "not",
    -0.5: "not very|not so",
    0.25: "slightly|a little",
    0.5: "somewhat|fairly|moderately|tend to|about the",
    0.75: "quite|mostly",
    1: "",
    2: "very|strongly|much",
    2.25: "extremely|completely|totally",
}
"""The factor by which the words before such a word move it."""
_POINT_OF = {word: point for point, words in _POINTS.items() for word in words.split()}
_FACTOR_OF = {phrase: factor for factor, phrases in _DEGREES.items() for phrase in phrases.split("|")}
_CALENDARS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
)
_PLACE_OF = {name: at for names in _CALENDARS for at, each in enumerate(names.split()) for name in (each, each[:3])}

_AMOUNT = re.compile(
    r"(?:(?P<below>under|below|less than|fewer than|younger than|up to|[<≤]=?)"
    r"|(?P<above>over|above|more than|older than|[>≥]=?))?"
    r" ?[(\[]?[$€£¥]? ?(?P<number>-?\d+(?:[,. ]\d{3}\b)*)(?P<decimals>[.,]\d+)?(?P<rest>.*)"
)
_UNITS = {"k": 1000, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_UNIT = re.compile(rf"\d\+? ?({'|'.join(_UNITS)})s?\b")


def is_unanswered(texts: Sequence[str]) -> Flags:
    """Tell which texts are empty or a missing-value code. One that was joined from columns must be so in each."""
    return np.array([is_blank(text) or _MISSING.issuperset(map(str.strip, text.split("\n"))) for text in texts], bool)


def tidied(cells: pd.Series, most: int) -> pd.Series:
    """Return a column's values, with NaN for missing ones, and with bands in place of more than `most` numbers."""
    values = cells.astype("str").str.strip()
    codes, distinct = pd.factorize(values.mask(values.isin(["", *_NULLS])), use_na_sentinel=False)
    names = pd.Series(distinct, dtype="str")
    numbers = read_numbers(names)
    is_code = _are_codes(numbers)
    is_number = ~np.isnan(numbers) & ~is_code
    if len(np.unique(numbers[is_number])) > max(most, len(names) / 2) and not _are_details(
        names[is_number], cells.name
    ):
        names[is_number] = _bands(numbers[is_number], numbers[codes[is_number[codes]]])
    return pd.Series(names.mask(is_code).array[codes])


def ranks(names: Sequence[str]) -> Floats:
    """Return numbers by which to sort the points of a scale.

    The names that are off the scale, such as "Don't know", get infinity. If most are on no scale, they all do.
    """
    numbers = read_numbers(pd.Series(names, dtype="str"))
    keys = [folded(name) for name in names]
    amounts = np.where(np.isnan(numbers), [_amount(key) for key in keys], numbers)
    scales = [
        numbers,
        amounts,
        np.array([_point(key) for key in keys]),
        np.array([_PLACE_OF.get(key, np.nan) for key in keys]),
    ]
    best = min(scales, key=lambda scale: np.isnan(scale).sum())
    is_off = np.isnan(best)
    return np.where(is_off | (2 * is_off.sum() >= len(names)), np.inf, best)


def _are_details(values: pd.Series, column: object) -> bool:
    """Tell whether numbers are phone or account numbers, say, whose bands would give away most of their digits."""
    sample = values.head(_SAMPLED).tolist()
    return 2 * sum(masked_cell(value, str(column)) != value for value in sample) > len(sample)


def _are_codes(numbers: Floats) -> Flags:
    """Tell which of a column's numbers are missing-value codes, which lie far from its other numbers."""
    is_listed = np.isin(numbers, CODES)
    others = numbers[~is_listed & ~np.isnan(numbers)]
    if not len(others):
        return is_listed & (numbers < -_LONGEST_SCALE)
    low, high = others.min(), others.max()
    reach = max(high - low, _LONGEST_SCALE)
    return np.asarray(
        is_listed & ((numbers < (-_LONGEST_SCALE if low >= 0 else low - reach)) | (numbers > high + reach))
    )


def _bands(numbers: Floats, all_rows: Floats) -> list[str]:
    """Name the band of each number. Bands of one round width cover most of the rows, and two open ones the rest."""
    is_dominated = 2 * np.mean(all_rows == np.median(all_rows)) > 1  # One number, often zero, fills most of the rows.
    low, high = np.quantile(numbers if is_dominated else all_rows, _MOST_ROWS)
    is_whole = bool((numbers == numbers.round()).all())
    width = round_above(max((high - low) / _BANDS, is_whole))
    edges = np.round(width * np.arange(low // width + 1, max(high // width, low // width + 1) + 1), 10)

    def written(number: float) -> str:
        return f"{number + 0:,.12g}" if abs(number) >= 10_000 else np.format_float_positional(number + 0, 10, trim="-")

    def band(low: float, high: float) -> str:
        if not is_whole:
            return f"{written(low)} to under {written(high)}"
        return written(low) if high - low == 1 else f"{written(low)} to {written(high - 1)}"

    names = [f"under {written(edges[0])}", *map(band, edges, edges[1:]), f"{written(edges[-1])} or more"]
    return [names[at] for at in np.searchsorted(edges, numbers, side="right")]


def round_above(number: float) -> float:
    """Return the next number in the series 1, 2, 5, 10, 20, 50, which goes on in both directions."""
    power = 10.0 ** math.floor(math.log10(number))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)


def _amount(name: str) -> float:
    """Return where a band such as "18-24", "under £10k" or "6 to 12 months" starts, or NaN if it is none."""
    if not (found := _AMOUNT.fullmatch(name)):
        return math.nan
    number = float(re.sub(r"[,. ]", "", found["number"]) + (found["decimals"] or "").replace(",", "."))
    number *= _UNITS[unit[1]] if (unit := _UNIT.search(name)) else 1
    return math.nextafter(number, -math.inf if found["below"] else math.inf if found["above"] else number)


def _point(name: str) -> float:
    """Return where an answer such as "Very poor" or "Tend to agree" stands on its scale, or NaN if it is on none."""
    degree, _, word = name.rpartition(" ")
    if name.startswith("neither "):
        return 0
    return _FACTOR_OF.get(degree, math.nan) * _POINT_OF.get(word, math.nan)
