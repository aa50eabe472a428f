"""A sheet's value → text. A number gets the zeros that its format shows, but is never rounded by it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from owl_core.tables.cells import Moment, Number

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_DECIMALS = re.compile(r"0\.(0+)")
_MASK = re.compile(r'(0|\\.|"[^"]*"|[-/() ])+')
_MASK_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|(.)')


def spelled(value: object, format: str) -> str:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, format)
        case datetime() if value.time() == time() and "h" not in format.lower():
            return Moment(value.date().isoformat())
        case date():
            return Moment(value.isoformat())
        case time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return _unescaped(str(value))


def _number(value: int | float, format: str) -> str:
    # Excel shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
    is_whole = isinstance(value, int) or (value.is_integer() and abs(value) < 2**53)
    digits = str(int(value)) if is_whole else f"{Decimal(f'{value:.15g}'):f}"
    if decimals := _DECIMALS.fullmatch(format):
        whole, _, fraction = digits.partition(".")
        return Number(f"{whole}.{fraction.ljust(len(decimals[1]), '0')}")
    if digits.isdigit() and _MASK.fullmatch(format) and (code := _masked(digits, format)).strip() != digits:
        return code
    return Number(digits)


def _masked(digits: str, mask: str) -> str:
    """Spell a code, such as 7 under `000`, or 123456 under `00000-0000`."""
    parts = _MASK_PART.findall(mask)
    places = sum(1 for zero, *_ in parts if zero)
    if places == 1 or len(digits) > places:  # One place and a unit, as in `0 "kg"`, is an amount.
        return digits
    remaining = iter(digits.zfill(places))
    return "".join(next(remaining) if zero else "".join(literal) for zero, *literal in parts)


def _unescaped(text: str) -> str:
    """XML can't hold control characters, so Excel writes `_x000D_`. Some writers do so for each half of an emoji."""
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
