"""Replace personal details by masks that say what they hide, in a text, in an excerpt of it, or in a table's cell.

Every pattern either has a bounded length or reads a run of characters once, so masking takes linear time.
"""

import re

from owl_core.preparation.masking.details import Detail, plain
from owl_core.preparation.masking.names import is_name_cell, may_name_someone, names
from owl_core.preparation.message import Passage, passages

MASKS_NOTE = "Personal details are masked, as in [phone], but a name in running text can slip through."
# A mask can reveal a further detail, such as the name beside it. Real texts settle in two passes.
_MOST_PASSES = 6

_GAP = "[…]"
_ONE_MASK = re.compile(r"\W?\[[a-z -]+\]\W?")
_WORD_OR_MASK = re.compile(r"\[[a-z -]+\]|\w+")
_LAST_CAPITALS = re.compile(r"(?<=[.?!])\s(?:[-–—] ?)?(?P<name>[A-ZÀ-Þ][\w'’-]{1,20}(?: [A-ZÀ-Þ][\w'’-]{1,20}){1,2})\Z")


def mask(text: str) -> str:
    """Return the text with each personal detail replaced by a mask, such as `[phone]`, and all else as it came.

    The masks are `[email]`, `[phone]`, `[card]`, `[account]`, `[address]`, `[date of birth]`, `[handle]`, `[link]`,
    `[password]`, `[reference]` and `[name]`. A name in running text is not found; see `may_name_someone`.
    """
    for _ in range(_MOST_PASSES):
        details = _details(plain(text))
        if not details:
            break
        ends = [0, *(detail.end for detail in details)]
        pieces = [f"{text[end : detail.start]}[{detail.kind}]" for end, detail in zip(ends, details, strict=False)]
        text = "".join(pieces) + text[ends[-1] :]
    return text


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


def _details(text: str) -> list[Detail]:
    """Return the details of a text in order. Those that overlap become one, of the kind that was found first."""
    # Compiling the patterns takes time that a program which only classifies need not spend.
    from owl_core.preparation.masking.addresses import addresses
    from owl_core.preparation.masking.numbers import dates_of_birth, other_numbers, payment_numbers
    from owl_core.preparation.masking.online import online_details

    finders = (online_details, payment_numbers, dates_of_birth, addresses, other_numbers, names)
    found = [detail for find in finders for detail in find(text)]
    joined: list[tuple[int, int, int]] = []
    for start, end, rank in sorted((detail.start, detail.end, rank) for rank, detail in enumerate(found)):
        if joined and start < joined[-1][1]:
            start, earlier_end, earlier_rank = joined.pop()
            end, rank = max(end, earlier_end), min(rank, earlier_rank)
        joined.append((start, end, rank))
    return [Detail(start, end, found[rank].kind) for start, end, rank in joined]
