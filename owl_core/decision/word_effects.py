"""Which words pull a text toward a class and which away, found by leaving each out."""

import math

import numpy as np

from owl_core.decision.explanation import WordEffect
from owl_core.decision.judge import Judge
from owl_core.decision.rereading import read
from owl_core.preparation import prepare
from owl_core.utils.text import has_letter

# Each part costs a pass of the encoder, so a long text is left out a run of words at a time, and a very long one not.
_MOST_PARTS, _MOST_CHARACTERS_ENCODED = 40, 200_000


def word_effects(judge: Judge, text: str, label: str | None) -> list[WordEffect]:
    """Return the words that are read, in order, each with the class's probability less that without the word."""
    judge.require_classes()
    scorer, encoder, prepared = judge.scorer, judge.model.encoder, [prepare(text)]
    reading = read(scorer, encoder, prepared, encoder.encode_prepared(prepared))
    [text] = reading.texts
    words = text.split()
    parts = min(len(words), _MOST_PARTS, _MOST_CHARACTERS_ENCODED // max(len(text), 1))
    if parts < 2 or not has_letter(text):
        return []
    step = math.ceil(len(words) / parts)
    starts = range(0, len(words), step)
    versions = [text, *(" ".join(words[:at] + words[at + step :]) for at in starts)]
    wanted = judge.memory.position[judge.memory[label].name] if label else int(reading.scores.candidates[0, 0])
    scores = scorer.score(versions, encoder.encode_prepared(versions), also=[wanted])
    chances = scores.chances(scorer.shift(judge.unknown_share))
    with_all, *without = np.where(scores.candidates == wanted, chances, 0).max(axis=1).tolist()
    return [
        WordEffect(" ".join(words[at : at + step]), with_all - rest) for at, rest in zip(starts, without, strict=True)
    ]
