"""Gathers the evidence for one prediction: each class's nearest examples, and the effect of each word."""

import math
from collections.abc import Iterable

import numpy as np

from owl_core.decision.explanation import ClassScore, Explanation, Neighbour, Standing, WordEffect
from owl_core.decision.judge import Judge
from owl_core.decision.rereading import read
from owl_core.errors import OwlError
from owl_core.memory import SHORTLIST, SeenClass, StoredTexts
from owl_core.preparation import clauses, passages, prepare
from owl_core.utils.arrays import top_indices
from owl_core.utils.text import has_letter
from owl_core.utils.types import Floats

# Leaving a word out costs a pass of the encoder. So a long text is split into runs of words, and a huge one is skipped.
_MOST_PARTS, _MOST_CHARACTERS_ENCODED = 40, 200_000
_PHRASE_FROM = 0.05  # A clause is shown as evidence for a class only above this probability.
_USUAL_NEARNESS = 0.7  # The cosine assumed between an example and its nearest neighbour if no class has two examples.


def explain(judge: Judge, text: str, top: int | None = None, including: Iterable[str] = ()) -> Explanation:
    judge.require_classes()
    queries = judge.model.encoder.encode([text])
    wanted = _wanted(judge, queries[0], top, including)
    [judgement] = judge.decide([text], queries, wanted)
    if judgement.prediction.best_label is None:
        return Explanation(text, judgement.prediction, ())
    classes, query, chances = judge.memory.classes, judgement.query, dict[int, float]()
    for at, chance in zip(judgement.candidates.tolist(), judgement.chances.tolist(), strict=True):
        chances.setdefault(at, chance)
    shown, k = {*list(chances)[: max(SHORTLIST, len(judgement.prediction.labels))], *wanted}, judge.model.matcher.k
    phrases = _phrases(judge, judgement.read_as) if judge.multi_label else {}
    return Explanation(
        text,
        judgement.prediction,
        tuple(
            ClassScore(classes[at].name, chances[at], _neighbours(classes[at], query, k), phrases.get(at))
            for at in chances
            if at in shown
        ),
        held_by=tuple(classes[at].name for at in judgement.holders),
        standing=_standing(judge, classes[judgement.candidates[0]], query, stored=bool(judgement.holders)),
        counter_example=_neighbours(judge.counter_examples, query, 1)[0] if judgement.veto < 0.9 else None,
        passages=passages(text),
        read_as=None if judgement.read_as == prepare(text) else judgement.read_as,
        denies=judgement.denied,
        multi_label=judge.multi_label,
    )


def word_effects(judge: Judge, text: str, label: str | None) -> list[WordEffect]:
    """Return each word that is read, in order, with how much the class's probability falls when it is left out."""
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


def _phrases(judge: Judge, prepared: str) -> dict[int, str]:
    """Return, by a class's position, the clause to which it gives the highest probability."""
    if len(parts := clauses(prepared)[:_MOST_PARTS]) < 2:
        return {}
    scores = judge.scorer.score(parts, judge.model.encoder.encode_prepared(parts))
    table = scores.by_class(scores.chances(), scores.shares.shape[1])
    return {at: parts[table[:, at].argmax()] for at in np.flatnonzero(table.max(axis=0) > _PHRASE_FROM).tolist()}


def _wanted(judge: Judge, query: Floats, top: int | None, including: Iterable[str]) -> list[int]:
    """Return the positions of the classes to explain: the `top` with the nearest centres, and those named."""
    memory = judge.scorer.memory
    if top is not None and top < 1:
        raise OwlError(f"`top` can't be {top}. Ask for one class or more, or for all with None.")
    nearest = top_indices(memory.unwhitened.named_centres @ query, top or len(memory.classes))
    return sorted({*nearest.tolist(), *(memory.position[memory[label].name] for label in including)})


def _standing(judge: Judge, seen: SeenClass, query: Floats, *, stored: bool) -> Standing:
    k, itself, memory = judge.model.matcher.k, int(stored), judge.scorer.memory
    nearness = seen.neighbour_index.top_cosines(query[None], k + itself)[0, itself:].mean()
    members = tuple(sorted(memory[seen.name].neighbour_index.tightness(k).to_neighbours.tolist()))
    return Standing(float(nearness), members, seen.examples, float(memory.mean_tightness[-1]) or _USUAL_NEARNESS)


def _neighbours(among: SeenClass | StoredTexts, query: Floats, k: int) -> tuple[Neighbour, ...]:
    if isinstance(among, SeenClass) and among.provisional:
        return (Neighbour(0, f"{among.texts[0]} (its name; no examples yet)", float(among.vectors[0] @ query)),)
    [rows] = among.neighbour_index.nearest(query[None], k)
    cosines = np.clip(among.vectors[rows] @ query, -1, 1)
    return tuple(
        Neighbour(int(among.ids[row]), among.texts[row], cosine)
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)
    )
