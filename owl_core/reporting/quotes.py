"""Choosing the texts that a report quotes for each class."""

from collections.abc import Sequence

import numpy as np

from owl_core.preparation import passages
from owl_core.reporting.report import Line
from owl_core.reporting.shares import Census
from owl_core.utils.types import Floats

QUOTES = 3


def quotes(census: Census, texts: Sequence[str], vectors: Floats, lines: Sequence[Line]) -> list[tuple[str, ...]]:
    """Return each line's quotes, best first. The lines' rows are positions in the census, texts and vectors."""
    found = []
    for line in lines:
        rows = line.rows[: 0 if line.is_parent else 50]
        rows = rows[np.argsort(-vectors[rows] @ vectors[rows].sum(axis=0), kind="stable")]
        found.append(tuple(filter(None, dict.fromkeys(_quoted(texts[row].strip()) for row in rows)))[:12])
    return found


def _quoted(text: str) -> str:
    """Quote a mail without its headers, signatures and notices, which would crowd out what the writer said."""
    if "\n" not in text:
        return text
    return " ".join("[…]" if each.ignored else each.text.strip() for each in passages(text))
