"""A personal detail's place in a text, and the pieces that the patterns share."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from owl_core.preparation.vocabulary import Vocabulary

# The patterns read the `plain` text. In Chinese or Thai, a detail touches the words around it, so
# `\b` would not do.
START, END = r"(?<![a-zA-Z0-9])", r"(?![a-zA-Z0-9])"
CAPITAL = "(?-i:[A-Z])"
ANY_WORD = r"[a-zA-Z][a-zA-Z'-]{0,30}+"
PROPER = rf"(?={CAPITAL}){ANY_WORD}"
# The words of ordinary sentences, which are no part of a name or an address.
COMMON = Vocabulary.of("grammar", "speech", "greetings", "sign_offs").singles

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LOOKALIKES = {"’": "'", "ß": "s", "−": "-", "ー": "-"}


class Detail(NamedTuple):
    start: int
    end: int
    kind: str


def matches(pattern: re.Pattern[str], text: str, kind: str) -> Iterator[Detail]:
    """Yield each match as a detail. If the pattern has a group named `detail`, the rest is context that stays."""
    for match in pattern.finditer(text):
        yield Detail(*match.span(pattern.groupindex.get("detail", 0)), kind)


def has_digit(text: str) -> bool:
    return any(digit in text for digit in "0123456789")


def plain(text: str) -> str:
    """Return a text of the same length with no accents, and with ASCII digits, dashes and spaces."""
    return _NOT_ASCII.sub(lambda match: _plain_character(match[0]), text)


@cache
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category in ("Zs", "Cf"):
        return " "
    if category == "Pd":
        return "-"
    base = _LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character)[0]
    if base.isascii():
        return base
    # Greek, Cyrillic and letters such as "ł" become a letter that no cue word has, as do separate accents.
    return {"Lu": "Q", "Ll": "q", "Mn": "q"}.get(category, character)
