"""From scores to answers: the checks that a score must pass, and the user's settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from owl_core.decision.guards import denied_example, is_unreadable
from owl_core.decision.rereading import Scored, read
from owl_core.decision.scorer import Scorer
from owl_core.errors import OwlError
from owl_core.memory import Checks, Memory, SeenClass, StoredTexts
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.model import Model, model_of
from owl_core.preparation import prepare
from owl_core.results import Prediction
from owl_core.utils.arrays import group_positions, sigmoid
from owl_core.utils.levels import parent_of
from owl_core.utils.text import digests, has_letter, is_blank
from owl_core.utils.threads import equal_loads, lazy, spread
from owl_core.utils.types import Floats, Ints, Progress
from owl_core.workspace import Snapshot

T = TypeVar("T")

_QUERIES_AT_ONCE = 512
_MATCHING_IN_CHARACTERS = 25  # Matching a text takes about as long as encoding this much more of it.

# A counter-example halves a probability when it is this much nearer than the class's nearest example, in cosine.
# Where classes overlap, so do they and the counter-examples. The fit weighs those, and only a near copy counts here.
_VETO_MARGIN, _VETO_MARGIN_IN_OVERLAP, _VETO_SOFTNESS = 0.02, 0.2, 0.02


@dataclass(frozen=True)
class Judgement:
    """What is decided about one text, and what had a say."""

    prediction: Prediction
    candidates: Ints
    chances: Floats
    """For each candidate, likeliest first."""
    read_as: str
    query: Floats
    holders: list[int]
    """The classes that store this very text."""
    veto: float
    """What the counter-examples left of its probabilities."""
    denied: str | None
    """An example that says the opposite."""


class _Verdict(NamedTuple):
    """A text's scores, as far as the checks have left them."""

    candidates: Ints
    shares: Floats
    has_class: float
    veto: float = 1.0
    denied: str | None = None
    needs_encoder: str | None = None


class Ranking(NamedTuple):
    """Many answers as arrays, each with its likeliest few classes, likeliest first."""

    candidates: Ints
    """`texts × classes`: positions in the memory. An empty text has −1."""
    chances: Floats
    unknown: Floats
    unreadable: Ints
    """One for a text in a language that the encoder lacks."""
    parent_chances: Floats


@dataclass(frozen=True)
class Judge:
    """Everything that decides an answer, at one moment. `queries` are always the encoder's vectors of `texts`."""

    memory: Memory
    model: Model
    counter_examples: StoredTexts
    threshold: float = 0.5
    unknown_share: float | None = None
    stored_fit: bytes | None = field(default=None, compare=False, repr=False)
    checks: Checks | None = None
    """None in a single-label workspace."""

    @classmethod
    def of(cls, state: Snapshot) -> Self:
        settings = state.settings.threshold, state.settings.unknown_share
        return cls(state.memory, model_of(state), state.counter_examples, *settings, state.fit, state.checks)

    def with_memory(self, memory: Memory, counter_examples: StoredTexts | None = None) -> Self:
        """Return a judge of other contents. It is fitted to them afresh, so it knows nothing of what they lack."""
        if memory is self.memory and counter_examples is None:
            return self
        return replace(self, memory=memory, counter_examples=counter_examples or self.counter_examples, stored_fit=None)

    @property
    def multi_label(self) -> bool:
        return self.checks is not None

    @lazy
    def scorer(self) -> Scorer:
        return Scorer.of(self.memory, self.counter_examples, self.model.matcher, self.checks, self.stored_fit)

    def require_classes(self) -> None:
        if not self.memory.classes:
            raise OwlError("The workspace has no classes yet. Add example texts with their labels first.")

    def predict(
        self, texts: Sequence[str], queries: Floats | None = None, progress: Progress | None = None
    ) -> list[Prediction]:
        """Without `queries`, each core encodes and matches texts of its own, and a repeated text is answered once."""
        self.require_classes()

        def answer(texts: Sequence[str], queries: Floats | None = None) -> list[Prediction]:
            return [each.prediction for each in self.decide(texts, queries)]

        if queries is not None:
            return self._gathered(lambda rows: answer(texts[rows], queries[rows]), _blocks(len(texts)), progress)
        distinct = sorted(dict.fromkeys(texts), key=len, reverse=True)  # Texts of one length make full batches.
        blocks = equal_loads([len(text) + _MATCHING_IN_CHARACTERS for text in distinct], _QUERIES_AT_ONCE)
        answers = self._gathered(lambda rows: answer(distinct[rows]), blocks, progress)
        return list(map(dict(zip(distinct, answers, strict=True)).__getitem__, texts))

    def rank(self, texts: Sequence[str], queries: Floats, top: int, progress: Progress | None = None) -> Ranking:
        """With no classes, every text is unknown."""
        shape = len(texts), top
        none = np.zeros(len(texts))
        found = Ranking(np.full(shape, -1), np.zeros(shape), np.ones(len(texts)), none.astype(np.int8), none)

        def fill(rows: slice) -> range:
            for row, each in enumerate(self.decide(texts[rows], queries[rows]), start=rows.start):
                if each.prediction.best_label is not None:
                    some = slice(min(top, len(each.candidates)))
                    found.candidates[row, some], found.chances[row, some] = each.candidates[some], each.chances[some]
                    found.unknown[row] = each.prediction.unknown_probability
                    found.unreadable[row] = bool(each.prediction.needs_encoder)
                    found.parent_chances[row] = each.prediction.parent_probability
            return range(rows.start, rows.stop)

        if self.memory.classes:
            self._gathered(fill, _blocks(len(texts)), progress)
        return found

    def probabilities(self, texts: Sequence[str], queries: Floats) -> Floats:
        table = np.zeros((len(texts), len(self.memory.classes)))
        for rows in _blocks(len(texts)):
            for row, judgement in zip(table[rows], self.decide(texts[rows], queries[rows]), strict=True):
                row[judgement.candidates] = judgement.chances
        return table

    def decide(self, texts: Sequence[str], queries: Floats | None = None, also: Sequence[int] = ()) -> list[Judgement]:
        """Accept or reject each text. `also` names classes to score beside the likeliest."""
        encoder, prepared = self.model.encoder, list(map(prepare, texts))
        queries = encoder.encode_prepared(prepared) if queries is None else queries
        reading = read(self.scorer, encoder, prepared, queries, also)
        scores, hashes, bare = reading.scores, digests(texts), digests(prepared)
        stored = self.memory.holders(bare) | self.memory.holders(hashes)  # A text is still itself under a signature.
        is_counter_example = np.isin(hashes, confirmed := self.counter_examples.digests) | np.isin(bare, confirmed)
        known = sigmoid(scores.log_odds + self.scorer.shift(self.unknown_share)).tolist()
        vetoes = np.where(is_counter_example, 0, self._vetoes(reading)).tolist()
        judgements = []
        for row, verdict in enumerate(map(_Verdict, scores.candidates, scores.shares, known, vetoes)):
            holders, read_as = stored.get(row, []), reading.texts[row]
            if self.checks and (holders or is_counter_example[row]):
                checked = self.checks.of(int(hashes[row])) or self.checks.of(int(bare[row]))
                verdict = self._as_checked(verdict, holders, checked)
            else:
                verdict = _as_held(verdict, holders) if holders else self._as_new(verdict, prepared[row], read_as)
            chances = verdict.has_class * verdict.shares
            evidence = read_as, reading.queries[row], holders, verdict.veto, verdict.denied
            judgements.append(
                Judgement(self._answer(texts[row], verdict, chances), verdict.candidates, chances, *evidence)
            )
        return judgements

    def _gathered(
        self, work: Callable[[slice], Sequence[T]], blocks: list[slice], progress: Progress | None
    ) -> list[T]:
        _ = self.scorer  # Fitted once, before the cores each ask for it.
        answers: list[T] = []
        for some in spread(work, blocks):
            answers += some
            if progress:
                progress(len(answers), blocks[-1].stop)
        return answers

    def _as_new(self, scored: _Verdict, prepared: str, read_as: str) -> _Verdict:
        """A text that isn't stored must be readable, unlike the counter-examples, and deny no example."""
        candidates, shares, best = scored.candidates, scored.shares, self.scorer.memory.classes[scored.candidates[0]]
        if is_unreadable(prepared, self.model.encoder, best):
            return _Verdict(candidates, shares, 0.0, needs_encoder="multilingual")
        if self._is_out_of_place(prepared):
            return _Verdict(candidates, shares, 0.0)
        if (denied := denied_example(read_as, best)) is not None:
            shares = np.minimum(shares, 0.5) if self.checks else _in_two_minds(shares)
        return _Verdict(candidates, shares, scored.has_class * scored.veto, scored.veto, denied)

    def _as_checked(self, scored: _Verdict, holders: list[int], checked: frozenset[int]) -> _Verdict:
        """A stored text has its own classes. It may have others too, but only those that it wasn't checked for."""
        is_open = np.array([self.memory.classes[at].id not in checked for at in scored.candidates.tolist()])
        chances = np.where(np.isin(scored.candidates, holders), 1, scored.has_class * scored.shares * is_open)
        order, best = np.argsort(-chances, kind="stable"), float(chances.max())
        return _Verdict(scored.candidates[order], chances[order] / (best or 1), best, veto=float(bool(holders)))

    def _answer(self, text: str, verdict: _Verdict, chances: Floats) -> Prediction:
        classes, candidates = self.memory.classes, verdict.candidates
        label = None if is_blank(text) else classes[candidates[0]].name
        answer = Prediction(label, float(chances[0]), self.threshold, 1 - verdict.has_class, verdict.needs_encoder)
        if self.checks:
            others = range(1, np.count_nonzero(chances > 0.01))
            return replace(answer, others=tuple((classes[candidates[at]].name, float(chances[at])) for at in others))
        if (family := self.memory.family_numbers) is None or not parent_of(label or ""):
            return answer
        # A text that denies an example is in doubt about the class itself, and not between siblings.
        together = chances[family[candidates] == family[candidates[0]]] if verdict.denied is None else chances[:1]
        return replace(answer, parent_probability=min(float(together.sum()), verdict.has_class))

    def _vetoes(self, reading: Scored) -> Floats:
        """Return what the counter-examples leave of each text's probabilities. One factor keeps the classes' order."""
        left = np.ones(len(reading.texts))
        if self.counter_examples.texts:
            margin = _VETO_MARGIN + self.scorer.overlap * (_VETO_MARGIN_IN_OVERLAP - _VETO_MARGIN)
            for at, rows in group_positions(reading.scores.candidates[:, 0]).items():
                to_class = self.memory.classes[at].neighbour_index.top_cosines(reading.queries[rows], 1)[:, 0]
                if against := self._against(self.memory.classes[at]):
                    to_counter_example = against.top_cosines(reading.queries[rows], 1)[:, 0]
                    left[rows] = sigmoid((to_class - to_counter_example + margin) / _VETO_SOFTNESS)
        return left

    def _against(self, seen: SeenClass) -> NeighbourIndex | None:
        """Return the counter-examples that are evidence against a class."""
        every = self.counter_examples
        if not self.checks or (checked := self.checks.table(every.digests, [seen])[:, 0]).all():
            return every.neighbour_index
        return NeighbourIndex(every.vectors[checked]) if checked.any() else None

    def _is_out_of_place(self, text: str) -> bool:
        """A text without a letter can't be an example's paraphrase, unless there are examples of that kind too."""
        return not has_letter(text) and (is_blank(text) or not self.memory.holds_wordless)


def _as_held(scored: _Verdict, holders: list[int]) -> _Verdict:
    """Share a stored text equally between the classes that hold it, with the likelier of them first."""
    ranked = np.array(list(dict.fromkeys([*scored.candidates.tolist(), *holders])))
    ranked = ranked[np.argsort(~np.isin(ranked, holders), kind="stable")]
    return _Verdict(ranked, np.isin(ranked, holders) / len(holders), 1.0)


def _in_two_minds(shares: Floats) -> Floats:
    """Leave the likeliest class first, but at a half at most. What it loses goes to the others alike."""
    evened: Floats = np.minimum(shares + max(shares[0] - 0.5, 0) / max(len(shares) - 1, 1), 0.5)
    return evened


def _blocks(count: int) -> list[slice]:
    return equal_loads([1] * count, _QUERIES_AT_ONCE)
