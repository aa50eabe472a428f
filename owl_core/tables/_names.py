"""What people call their columns, and how to keep such names apart."""

import re
from collections.abc import Iterable

# Each list goes from the surest name to the least sure.
HEADING_NAMES = ("summary", "subject", "title")
TEXT_NAMES = (
    *("text", "example", "utterance", "sentence", "message", "body", "content", "query", "question"),
    *("comment", "review", "feedback", "description", "document", "tweet", *HEADING_NAMES),
)
LABEL_NAMES = ("label", "class", "category", "intent", "topic", "tag", "target", "type", "group")

_SINGULARS = {f"{name}s": name for name in (*TEXT_NAMES, *LABEL_NAMES)} | {
    "categories": "category",
    "classes": "class",
    "queries": "query",
}


def words(name: str) -> list[str]:
    """Split a column's name into singular words in lower case: `Ticket_Texts` → `ticket`, `text`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return [_SINGULARS.get(word, word) for word in re.findall(r"[^\W_]+", spaced)]


def is_familiar(name: str) -> bool:
    """Tell whether a cell is a usual name for a column, and so unlikely to be data."""
    return " ".join(words(name)) in {"id", *TEXT_NAMES, *LABEL_NAMES}


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Number each name that is reserved or repeated, as in `text (2)`. The others stay as they are."""
    names, used = list(names), set(reserved)
    wanted = set(names)
    result = []
    for name in names:
        candidate, number = name, 1
        while candidate in used or (number > 1 and candidate in wanted):
            number += 1
            candidate = f"{name} ({number})"
        used.add(candidate)
        result.append(candidate)
    return result


def listed(names: Iterable[str], most: int = 20) -> str:
    """Quote names for a message."""
    quoted = [f"“{name if len(name) <= 40 else name[:39] + '…'}”" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")
