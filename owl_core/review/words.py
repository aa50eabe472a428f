"""Which words pull a text toward a class and which away, found by leaving each out."""

import math
import re

from owl_core._text import has_letter
from owl_core.explanation import WordEffect
from owl_core.judge import Judge

# Each part costs a pass of the encoder, so a long text is left out a run of words at a time, and a very long one not.
_MOST_PARTS, _MOST_CHARACTERS_ENCODED = 40, 200_000


def word_effects(judge: Judge, text: str, label: str | None) -> list[WordEffect]:
    """Return the words in order, each with the matcher's probability for the class less that without the word."""
    judge.require_classes()
    words = re.findall(r"\S+", text)
    parts = min(len(words), _MOST_PARTS, _MOST_CHARACTERS_ENCODED // max(len(text), 1))
    if parts < 2 or not has_letter(text):
        return []
    step = math.ceil(len(words) / parts)
    starts = range(0, len(words), step)
    versions = [text, *(" ".join(words[:at] + words[at + step :]) for at in starts)]
    vectors = judge.model.encoder.encode(versions)
    label = label or judge.predict([text], vectors[:1])[0].best_label or ""
    wanted = judge.memory.position[judge.memory[label].name]
    with_all, *without = judge.model.matcher.of_class(judge.memory, versions, vectors, wanted).tolist()
    return [
        WordEffect(" ".join(words[at : at + step]), with_all - rest) for at, rest in zip(starts, without, strict=True)
    ]
