"""From a matcher's probabilities to answers. Some texts need no matcher: empty ones, bare numbers, stored examples."""

from collections.abc import Sequence

import numpy as np

from owl_core._text import digests, has_letter, is_blank
from owl_core._types import Floats
from owl_core.matchers import Matcher
from owl_core.memory import Memory, SeenClass
from owl_core.results import ClassScore, Explanation, Neighbour, Prediction

_QUERIES_AT_ONCE = 4096


def predict(
    memory: Memory, matcher: Matcher, texts: Sequence[str], queries: Floats, threshold: float
) -> list[Prediction]:
    best, probabilities = np.zeros(len(texts), dtype=np.int64), np.zeros(len(texts))
    for start in range(0, len(texts), _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        best[rows], probabilities[rows] = matcher.best(memory, queries[rows])
    probabilities[[_is_out_of_place(memory, text) for text in texts]] = 0
    for row, holders in memory.holders(digests(texts)).items():
        best[row], probabilities[row] = holders[0], 1 / len(holders)
    return [
        Prediction(None, 0.0, threshold)
        if is_blank(text)
        else Prediction(memory.classes[index].name, chance, threshold)
        for text, index, chance in zip(texts, best.tolist(), probabilities.tolist(), strict=True)
    ]


def explain(memory: Memory, matcher: Matcher, text: str, query: Floats, threshold: float) -> Explanation:
    if is_blank(text):
        return Explanation(text, Prediction(None, 0.0, threshold), ())
    order, probabilities = matcher.ranking(memory, query)
    if _is_out_of_place(memory, text):
        probabilities = np.zeros_like(probabilities)
    holders = memory.holders(digests([text])).get(0, [])
    ranked = list(zip(order.tolist(), probabilities.tolist(), strict=True))
    if holders:
        ranked = [(at, 1 / len(holders)) for at in holders] + [(at, 0.0) for at, _ in ranked if at not in holders]
    scores = tuple(
        ClassScore(memory.classes[at].name, chance, _neighbours(memory.classes[at], query, matcher.k))
        for at, chance in ranked
    )
    prediction = Prediction(scores[0].label, scores[0].probability, threshold)
    return Explanation(text, prediction, scores, tuple(memory.classes[at].name for at in holders))


def _is_out_of_place(memory: Memory, text: str) -> bool:
    """A text without a letter can't be an example's paraphrase, unless there are examples of that kind too."""
    return not has_letter(text) and not memory.holds_wordless


def _neighbours(seen: SeenClass, query: Floats, k: int) -> tuple[Neighbour, ...]:
    [rows] = seen.cloud.nearest(query[None], k)
    cosines = np.clip(seen.vectors[rows] @ query, -1, 1)
    return tuple(
        Neighbour(int(seen.ids[row]), seen.texts[row], cosine)
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)
    )
