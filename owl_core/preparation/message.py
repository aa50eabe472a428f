"""Find the message in a text.

Losing what a person said is far worse than reading a signature, so every rule reads a passage that it is unsure of.
Each step replaces what it ignores with spaces. Comparing the result with the text then shows what was ignored.
"""

import re
from dataclasses import dataclass

from owl_core.preparation.boilerplate import boilerplate, may_have_boilerplate
from owl_core.preparation.markup import PICTURES, form_spans, references, visible, with_emoji_spelled
from owl_core.preparation.quotes import first_quote, only_hands_on
from owl_core.preparation.splitting import blanked
from owl_core.utils.text import canonical, is_blank

_SIGN_OF_MAIL = re.compile(r"[<>&@\[:#\r\uff1a]|--|__|_x000D_|www\.")
_HAS_CONTENT = re.compile(rf"[\w{PICTURES}]")
# Each level of quoting takes one pass over the text. Mails nested deeper than this are read with their headers.
_DEEPEST_QUOTE = 6


@dataclass(frozen=True)
class Passage:
    """A run of a text that is either read or ignored."""

    text: str
    ignored: bool


def prepare(text: str) -> str:
    """Return the message in a text, with its line breaks. The result is blank only if the text is."""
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
    """Return the visible text, and a copy with spaces in place of all that is ignored."""
    if not _SIGN_OF_MAIL.search(text) and not may_have_boilerplate(text):
        return text, text
    unescaped = text.replace("_x000D_", "\r")  # This is how Excel stores a carriage return.
    shown = visible(unescaped.replace("\r\n", "\n").replace("\r", "\n"))
    if is_blank(shown):
        return text, text
    message = _message(blanked(shown, form_spans(shown)), _DEEPEST_QUOTE)
    return shown, message if _HAS_CONTENT.search(message) else shown


def _message(text: str, depth: int) -> str:
    """Keep the writer's own words, and also the earlier mail if the writer hands it on instead of answering it."""
    quote = first_quote(text) if depth else None
    if quote is None:
        return _own_words(text)
    note = _own_words(blanked(text, quote.spans))
    if quote.is_history(text, note):
        return note
    earlier = _message(quote.body(text), depth - 1)
    if only_hands_on(note):
        return earlier
    return "".join(quoted if own == " " else own for own, quoted in zip(note, earlier, strict=True))


def _own_words(mail: str) -> str:
    """Blank the references, footers and courtesies of one mail. Courtesies stay if the mail says nothing else."""
    mail = blanked(mail, references(mail))
    found = boilerplate(mail)
    courteous = blanked(mail, found.footers)
    message = blanked(courteous, found.courtesies)
    return message if _HAS_CONTENT.search(message) else courteous
