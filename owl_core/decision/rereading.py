"""The second reading: a text that seems to have no class is scored again without its typos, or by sentences."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from owl_core.decision.scorer import Scorer
from owl_core.encoders import Encoder
from owl_core.matchers import Scores
from owl_core.memory import SHORTLIST, SeenClass, StoredTexts
from owl_core.preparation import clauses, sentences
from owl_core.utils.arrays import logit, sigmoid
from owl_core.utils.types import Floats, Ints

_REREAD_BELOW = 0.5  # A text is read again if its log-odds of having a class are below this.
_REPEAT = 0.9  # At this cosine to a counter-example, a text repeats it and is not read again.
_SHORT_TEXT = 12  # Typos are corrected in texts of up to this many words. In longer ones they hardly matter.
_FEWEST_SENTENCES = 3  # A text is read by sentences if it has this many.
_FEWEST_WORDS = 3  # A shorter sentence is skipped.
# A fit to overlapping classes expects few unknown texts. This takes some of that prior back from single sentences.
_COST_IN_OVERLAP = 1.0
_MOST_CLAUSES = 30
_NO_RIVAL = 0.003  # A second class below this probability is no sign of a second subject.
_LONG_WORD = 8  # A word with this many letters may have two typos, and a shorter one only one.
_SPELLED_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{4,}(?![\w'’])")


@dataclass(frozen=True)
class Scored:
    """The reading of each text that was chosen, with its vector and scores."""

    texts: list[str]
    queries: Floats
    scores: Scores


def read(
    scorer: Scorer[Any], encoder: Encoder, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()
) -> Scored:
    """Score prepared texts. If one seems to have no class, use its best other reading that is above 50%, if any."""
    first = Scored(list(texts), queries, scorer.score(texts, queries, also))
    if scorer.reads_clauses:
        first = replace(first, scores=_with_clauses(scorer, encoder, first, also))
    others = [
        (row, other, cost)
        for row in _doubtful(first, scorer.counter_examples).tolist()
        for other, cost in _other_readings(scorer, encoder, texts[row], first.scores.candidates[row, :SHORTLIST])
    ]
    if not others:
        return first
    rows, other_texts, costs = zip(*others, strict=True)
    vectors = encoder.encode_prepared(other_texts)
    second = scorer.score(other_texts, vectors, also)
    scores = Scores.joined([first.scores, replace(second, log_odds=second.log_odds - costs)])
    chances, chosen = scores.chances()[:, 0], np.arange(len(texts))
    for at, row in enumerate(rows, start=len(texts)):
        if chances[at] > max(0.5, chances[chosen[row]]):
            chosen[row] = at
    both = [*texts, *other_texts]
    return Scored([both[at] for at in chosen], np.vstack([queries, vectors])[chosen], scores[chosen])


def _with_clauses(scorer: Scorer[Any], encoder: Encoder, whole: Scored, also: Sequence[int]) -> Scores:
    """Give each class its highest probability over the whole text and its clauses.

    The more clauses a text has, the more their odds are lowered, since one of many may fit a class by chance.
    """
    is_plainly_one = (whole.scores.chances()[:, 1:2] < _NO_RIVAL).all(axis=1) & (whole.scores.log_odds > _REREAD_BELOW)
    split = [
        [] if skip else clauses(text)[:_MOST_CLAUSES] for text, skip in zip(whole.texts, is_plainly_one, strict=True)
    ]
    split = [some if len(some) > 1 else [] for some in split]
    if not (parts := [part for some in split for part in some]):
        return whole.scores
    counts = np.array(list(map(len, split)))
    rows, of_parts = np.repeat(np.arange(len(split)), counts), scorer.score(parts, encoder.encode_prepared(parts), also)
    of_parts = replace(of_parts, log_odds=of_parts.log_odds - np.log(counts[rows] / 2))
    chances = whole.scores.by_class(whole.scores.chances(), whole.scores.shares.shape[1])
    np.maximum.at(chances, (rows[:, None], of_parts.candidates), of_parts.chances())
    known = np.maximum(sigmoid(whole.scores.log_odds), chances.max(axis=1)) + 1e-12
    return Scores.of_every_class(chances / known[:, None], logit(known)).ranked()


def _doubtful(reading: Scored, counter_examples: StoredTexts) -> Ints:
    """Return the rows to read again: those that seem to have no class, unless they repeat a counter-example."""
    rows = np.flatnonzero(reading.scores.log_odds < _REREAD_BELOW)
    if not (len(rows) and counter_examples.texts):
        return rows
    return rows[counter_examples.neighbour_index.top_cosines(reading.queries[rows], 1)[:, 0] < _REPEAT]


def _other_readings(scorer: Scorer[Any], encoder: Encoder, text: str, candidates: Ints) -> Iterator[tuple[str, float]]:
    """Yield a text's other readings, each with a penalty in log-odds, as one of many sentences may fit by chance."""
    if len(text.split(maxsplit=_SHORT_TEXT)) <= _SHORT_TEXT:
        if (corrected := _without_typos(text, encoder, [scorer.memory.classes[at] for at in candidates])) != text:
            yield corrected, 0
    elif len(parts := sentences(text)) >= _FEWEST_SENTENCES:
        cost = math.log(len(parts)) + _COST_IN_OVERLAP * scorer.overlap
        yield from ((part, cost) for part in parts if len(part.split()) >= _FEWEST_WORDS)


def _without_typos(text: str, encoder: Encoder, candidates: Iterable[SeenClass]) -> str:
    """Correct each word that the encoder doesn't know to the closest spelling in the candidate classes' examples."""
    if not (unknown := {word for word in _SPELLED_WORD.findall(text) if not encoder.knows(word.lower())}):
        return text
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    used = list(frozenset().union(*(seen.used_words for seen in candidates)))

    def corrected(word: str) -> str:
        near = extract(word.lower(), used, scorer=OSA.distance, score_cutoff=1 + (len(word) >= _LONG_WORD), limit=None)
        distance, nearest = min(((distance, other) for other, distance, _ in near), default=(0, word))
        return nearest if distance else word

    return _SPELLED_WORD.sub(lambda match: corrected(match[0]) if match[0] in unknown else match[0], text)
