"""From scores to answers: the checks that a score must pass, the user's settings, and the evidence for the result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from owl_core.decision.explanation import ClassScore, Explanation, Neighbour, Standing
from owl_core.decision.language import is_unreadable
from owl_core.decision.negation import denied_example
from owl_core.decision.rereading import Reading, read
from owl_core.decision.scorer import Scorer
from owl_core.errors import OwlError
from owl_core.memory import SHORTLIST, Memory, Pile, SeenClass
from owl_core.model import Model, model_of
from owl_core.preparation import passages, prepare
from owl_core.results import Prediction
from owl_core.utils.arrays import group_positions, sigmoid, top_indices
from owl_core.utils.lazy import lazy
from owl_core.utils.text import digests, has_letter, is_blank
from owl_core.utils.threads import equal_loads, spread
from owl_core.utils.types import Floats, Ints, Progress
from owl_core.workspace import Snapshot

_QUERIES_AT_ONCE = 512
_MATCHING_IN_CHARACTERS = 25  # Matching a text takes about as long as encoding this much more of it.

# A counter-example halves a probability when it is this much nearer than the class's nearest example, in cosine.
# Where classes overlap, so do they and the counter-examples. The fit weighs those, and only a near copy counts here.
_VETO_MARGIN, _VETO_MARGIN_IN_OVERLAP, _VETO_SOFTNESS = 0.02, 0.2, 0.02

_USUAL_NEARNESS = 0.7  # Between an example and its nearest fellow, assumed where no class has two to measure it on.


@dataclass(frozen=True)
class _Verdict:
    """What is decided about one text, and what had a say."""

    prediction: Prediction
    candidates: Ints
    chances: Floats
    """For each candidate, likeliest first."""
    read_as: str
    query: Floats
    holders: list[int]
    veto: float
    denied: int | None


@dataclass(frozen=True)
class Judge:
    """Everything that decides an answer, at one moment. `queries` are always the encoder's vectors of `texts`."""

    memory: Memory
    model: Model
    counter_examples: Pile
    threshold: float = 0.5
    unknown_share: float | None = None
    stored_fit: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, state: Snapshot) -> Self:
        chosen = state.settings
        return cls(
            state.memory, model_of(state), state.counter_examples, chosen.threshold, chosen.unknown_share, state.fit
        )

    def with_memory(self, memory: Memory, counter_examples: Pile | None = None) -> Self:
        """Return a judge of other contents. It is fitted to them afresh, so it knows nothing of what they lack."""
        if memory is self.memory and counter_examples is None:
            return self
        return replace(self, memory=memory, counter_examples=counter_examples or self.counter_examples, stored_fit=None)

    @lazy
    def scorer(self) -> Scorer:
        return Scorer.of(self.memory, self.counter_examples, self.model.matcher, self.stored_fit)

    def require_classes(self) -> None:
        if not self.memory.classes:
            raise OwlError("The workspace has no classes yet. Add example texts with their labels first.")

    def predict(
        self, texts: Sequence[str], queries: Floats | None = None, progress: Progress | None = None
    ) -> list[Prediction]:
        """Without `queries`, each core encodes and matches texts of its own, and a repeated text is answered once."""
        self.require_classes()
        _ = self.scorer  # Fitted once, before the cores each ask for it.
        if queries is not None:
            return _gathered(lambda rows: self._decide(texts[rows], queries[rows]), _blocks(len(texts)), progress)
        distinct = sorted(dict.fromkeys(texts), key=len, reverse=True)  # Texts of one length make full batches.
        blocks = equal_loads([len(text) + _MATCHING_IN_CHARACTERS for text in distinct], _QUERIES_AT_ONCE)
        answers = _gathered(lambda rows: self._decide(distinct[rows]), blocks, progress)
        return list(map(dict(zip(distinct, answers, strict=True)).__getitem__, texts))

    def probabilities(self, texts: Sequence[str], queries: Floats) -> Floats:
        table = np.zeros((len(texts), len(self.memory.classes)))
        for rows in _blocks(len(texts)):
            for row, verdict in zip(table[rows], self._decide(texts[rows], queries[rows]), strict=True):
                row[verdict.candidates] = verdict.chances
        return table

    def explain(self, text: str, top: int | None = None, including: Iterable[str] = ()) -> Explanation:
        self.require_classes()
        query = self.model.encoder.encode([text])
        wanted = self._wanted(query[0], top, including)
        [verdict] = self._decide([text], query, wanted)
        if verdict.prediction.best_label is None:
            return Explanation(text, verdict.prediction, ())
        classes, query, chances = self.memory.classes, verdict.query, dict[int, float]()
        for at, chance in zip(verdict.candidates.tolist(), verdict.chances.tolist(), strict=True):
            chances.setdefault(at, chance)
        shown, best = {*list(chances)[:SHORTLIST], *wanted}, self.scorer.memory.classes[verdict.candidates[0]]
        return Explanation(
            text,
            verdict.prediction,
            tuple(
                ClassScore(classes[at].name, chance, _neighbours(classes[at], query, self.model.matcher.k))
                for at, chance in chances.items()
                if at in shown
            ),
            held_by=tuple(classes[at].name for at in verdict.holders),
            standing=self._standing(classes[verdict.candidates[0]], query, stored=bool(verdict.holders)),
            counter_example=_neighbours(self.counter_examples, query, 1)[0] if verdict.veto < 0.9 else None,
            passages=passages(text),
            read_as=None if verdict.read_as == prepare(text) else verdict.read_as,
            denies=None if verdict.denied is None else best.texts[verdict.denied],
        )

    def _decide(self, texts: Sequence[str], queries: Floats | None = None, also: Sequence[int] = ()) -> list[_Verdict]:
        scorer, encoder, prepared, hashes = self.scorer, self.model.encoder, list(map(prepare, texts)), digests(texts)
        bare = digests(prepared)  # A stored text is still itself under a signature.
        reading = read(
            scorer, encoder, prepared, encoder.encode_prepared(prepared) if queries is None else queries, also
        )
        known = sigmoid(reading.scores.log_odds + scorer.shift(self.unknown_share)).tolist()
        vetoes, stored = (
            self._vetoes(reading, hashes, bare).tolist(),
            self.memory.holders(bare) | self.memory.holders(hashes),
        )

        def verdict(row: int) -> _Verdict:
            candidates, shares = reading.scores.candidates[row], reading.scores.shares[row]
            best, holders, veto = scorer.memory.classes[candidates[0]], stored.get(row, []), vetoes[row]
            has_class, denied, needs_encoder = known[row] * veto, None, None
            if holders:
                candidates, shares = _held_by(holders, candidates)
                has_class = veto = 1
            elif self._is_out_of_place(prepared[row]):
                has_class, veto = 0, 1
            elif is_unreadable(prepared[row], encoder, best):
                has_class, veto, needs_encoder = 0, 1, "multilingual"
            elif (denied := denied_example(reading.texts[row], best)) is not None:
                shares = _in_two_minds(shares)
            chances = has_class * shares
            label = None if is_blank(texts[row]) else self.memory.classes[candidates[0]].name
            prediction = Prediction(label, float(chances[0]), self.threshold, 1.0 - has_class, needs_encoder)
            return _Verdict(
                prediction, candidates, chances, reading.texts[row], reading.queries[row], holders, veto, denied
            )

        return list(map(verdict, range(len(texts))))

    def _wanted(self, query: Floats, top: int | None, including: Iterable[str]) -> list[int]:
        memory = self.memory
        if top is not None and top < 1:
            raise OwlError(f"`top` can't be {top}. Ask for one class or more, or for all with None.")
        nearest = top_indices(self.scorer.memory.plain.named_centres @ query, top or len(memory.classes))
        return sorted({*nearest.tolist(), *(memory.position[memory[label].name] for label in including)})

    def _vetoes(self, reading: Reading, hashes: Ints, bare: Ints) -> Floats:
        """Return what the counter-examples leave of each text's probabilities. One factor keeps the classes' order."""
        left = np.ones(len(hashes))
        if self.counter_examples.texts:
            margin = _VETO_MARGIN + self.scorer.overlap * (_VETO_MARGIN_IN_OVERLAP - _VETO_MARGIN)
            for at, rows in group_positions(reading.scores.candidates[:, 0]).items():
                to_class = self.memory.classes[at].cloud.top_cosines(reading.queries[rows], 1)[:, 0]
                to_counter_example = self.counter_examples.cloud.top_cosines(reading.queries[rows], 1)[:, 0]
                left[rows] = sigmoid((to_class - to_counter_example + margin) / _VETO_SOFTNESS)
            left[np.isin([hashes, bare], self.counter_examples.digests).any(axis=0)] = 0
        return left

    def _is_out_of_place(self, text: str) -> bool:
        """A text without a letter can't be an example's paraphrase, unless there are examples of that kind too."""
        return not has_letter(text) and (is_blank(text) or not self.memory.holds_wordless)

    def _standing(self, seen: SeenClass, query: Floats, *, stored: bool) -> Standing:
        k, itself = self.model.matcher.k, int(stored)
        nearness = seen.cloud.top_cosines(query[None], k + itself)[0, itself:].mean()
        members = tuple(sorted(self.scorer.memory[seen.name].cloud.tightness(k).to_neighbours.tolist()))
        usual = float(self.scorer.memory.mean_tightness[-1]) or _USUAL_NEARNESS
        return Standing(float(nearness), members, seen.examples, usual)


def _held_by(holders: list[int], candidates: Ints) -> tuple[Ints, Floats]:
    """Share a stored text equally between the classes that hold it, with the likelier of them first."""
    ranked = np.array(list(dict.fromkeys([*candidates.tolist(), *holders])))
    ranked = ranked[np.argsort(~np.isin(ranked, holders), kind="stable")]
    return ranked, np.isin(ranked, holders) / len(holders)


def _in_two_minds(shares: Floats) -> Floats:
    """Leave the likeliest class first, but at a half at most. What it loses goes to the others alike."""
    evened: Floats = np.minimum(shares + max(shares[0] - 0.5, 0) / max(len(shares) - 1, 1), 0.5)
    return evened


def _gathered(
    decide: Callable[[slice], list[_Verdict]], blocks: list[slice], progress: Progress | None
) -> list[Prediction]:
    answers: list[Prediction] = []
    for some in spread(lambda rows: [verdict.prediction for verdict in decide(rows)], blocks):
        answers += some
        if progress:
            progress(len(answers), blocks[-1].stop)
    return answers


def _blocks(count: int) -> list[slice]:
    return equal_loads([1] * count, _QUERIES_AT_ONCE)


def _neighbours(among: SeenClass | Pile, query: Floats, k: int) -> tuple[Neighbour, ...]:
    if isinstance(among, SeenClass) and among.provisional:
        return (Neighbour(0, f"{among.texts[0]} (its name; no examples yet)", float(among.vectors[0] @ query)),)
    [rows] = among.cloud.nearest(query[None], k)
    cosines = np.clip(among.vectors[rows] @ query, -1, 1)
    return tuple(
        Neighbour(int(among.ids[row]), among.texts[row], cosine)
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)
    )
