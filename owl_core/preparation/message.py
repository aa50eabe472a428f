"""Find the message in a text.

Each step blanks what it ignores and keeps the text's length, so comparing the result with the text shows what went.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from owl_core.preparation.boilerplate import boilerplate, may_have_boilerplate
from owl_core.preparation.courtesies import only_hands_on
from owl_core.preparation.mail import headers, quote_marks, quotes, references, repeats_subject
from owl_core.preparation.markup import PICTURES, visible, with_emoji_spelled
from owl_core.preparation.splitting import blanked
from owl_core.utils.text import canonical, is_blank

_SIGN_OF_MAIL = re.compile(r"[<>&@\[:#\r\uff1a]|--|__|_x000D_|www\.")
_SAYS_SOMETHING = re.compile(rf"[\w{PICTURES}]")
_TOKEN = re.compile(r"\S+")
_DEEPEST_FORWARD = 3


@dataclass(frozen=True)
class Passage:
    """A run of a text that is either read or ignored."""

    text: str
    ignored: bool


def prepare(text: str) -> str:
    """Return what the message itself says, a line for each of its lines. Only a blank text gives a blank one."""
    text = with_emoji_spelled(_read(text)[1])
    return "\n".join(filter(None, map(canonical, text.split("\n")))) if "\n" in text else canonical(text)


def passages(text: str) -> tuple[Passage, ...]:
    """Cut the visible text into consecutive runs, those that `prepare` keeps and those that it ignores."""
    shown, kept = _read(text)
    starts: list[tuple[int, bool]] = []
    for position, (character, left) in enumerate(zip(shown, kept, strict=True)):
        if not character.isspace() and (not starts or starts[-1][1] != (character != left)):
            starts.append((position if starts else 0, character != left))
    ends = [*(start for start, _ in starts[1:]), len(shown)]
    runs = starts or [(0, False)]
    return tuple(Passage(shown[start:end], ignored) for (start, ignored), end in zip(runs, ends, strict=True) if shown)


def _read(text: str) -> tuple[str, str]:
    """Return the visible text, and the same with spaces for all that is ignored."""
    if not _SIGN_OF_MAIL.search(text) and not may_have_boilerplate(text):
        return text, text
    unescaped = text.replace("_x000D_", "\r")  # As Excel stores a carriage return.
    shown = visible(unescaped.replace("\r\n", "\n").replace("\r", "\n"))
    if is_blank(shown):
        return text, text
    return shown, next(filter(_SAYS_SOMETHING.search, _readings(shown, _DEEPEST_FORWARD)), shown)


def _readings(text: str, depth: int) -> Iterator[str]:
    """Yield what might be the message, from the least of the text to the most."""
    quoted = quotes(text)
    own = blanked(text, quoted)
    unreferenced = blanked(own, references(own))
    found = boilerplate(unreferenced)
    courteous = blanked(unreferenced, found.footers)
    message = blanked(courteous, found.courtesies)
    if quoted and depth:
        note = next(filter(_SAYS_SOMETHING.search, (message, courteous)), "")
        if not note or only_hands_on(note) or repeats_subject(note, text):
            yield from _readings(_first_quote(text, own), depth - 1)
    yield from (message, courteous, unreferenced, own)


def _first_quote(text: str, own: str) -> str:
    """Blank a text's own part, and the headers and marks that make the next message a quote."""
    quote = blanked(text, (token.span() for token in _TOKEN.finditer(own)))
    opening, done = [], 0
    for start, end in headers(quote):
        if quote[done:start].strip("> \n\t*_-") and not quote[start:end].lower().startswith(("date", "to", "cc")):
            break
        opening.append((start, end))
        done = end
    return blanked(quote, opening + quote_marks(quote))
