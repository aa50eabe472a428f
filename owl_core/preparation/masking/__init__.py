"""Replace personal details by masks that say what they hide.

Every pattern either has a bounded length or reads a run of characters once, so masking takes linear time.
"""

from owl_core.preparation.masking.details import Detail, plain
from owl_core.preparation.masking.names import is_name_cell, may_name_someone, names

__all__ = ["MASKS_NOTE", "is_name_cell", "mask", "may_name_someone"]

MASKS_NOTE = "Personal details are masked, as in [phone], but a name in running text can slip through."
# A mask can reveal a further detail, such as the name beside it. Real texts settle in two passes.
_MOST_PASSES = 6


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


def _details(text: str) -> list[Detail]:
    """Return the details of a text in order. Those that overlap become one, of the kind that was found first."""
    # Compiling the patterns takes time that a program which only classifies need not spend.
    from owl_core.preparation.masking.addresses import addresses
    from owl_core.preparation.masking.births import dates_of_birth
    from owl_core.preparation.masking.numbers import other_numbers, payment_numbers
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
