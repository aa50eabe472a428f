"""Find dates of birth. A date is one only if the words beside it say so."""

import re
from collections.abc import Iterator

from owl_core.preparation.masking.details import END, START, Detail, has_digit, matches

_CUE = rf"""(?: {START} (?: d[./]?o[./]?b | birth(?:[ _-]?(?:date|day))?(?!\]) | b-?day | born
    | geb(?:oren|urtsdatum|urtstag)? | geboortedatum | naissance
    | nee?(?:\(e\))?[ ]le | nacimiento | nacid[oa] | naci | nascimento | nasci
    | nascid[oa] | nascita | nat[oa][ ]il | fodd | urodzenia ) {END} | 生年月日 | 出生 | 生日 | 생년월일 )"""
_MONTH = r"""(?:jan|ene|gen|fe[bv]|mar|maa|apr|a[bv]r|ma[iyg]|mei|ju[nli]|giu|lug|aug|aou|ago|se[pt]|o[ckut]t
    |nov|d[ei][czs])[^\W\d]{0,7}+\.?"""
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:\d{4}|'?\d\d)"
_DATE = rf"""(?<!\d) (?: \d{{1,4}} (?:[ ]?[/.年月년월-][ ]?|[ ]) \d\d? (?:[ ]?[/.月월-][ ]?|[ ]) \d{{1,4}} [日일]?
    | {_DAY} (?:[ ]of|[ ]de)? [ /-]{{0,2}} {_MONTH} (?:,? (?:[ ]de)? [ /-]{{0,2}} {_YEAR})?
    | {START} {_MONTH} [ /-]{{1,2}} (?:the[ ])? (?:{_DAY} (?:[, /-]{{1,3}} {_YEAR})? | \d{{4}})
    | \d\d?/\d\d(?:\d\d)? | \d{{8}} | \d{{6}} ) (?!\d)"""
_ANY_CUE = re.compile(rf"(?ix){_CUE}")
_AFTER_CUE = re.compile(rf"(?ix) {_CUE} \.? [^\d.!?\[]{{0,24}}? (?P<detail>{_DATE})")
_BEFORE_CUE = re.compile(rf"(?ix) (?P<detail>{_DATE}) (?: [ ]?\( | [ ]is[ ]my[ ] ) (?:date[ ]of[ ])? {_CUE}")


def dates_of_birth(text: str) -> Iterator[Detail]:
    if has_digit(text) and _ANY_CUE.search(text):
        yield from matches(_AFTER_CUE, text, "date of birth")
        yield from matches(_BEFORE_CUE, text, "date of birth")
