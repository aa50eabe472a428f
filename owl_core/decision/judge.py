"""Turns scores into predictions, by applying the guards, the counter-examples and the user's settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from owl_core.decision.agreement import UNTESTED, Agreement
from owl_core.decision.denial import Denial, opposite_example
from owl_core.decision.frame import expected_unknown_share
from owl_core.decision.guesses import Guessing, Teaching, teaching
from owl_core.decision.negation import clauses_of
from owl_core.decision.rereading import Scored, read
from owl_core.decision.scorer import Scorer, Verdict, fitted_scorer
from owl_core.encoders import Encoder
from owl_core.encoders.language import ENGLISH_ONLY, excerpt, is_foreign, is_title, may_be_foreign
from owl_core.errors import OwlError
from owl_core.memory import NO_GUESSES, Checks, Guesses, Memory, SeenClass, StoredTexts
from owl_core.memory.classes import NO_BATCHES, Batches, Picked
from owl_core.memory.ngrams import words_of
from owl_core.model import Model, model_of
from owl_core.preparation import prepare
from owl_core.results import DEFAULT_THRESHOLD, Prediction
from owl_core.utils.arrays import group_positions, sigmoid
from owl_core.utils.text import digests, has_letter, is_blank
from owl_core.utils.threads import equal_loads, lazy, spread
from owl_core.utils.types import Flags, Floats, Ints, Progress
from owl_core.workspace import Snapshot

T = TypeVar("T")

_QUERIES_AT_ONCE = 512
_MATCHING_IN_CHARACTERS = 25  # Matching a text takes about as long as encoding this many more characters.

# A counter-example halves a probability when it is this much nearer than the class's nearest example, in cosine.
# Overlapping classes overlap the counter-examples too. The fit weighs that, so the veto needs a wider margin there.
_VETO_MARGIN, _VETO_MARGIN_IN_OVERLAP, _VETO_SOFTNESS = 0.02, 0.2, 0.02

_OUT_OF_VOCABULARY = 0.2  # At least this share of a foreign text's letters is in words that the encoder doesn't know.
_SHARED = 0.5  # A foreign text is still judged if its likeliest class uses this share of its longer words.
_SHORT_WORD = 3


@dataclass(frozen=True)
class Judgement:
    """The prediction for one text, with the evidence that an explanation needs."""

    prediction: Prediction
    candidates: Ints
    chances: Floats
    """Each candidate's probability, likeliest first."""
    read_as: str
    """The text that was scored: the prepared one, or its second reading."""
    query: Floats
    holders: list[int]
    """The classes that have this very text as a checked example."""
    veto: float
    """The factor by which the counter-examples lowered its probabilities."""
    denied: tuple[Denial, ...]
    """The classes that were held back because the text says the opposite of their examples."""


class Ranking(NamedTuple):
    """The predictions for many texts as arrays, with each text's few likeliest classes in order."""

    candidates: Ints
    """`texts × classes`: positions in the memory. An empty text has −1."""
    chances: Floats
    unknown: Floats
    """Each text's probability of having no class."""
    unreadable: Ints
    """1 for a text in a language that the encoder can't read, and otherwise 0."""
    parent_chances: Floats


@dataclass(frozen=True)
class Judge:
    """Classifies texts with one state of a workspace. In every method, `queries` are the vectors of `texts`.

    `memory` and `counter_examples` hold the texts that teach, so they lack the guesses that have given way.
    """

    memory: Memory
    model: Model
    counter_examples: StoredTexts
    threshold: float = DEFAULT_THRESHOLD
    unknown_share: float | None = None
    stored_fit: bytes | None = field(default=None, compare=False, repr=False)
    checks: Checks | None = None
    """The classes that each stored text was checked for, or None in a single-label workspace."""
    guesses: Guesses = NO_GUESSES
    """All the workspace's guesses, whether they teach or not."""
    guess_weights: Mapping[int | None, float] = field(default_factory=dict, compare=False)
    """As `Teaching.weights`."""
    assistant: Agreement = field(default=UNTESTED, compare=False)
    picked: Picked = field(default=frozenset(), compare=False, repr=False)
    """The labels that teach like any other, but would bias an estimate of the errors."""
    batches: Batches = field(default=NO_BATCHES, compare=False, repr=False)
    """Only estimates of the errors read these. No answer depends on the order of the labels."""

    @classmethod
    def of(cls, state: Snapshot) -> Self:
        taught = teaching(state)
        return cls(
            taught.memory,
            model_of(state),
            taught.counter_examples,
            threshold=state.settings.threshold,
            unknown_share=expected_unknown_share(state),
            stored_fit=state.fit if taught.assistant.weight == 1 else None,
            checks=taught.checks,
            guesses=state.guesses or NO_GUESSES,
            guess_weights=taught.weights,
            assistant=taught.assistant,
            picked=state.picked,
            batches=state.batches,
        )

    def with_memory(self, memory: Memory, counter_examples: StoredTexts | None = None) -> Self:
        """Return a judge with other examples. It is fitted anew, so that nothing leaks from those that were removed."""
        if memory is self.memory and counter_examples is None:
            return self
        return replace(self, memory=memory, counter_examples=counter_examples or self.counter_examples, stored_fit=None)

    @property
    def multi_label(self) -> bool:
        return self.checks is not None

    @lazy
    def scorer(self) -> Scorer[Any]:
        return fitted_scorer(self.memory, self.counter_examples, self.model, self.checks, self.stored_fit)

    @lazy
    def _guessing(self) -> Guessing:
        taught = Teaching(self.memory, self.counter_examples, self.checks, self.guess_weights, self.assistant)
        return Guessing(taught, self.guesses, self.scorer)

    def checked_holders(self, hashes: Ints) -> dict[int, list[int]]:
        """Map the position of each digest that is a checked example to the positions of its checked classes."""
        classes, is_guess = self.memory.classes, self.guesses.includes
        return {
            row: checked
            for row, holders in self.memory.holders(hashes).items()
            if (checked := [at for at in holders if not is_guess(classes[at].id, int(hashes[row]))])
        }

    def examples_of(self, seen: SeenClass) -> tuple[int, int]:
        """Return how many checked examples a class has, and how many guesses, whether they teach or not."""
        return seen.examples - int(self.guesses.among(seen).sum()), len(self.guesses.digests.get(seen.id, ()))

    def is_checked_counter_example(self, hashes: Ints) -> Flags:
        """Tell which of these digests belong to a counter-example that isn't a guess."""
        return np.isin(hashes, self.counter_examples.digests[~self.guesses.among(self.counter_examples)])

    def is_checked(self, hashes: Ints) -> Flags:
        """Tell which of these digests belong to a checked example or counter-example. A guess is an open question."""
        found = self.is_checked_counter_example(hashes)
        found[list(self.checked_holders(hashes))] = True
        return found

    def require_classes(self) -> None:
        if not self.memory.classes:
            raise OwlError("The workspace has no classes yet. Add example texts with their labels first.")

    def predict(
        self, texts: Sequence[str], queries: Floats | None = None, progress: Progress | None = None
    ) -> list[Prediction]:
        """Classify texts in parallel. If they must be encoded first, a repeated text is answered only once."""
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
        """Classify texts, and keep the `top` likeliest classes of each. With no classes, every text is unknown."""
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
        """Return `texts × classes`. A class that wasn't scored for a text has zero."""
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
        stored = self.checked_holders(bare) | self.checked_holders(hashes)  # This finds an example with a signature.
        is_counter_example = self.is_checked_counter_example(hashes) | self.is_checked_counter_example(bare)
        known = sigmoid(scores.log_odds + self.scorer.shift(self.unknown_share)).tolist()
        vetoes = np.where(is_counter_example, 0, self._vetoes(reading, hashes, bare)).tolist()
        judgements = []
        for row, scored in enumerate(map(Verdict, scores.candidates, scores.shares, known, vetoes)):
            holders, read_as, verdict = stored.get(row, []), reading.texts[row], None
            own, is_checked = (int(hashes[row]), int(bare[row])), bool(holders or is_counter_example[row])
            guessed = self._guessing.weights(own, is_checked) if self.guesses.digests else {}
            if is_checked:
                verdict = self.scorer.stored_verdict(scored, holders, own)
            elif guessed and None not in guessed:  # Like any example, a guessed one needn't pass the guards.
                vetoed = scored._replace(has_class=scored.has_class * scored.veto)
                verdict = (self.scorer.stored_verdict(vetoed, [], own) or vetoed)._replace(veto=scored.veto)
            verdict = verdict or self._guarded(scored, prepared[row], read_as, reading.queries[row])
            if guessed:
                verdict = self._guessing.mixed(verdict, guessed)
            if self.guesses.digests:
                verdict = self._guessing.tempered(verdict, own, holders)
            evidence = read_as, reading.queries[row], holders, verdict.veto, verdict.denied
            judgements.append(
                Judgement(self._answer(texts[row], verdict), verdict.candidates, verdict.chances, *evidence)
            )
        return judgements

    def _gathered(
        self, work: Callable[[slice], Sequence[T]], blocks: list[slice], progress: Progress | None
    ) -> list[T]:
        """Run `work` on the blocks in parallel, and join the results in order."""
        _ = self.scorer  # Fit now, or every thread would do so.
        answers: list[T] = []
        for some in spread(work, blocks):
            answers += some
            if progress:
                progress(len(answers), blocks[-1].stop)
        return answers

    def _guarded(self, scored: Verdict, prepared: str, read_as: str, query: Floats) -> Verdict:
        """Apply the guards: a new text must be readable, not deny its class, and be unlike the counter-examples."""
        candidates, shares, best = scored.candidates, scored.shares, self.scorer.memory.classes[scored.candidates[0]]
        if _is_unreadable(prepared, self.model.encoder, best):
            return Verdict(candidates, shares, 0.0, needs_encoder="multilingual")
        # A text without letters, such as a number, can have a class only if some example is of that kind too.
        if not has_letter(prepared) and (is_blank(prepared) or not self.memory.holds_wordless):
            return Verdict(candidates, shares, 0.0)
        verdict = scored._replace(has_class=scored.has_class * scored.veto)
        denied = tuple(self._denials(verdict, read_as, query))
        return self.scorer.made_unsure(verdict._replace(denied=denied)) if denied else verdict

    def _denials(self, verdict: Verdict, text: str, query: Floats) -> Iterator[Denial]:
        """Yield the classes that a text denies, among its likeliest and any other whose share is above a half."""
        clauses = clauses_of(text)
        for at in verdict.candidates[: max(1, np.count_nonzero(verdict.shares > 0.5))].tolist():
            seen = self.scorer.memory.classes[at]
            if (example := opposite_example(clauses, query, seen, self.model.encoder)) is not None:
                yield Denial(at, example)

    def _answer(self, text: str, verdict: Verdict) -> Prediction:
        label = None if is_blank(text) else self.memory.classes[verdict.candidates[0]].name
        chance = float(verdict.has_class * verdict.shares[0])
        prediction = Prediction(label, chance, self.threshold, 1 - verdict.has_class, verdict.needs_encoder)
        return self.scorer.completed(prediction, verdict)

    def _vetoes(self, reading: Scored, hashes: Ints, bare: Ints) -> Floats:
        """Return the factor, from 0 to 1, by which the nearest counter-example lowers all of a text's probabilities."""
        left = np.ones(len(reading.texts))
        if self.counter_examples.texts:
            margin = _VETO_MARGIN + self.scorer.overlap * (_VETO_MARGIN_IN_OVERLAP - _VETO_MARGIN)
            for at, rows in group_positions(reading.scores.candidates[:, 0]).items():
                to_class = self.memory.classes[at].neighbour_index.top_cosines(reading.queries[rows], 1)[:, 0]
                if against := self.scorer.evidence_against(self.memory.classes[at]):
                    to_counter_example = against.top_cosines(reading.queries[rows], 1)[:, 0]
                    left[rows] = sigmoid((to_class - to_counter_example + margin) / _VETO_SOFTNESS)
        return self._guessing.tempered_vetoes(left, hashes, bare) if None in self.guesses.digests else left


def _blocks(count: int) -> list[slice]:
    return equal_loads([1] * count, _QUERIES_AT_ONCE)


def _is_unreadable(text: str, encoder: Encoder, likeliest: SeenClass) -> bool:
    """Return whether a text is in a language that the encoder can't read.

    Language identification is slow, so it runs last, on the few texts that cheaper tests leave in doubt.
    """
    if encoder.name not in ENGLISH_ONLY or is_title(text) or not may_be_foreign(text := excerpt(text)):
        return False
    if _share(words := words_of(text), lambda word: not encoder.knows(word)) < _OUT_OF_VOCABULARY:
        return False
    longer = [word for word in words if len(word) > _SHORT_WORD]
    return _share(longer, likeliest.used_words.__contains__) < _SHARED and is_foreign(text)


def _share(words: list[str], test: Callable[[str], bool]) -> float:
    """Return the share of the letters that are in words which pass the test."""
    return sum(map(len, filter(test, words))) / max(1, sum(map(len, words)))
