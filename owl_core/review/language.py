"""Noticing texts that the English encoders can't read."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from owl_core._text import has_letter

_SAMPLE, _CHARACTERS = 100, 300
_SURE = 0.5  # Product names and typos often look unlike English, but not much like any one other language.
_READABLE = ("en", "zxx")  # The second stands for no language at all.
_ENOUGH = 0.2  # Of the texts.


def needs_multilingual(encoder: str, texts: Sequence[str]) -> bool:
    """Tell whether an encoder reads only English, and a good part of the texts are in other languages."""
    if encoder not in ("fast", "accurate"):
        return False
    sample = [text[:_CHARACTERS].lower() for text in texts[:: max(1, len(texts) // _SAMPLE)] if has_letter(text)]
    foreign = sum(
        language not in _READABLE and chance > _SURE for language, chance in map(_identifier().classify, sample)
    )
    return foreign > _ENOUGH * len(sample)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
