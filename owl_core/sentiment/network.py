"""The pretrained sentiment model, and the linear head that reads an opinion from its vector for a clause."""

import re
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from owl_core.encoders import transformer
from owl_core.encoders.language import excerpt, is_foreign, may_be_foreign
from owl_core.encoders.presets import SENTIMENT
from owl_core.utils.types import Floats, Progress, Tensors

DOWNLOAD_SIZE = "270 MB"
HEAD = Path(__file__).with_name("head.safetensors")

_WORD = re.compile(r"[^\W\d_]+")
_MANY_UNKNOWN = 0.3  # The share of the letters that are in words outside the vocabulary.
_LOW_ODDS = 2.2  # A language that is this many times as likely as English is enough, where many words are unknown.
_LETTER = re.compile("[a-z]", re.I)
_SIGNS = {
    "very good": re.compile(r"[👍👏👌💯❤♥💕😀😃😄😁😊🙂☺😍🥰🤩]|:-?\)"),
    "very bad": re.compile(r"[👎💩💔😡😠🤬😞😒😤🙁☹😢🤮🤢]|:-?\("),
}
_NO_OPINION = "n/a"

_loaded: list[transformer.Transformer] = []
_loading = threading.Lock()


def is_downloaded() -> bool:
    """Tell whether the sentiment model can be loaded without a download."""
    return bool(_loaded) or transformer.is_downloaded(SENTIMENT)


def load_network(progress: Progress | None = None) -> transformer.Transformer:
    """Load the sentiment model once. If it must be downloaded, `progress` is told the bytes."""
    with _loading:
        if not _loaded:
            _loaded.append(transformer.Transformer(SENTIMENT, progress=progress))
    return _loaded[0]


def can_read(prepared: str) -> bool:
    """Tell whether a text is in English. The slow identifier is asked only about one with a word that is unknown.

    It is seldom sure about a few words, so it needs less evidence if many of them are unknown.
    """
    text = excerpt(prepared)
    if text.isascii() and not may_be_foreign(text):
        return True
    words, knows = _WORD.findall(text), load_network().knows
    unknown = sum(len(word) for word in words if not (knows(word) or knows(word.removesuffix("s"))))
    if not unknown:
        return text.isascii() or not (may_be_foreign(text) and is_foreign(text))
    many_unknown = unknown > _MANY_UNKNOWN * sum(map(len, words))
    return not (is_foreign(text, _LOW_ODDS) if many_unknown else is_foreign(text))


def read(clauses: Sequence[str]) -> tuple[Floats, Floats]:
    """Return the `Clauses.logits` and the `Clauses.tones` of these clauses."""
    head = _head()
    worded = list(map(_in_words, clauses))
    vectors = load_network().encode_prepared(worded) if worded else np.empty((0, SENTIMENT.dimension), np.float32)
    centred = vectors - head["mean"]
    return centred @ head["weights"] + head["bias"], centred @ head["components"]


def _in_words(clause: str) -> str:
    """Put words in the place of a clause that has none. The model knows no emoji, and would answer at random."""
    if _LETTER.search(clause):
        return clause
    meanings = [words for words, signs in _SIGNS.items() if signs.search(clause)]
    return meanings[0] if len(meanings) == 1 else _NO_OPINION


@cache
def _head() -> Tensors:
    return load_file(HEAD)
