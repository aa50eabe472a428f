"""What may be shown to others of a text or of a table's cell."""

import re

from owl_core.preparation.masking import is_name_cell, mask, may_name_someone
from owl_core.preparation.message import Passage, passages

_GAP = "[…]"
_ONE_MASK = re.compile(r"\W?\[[a-z -]+\]\W?")
_WORD_OR_MASK = re.compile(r"\[[a-z -]+\]|\w+")
_LAST_CAPITALS = re.compile(r"(?<=[.?!])\s(?:[-–—] ?)?(?P<name>[A-ZÀ-Þ][\w'’-]{1,20}(?: [A-ZÀ-Þ][\w'’-]{1,20}){1,2})\Z")


def excerpt(text: str) -> str:
    """Return a text's message with masks, and without its greeting and signature. “[…]” marks a gap inside it."""
    parts = [_shown(each) for each in passages(text.strip())]
    kept = [at for at, part in enumerate(parts) if part != _GAP]
    if not kept:
        return ""
    message = " ".join(parts[kept[0] : kept[-1] + 1])
    return mask(unsigned(message.rstrip(",; ") if parts[-1] == _GAP else message))


def unsigned(message: str) -> str:
    """Remove a bare name after the last sentence. OWL reads such words, since it can't be sure what they are."""
    found = _LAST_CAPITALS.search(message)
    return message[: found.start()] if found and may_name_someone(found["name"]) else message


def masked_cell(cell: str, column: str) -> str:
    """Mask a cell. Its column's name is the context, since only that tells a date of birth from any other date."""
    if is_name_cell(cell, column):
        return "[name]"
    lead = f"{column.replace('_', ' ')}: "
    masked = mask(lead + cell)
    return masked.removeprefix(lead) if masked.startswith(lead) else mask(cell)


def masked_phrase(phrase: str, masked_text: str) -> str:
    """Mask a part of a text. Alone it may lack the context that tells a detail, so words that the text hides go too."""
    shown = set(_WORD_OR_MASK.findall(masked_text))
    return _WORD_OR_MASK.sub(lambda found: found[0] if found[0] in shown or "[" in found[0] else _GAP, mask(phrase))


def is_masked_alike(phrase: str, text: str) -> bool:
    """Tell whether a part of a text can be quoted alone, because its excerpt hides all that the text's does."""
    return excerpt(phrase) in " ".join(excerpt(text).split())


def _shown(passage: Passage) -> str:
    """Keep what OWL reads, and also an ignored link or address, whose mask holds its place in the sentence."""
    text = passage.text.strip()
    if not passage.ignored:
        return text
    masked = mask(text)
    return masked if masked != text and _ONE_MASK.fullmatch(masked) else _GAP
