"""Noticing texts that the English encoders can't read."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from owl_core._text import has_letter

_SAMPLE, _CHARACTERS = 100, 300
_UNLIKELY = 0.01  # For English. Product names and typos often look more like another language, but not by this much.
_ENOUGH = 0.2  # Of the texts.


def needs_multilingual(encoder: str, texts: Sequence[str]) -> bool:
    """Tell whether an encoder reads only English, and a good part of the texts are in other languages."""
    if encoder not in ("fast", "accurate"):
        return False
    sample = [text[:_CHARACTERS].lower() for text in texts[:: max(1, len(texts) // _SAMPLE)] if has_letter(text)]
    foreign = sum(dict(_identifier().rank(text))["en"] < _UNLIKELY for text in sample)
    return foreign > max(1, _ENOUGH * len(sample))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
