"""Noticing texts that the English encoders can't read."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from owl_core.encoders import Encoder, load_encoder
from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.text import digests, has_letter

ENGLISH_ONLY = ("fast", "accurate")

_SAMPLE, _CHARACTERS = 200, 300
_SURE = 0.5  # Product names and typos often look unlike English, but not much like any one other language.
_SURE_TOGETHER = 0.95
_LIKELY, _OVER_ENGLISH = 0.2, 15  # Close relatives, such as Spanish and Galician, split a short text's probability.
_READABLE = ("en", "pcm", "zxx")  # Terse English passes for Nigerian Pidgin. The last stands for no language at all.
_ENOUGH = 0.2  # The share of foreign texts above which the multilingual encoder is needed.

_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]{3}")
_LATIN_LETTER = re.compile("[a-z\u00c0-\u02af\u1e00-\u1eff]")
_ONLY_ENGLISH = re.compile(
    r"\b(the|and|you|your|with|this|that|these|there|they|their|what|when|where|which|who|why|how|have|were|been|"
    r"does|doesn|didn|isn|can|cannot|could|would|should|not|from|about|into|it|its|our|any|please|thanks?|need|get|"
    r"got|keeps?|unable|new|my \w+ is|is my|of an?|to (be|my)|i (am|was|want)|[a-z]{3,}(ght|ously|fully|ked|hed))\b"
)


def needs_multilingual(encoder: str, texts: Sequence[str]) -> bool:
    """Tell whether an encoder reads only English, and a good part of the texts are in other languages.

    It goes by a sample of the prepared texts, which depends neither on their order nor on repeats.
    """
    if encoder not in ENGLISH_ONLY:
        return False
    _, rows = np.unique(digests(texts), return_index=True)
    sample = list(filter(has_letter, (excerpt(prepare(texts[row])) for row in rows[:_SAMPLE].tolist())))
    suspects, enough = list(filter(may_be_foreign, sample)), _ENOUGH * len(sample)
    return len(suspects) > enough and _count_foreign(suspects) > enough  # Loading the identifier takes a second.


def encoder_for_language(preset: str) -> Encoder:
    """Load the preset that was chosen for the texts' language. If that fails, the error says why it was needed."""
    try:
        return load_encoder(preset)
    except OwlError as error:
        raise OwlError(
            f"These examples aren't English, so they need the {preset} encoder. {error} "
            "To do without it, choose the encoder “fast”."
        ) from error


def excerpt(prepared: str) -> str:
    """Return the start of a text, normalised and in lower case, as `is_foreign` and `may_be_foreign` expect it."""
    return unicodedata.normalize("NFKC", prepared[:_CHARACTERS].replace("\n", " ")).lower()


def is_foreign(text: str, odds: float = _OVER_ENGLISH) -> bool:
    """Tell whether one text is in another language than English. Lower `odds` over English need less evidence."""
    chances = dict(_identifier().rank(text))
    likeliest, english = max(chances.values()), sum(chances.get(language, 0) for language in _READABLE)
    is_clear = likeliest > max(_LIKELY, odds * english) or likeliest > max(_SURE, english)
    return bool(is_clear or _in_another_script(_WORD.findall(text)))


def may_be_foreign(text: str) -> bool:
    """Tell quickly, without the language identifier, whether a text could be in another language than English.

    One word in Latin letters is as likely a name or a code as a word of any language.
    """
    words = _WORD.findall(text)
    if _in_another_script(words):
        return True
    return len(words) > 1 and not ("".join(words).isascii() and _ONLY_ENGLISH.search(text))


def is_title(text: str) -> bool:
    """Tell whether a text is capitalised like the name of a product or a job, whose words may be of any language."""
    return text.isascii() and not text.isupper() and not _LOWER_CASE_WORD.search(text, endpos=_CHARACTERS)


def _count_foreign(texts: Sequence[str]) -> int:
    """Count the texts that are not in English.

    A short text's language is uncertain. So the texts that seem to share a language are joined, and count only if the
    identifier is sure about the joined text.
    """
    by_language: dict[str, list[str]] = defaultdict(list)
    count = 0
    for text in texts:
        language, chance = _identifier().classify(text)
        if language in _READABLE:
            continue
        if _in_another_script(_WORD.findall(text)):
            count += 1
        elif chance > _SURE:
            by_language[language].append(text)
    for language, alike in by_language.items():
        together, chance = _identifier().classify(" ".join(alike))
        count += len(alike) * (together == language and chance > _SURE_TOGETHER)
    return count


def _in_another_script(words: Sequence[str]) -> bool:
    letters = "".join(words)
    return 2 * len(_LATIN_LETTER.findall(letters)) < len(letters)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
