"""Scoring texts in one state of a workspace. All that differs between single-label and multi-label answers is here."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import safetensors.numpy

from owl_core.decision import multi_label, near_copies, single_label
from owl_core.decision.denial import Denial
from owl_core.decision.frame import FramePrior
from owl_core.decision.multi_label import MultiLabelFit
from owl_core.decision.single_label import SingleLabelFit
from owl_core.errors import OwlError
from owl_core.matchers import ContextMatcher, Matcher, Scores, prior_shift
from owl_core.memory import Checks, Memory, SeenClass, StoredTexts
from owl_core.memory.classes import NO_TEXTS
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.model import Model
from owl_core.results import FEW_UNKNOWN, LEAST_LISTED, Prediction
from owl_core.utils.levels import parent_of
from owl_core.utils.types import Floats, Ints, Tensors

MOST_CLASSES = 300  # With more, each class would have too few examples in the fit for it to gain anything.
_METHOD = b"fit 2"  # Change it with the method, and let a migration delete the stored fits, which are then ignored.
_CHECKSUM_BYTES = 16

Correction = TypeVar("Correction", SingleLabelFit, MultiLabelFit)


class Verdict(NamedTuple):
    """One text's scores, after the guards have been applied to them."""

    candidates: Ints
    shares: Floats
    """Each candidate's probability, given that the text has a class."""
    has_class: float
    veto: float = 1.0
    """The factor by which the counter-examples lowered its probabilities."""
    denied: tuple[Denial, ...] = ()
    needs_encoder: str | None = None

    @property
    def chances(self) -> Floats:
        return self.has_class * self.shares

    def with_chances(self, chances: Floats, has_class: float) -> "Verdict":
        """Give the candidates these probabilities, and put the likeliest first again."""
        order, has_class = np.argsort(-chances, kind="stable"), float(max(has_class, chances.max()))
        return self._replace(candidates=self.candidates[order], shares=chances[order] / has_class, has_class=has_class)


@dataclass(frozen=True, eq=False)
class Fit(Generic[Correction]):
    """All that is computed from a workspace's examples. The file stores it, so that opening fits nothing."""

    surplus: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """The near copies that are hidden from the matcher, as `near_copies.surplus` lists them."""
    correction: Correction | None = None
    """The fitted model that corrects the matcher's scores, or None if the matcher decides alone."""

    @staticmethod
    def of(scorer: "Scorer[Correction]") -> "Fit[Correction]":
        """Fit to a scorer's contents. The paper's matcher gets no fit, so that it answers as the paper describes."""
        can_be_fitted = isinstance(scorer.matcher, ContextMatcher) and 0 < len(scorer.memory.classes) <= MOST_CLASSES
        return scorer.new_fit() if can_be_fitted else Fit()

    def to_bytes(self) -> bytes:
        tensors = {"surplus": self.surplus} | (_as_tensors(self.correction) if self.correction else {})
        contents = safetensors.numpy.save({name: np.require(array, None, "C") for name, array in tensors.items()})
        return _checksum(contents) + contents

    @staticmethod
    def from_bytes(stored: bytes, kind: type[Correction]) -> "Fit[Correction] | None":
        """Read a stored fit. Return None if it is damaged, or was made by another version of the method."""
        if stored[:_CHECKSUM_BYTES] != _checksum(contents := stored[_CHECKSUM_BYTES:]):
            return None
        tensors = safetensors.numpy.load(contents)
        return Fit(tensors.pop("surplus"), _from_tensors(kind, tensors) if tensors else None)


def _checksum(contents: bytes) -> bytes:
    return hashlib.sha256(_METHOD + contents).digest()[:_CHECKSUM_BYTES]


def _as_tensors(part: Any, path: str = "correction") -> Tensors:
    """Flatten nested dataclasses of arrays, naming each array by its dotted path."""
    if not is_dataclass(part):
        return {path: part}
    return {
        key: array for name, each in vars(part).items() for key, array in _as_tensors(each, f"{path}.{name}").items()
    }


def _from_tensors(kind: Any, tensors: Tensors, path: str = "correction") -> Any:
    if path in tensors:
        return tensors[path]
    return kind(**{each.name: _from_tensors(each.type, tensors, f"{path}.{each.name}") for each in fields(kind)})


def fitted_scorer(
    memory: Memory, counter_examples: StoredTexts, model: Model, checks: Checks | None, stored: bytes | None
) -> "Scorer[Any]":
    """Return the scorer for this kind of workspace. A fit is computed only if none is cached or stored."""
    matcher, of_no_class = model.matcher, counter_examples
    if checks is None:
        scorer: Scorer[Any] = SingleLabelScorer(memory, counter_examples, matcher, SingleLabelFit)
    else:
        scorer = MultiLabelScorer(memory, counter_examples, matcher, MultiLabelFit, checks=checks)
        of_no_class = NO_TEXTS  # A counter-example may have been checked for only some of the classes.

    def fitted() -> tuple[Fit[Any], Memory | None, FramePrior | None]:
        fit = Fit.from_bytes(stored or b"", scorer.correction_type) or Fit.of(scorer)
        thinned = near_copies.thinned(memory, fit.surplus) if len(fit.surplus) else None
        has_prior = isinstance(matcher, ContextMatcher)
        return fit, thinned, FramePrior.of(thinned or memory, of_no_class, model.encoder) if has_prior else None

    fit, thinned, frame = memory.cached("fit", (counter_examples, matcher, checks), fitted)
    return replace(scorer, fit=fit, memory=thinned or memory, frame=frame)


@dataclass(frozen=True)
class Scorer(ABC, Generic[Correction]):
    """The matcher and the fit together, with the rules that depend on how many classes a text may have."""

    memory: Memory
    """The workspace's classes, in their usual positions, but without the surplus of near copies."""
    counter_examples: StoredTexts
    matcher: Matcher
    correction_type: type[Correction]
    fit: Fit[Correction] = field(default_factory=Fit)
    frame: FramePrior | None = None

    @property
    def overlap(self) -> float:
        """How much the classes overlap, from 0 to 1. Where they do, a low score is weak evidence of a new subject.

        A frame's classes are taken to overlap until they have enough examples to tell.
        """
        fitted = float(self.fit.correction.overlap) if self.fit.correction else 0
        return max(fitted, self.frame.strength if self.frame else 0)

    def score(self, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score prepared texts, likeliest class first."""
        matched = self.matcher.score(self.memory, texts, queries, () if self.fit.correction or self.frame else also)
        scores = self._corrected(matched, texts, queries)
        if np.isnan(scores.log_odds).any():  # Damage can leave statistics that look whole and make no sense.
            raise OwlError("This workspace is damaged: its probabilities are not numbers. Restore it from a copy.")
        return scores.ranked()

    def shift(self, unknown_share: float | None) -> float:
        """Return what a stated share of unknown texts adds to the log-odds that a text has a class.

        The share replaces the one that was assumed: the matcher's own or, where classes overlap, the fit's "few".
        """
        if unknown_share is None:
            return 0
        alone, fitted = self.matcher.shift(self.memory, unknown_share), prior_shift(FEW_UNKNOWN, unknown_share)
        return alone + self.overlap * (fitted - alone)

    @abstractmethod
    def new_fit(self) -> Fit[Correction]: ...

    @abstractmethod
    def _corrected(self, matched: Scores, texts: Sequence[str], queries: Floats) -> Scores: ...

    @property
    @abstractmethod
    def reads_clauses(self) -> bool:
        """Whether each clause of a text must be scored too, to find all of its classes."""

    @abstractmethod
    def stored_verdict(self, scored: Verdict, holders: list[int], digests: Sequence[int]) -> Verdict | None:
        """Return the verdict on an example or counter-example, or None to judge it as a new text.

        `holders` are the classes that have it as an example. `digests` are those of the text, as given and as prepared.
        """

    @abstractmethod
    def made_unsure(self, verdict: Verdict) -> Verdict:
        """Lower the share of each class that the text denies to a half at most."""

    @abstractmethod
    def with_guesses(self, verdict: Verdict, weights: Floats) -> Verdict:
        """Mix a verdict with the guesses about its own text. `weights` has one for each candidate, or else zero."""

    @abstractmethod
    def lowered(self, verdict: Verdict, lost: Floats) -> Verdict:
        """Take this much from each candidate's probability."""

    @abstractmethod
    def evidence_against(self, seen: SeenClass) -> NeighbourIndex | None:
        """Return the counter-examples that count against a class."""

    @abstractmethod
    def completed(self, prediction: Prediction, verdict: Verdict) -> Prediction:
        """Add to a prediction of the likeliest class what this kind of workspace reports about other classes."""


class SingleLabelScorer(Scorer[SingleLabelFit]):
    """A text has one class at most, so the classes compete for it."""

    def new_fit(self) -> Fit[SingleLabelFit]:
        surplus = near_copies.surplus(self.memory)
        return Fit(
            surplus, single_label.fit(near_copies.thinned(self.memory, surplus), self.counter_examples, self.matcher)
        )

    def _corrected(self, matched: Scores, texts: Sequence[str], queries: Floats) -> Scores:
        correction = self.fit.correction
        scores = correction.apply(matched, len(self.memory.classes), texts, queries) if correction else matched
        return self.frame.apply(scores, matched, texts, queries) if self.frame else scores

    @property
    def reads_clauses(self) -> bool:
        return False

    def stored_verdict(self, scored: Verdict, holders: list[int], digests: Sequence[int]) -> Verdict | None:
        """Share an example equally between the classes that hold it. A counter-example is left to its own veto."""
        if not holders:
            return None
        ranked = np.array(list(dict.fromkeys([*scored.candidates.tolist(), *holders])))
        ranked = ranked[np.argsort(~np.isin(ranked, holders), kind="stable")]
        return Verdict(ranked, np.isin(ranked, holders) / len(holders), 1.0)

    def made_unsure(self, verdict: Verdict) -> Verdict:
        """Cap the likeliest class at a half, and divide what it loses equally among the others."""
        shares = verdict.shares
        return verdict._replace(shares=np.minimum(shares + max(shares[0] - 0.5, 0) / max(len(shares) - 1, 1), 0.5))

    def with_guesses(self, verdict: Verdict, weights: Floats) -> Verdict:
        """Guesses of several classes contradict each other, so they share the weight of one."""
        own = weights / np.count_nonzero(weights)
        has_class = own.sum() + (1 - own.sum()) * verdict.has_class
        return verdict.with_chances(own + (1 - own.sum()) * verdict.chances, has_class)

    def lowered(self, verdict: Verdict, lost: Floats) -> Verdict:
        """What the likeliest class loses is divided equally among the others and no class."""
        part = lost[0] / len(self.memory.classes)
        return verdict.with_chances(verdict.chances - lost + part * (lost == 0), verdict.has_class - part)

    def evidence_against(self, seen: SeenClass) -> NeighbourIndex:
        return self.counter_examples.neighbour_index

    def completed(self, prediction: Prediction, verdict: Verdict) -> Prediction:
        """Add the probability of the likeliest class's parent, which is the sum over the parent's classes."""
        if (family := self.memory.family_numbers) is None or not parent_of(prediction.best_label or ""):
            return prediction
        siblings, chances = family[verdict.candidates] == family[verdict.candidates[0]], verdict.chances
        # If the text denies an example, the doubt isn't between siblings, so adding theirs up mustn't remove it.
        together = chances[:1] if verdict.denied else chances[siblings]
        return replace(prediction, parent_probability=min(float(together.sum()), verdict.has_class))


@dataclass(frozen=True)
class MultiLabelScorer(Scorer[MultiLabelFit]):
    """A text may have several classes, so each class is scored on its own."""

    checks: Checks = field(kw_only=True)

    def new_fit(self) -> Fit[MultiLabelFit]:
        return Fit(correction=multi_label.fit(self.memory, self.counter_examples, self.checks))

    def _corrected(self, matched: Scores, texts: Sequence[str], queries: Floats) -> Scores:
        if not isinstance(self.matcher, ContextMatcher):  # The paper's matcher already scores each class on its own.
            return matched
        logits, correction = multi_label.matcher_logits(matched, len(self.memory.classes)), self.fit.correction
        scores = correction.apply(logits, texts, queries) if correction else multi_label.as_scores(logits)
        if not self.frame:
            return scores
        # Until the fit takes over, a class is at least as likely as it would be if a text could have only one.
        as_one = self.frame.apply(matched, matched, texts, queries)
        weight = min(self.frame.strength, 1 - float(correction.fit_weight) if correction else 1)
        return multi_label.at_least(scores, as_one, weight)

    @property
    def reads_clauses(self) -> bool:
        """The matcher finds one subject in a text, and so does a fit until enough examples have several classes."""
        return not (self.fit.correction and self.fit.correction.knows_mixtures)

    def stored_verdict(self, scored: Verdict, holders: list[int], digests: Sequence[int]) -> Verdict:
        """Give a stored text its own classes. It may get others too, but only those that it wasn't checked for."""
        checked = next(filter(None, map(self.checks.of, digests)), frozenset[int]())
        is_open = np.array([self.memory.classes[at].id not in checked for at in scored.candidates.tolist()])
        chances = np.where(np.isin(scored.candidates, holders), 1, scored.chances * is_open)
        order, best = np.argsort(-chances, kind="stable"), float(chances.max())
        return Verdict(scored.candidates[order], chances[order] / (best or 1), best, veto=float(bool(holders)))

    def made_unsure(self, verdict: Verdict) -> Verdict:
        """The other classes keep their shares, so one of them may now be the likeliest."""
        is_denied = np.isin(verdict.candidates, [denial.position for denial in verdict.denied])
        shares = np.where(is_denied, np.minimum(verdict.shares, 0.5), verdict.shares)
        order = np.argsort(-shares, kind="stable")
        return verdict._replace(candidates=verdict.candidates[order], shares=shares[order])

    def with_guesses(self, verdict: Verdict, weights: Floats) -> Verdict:
        has_class = weights.max() + (1 - weights.max()) * verdict.has_class
        return verdict.with_chances(weights + (1 - weights) * verdict.chances, has_class)

    def lowered(self, verdict: Verdict, lost: Floats) -> Verdict:
        return verdict.with_chances(verdict.chances - lost, verdict.has_class - lost[0])

    def evidence_against(self, seen: SeenClass) -> NeighbourIndex | None:
        """A counter-example counts only against the classes that it was checked or guessed to lack."""
        every = self.counter_examples
        if (checked := self.checks.table(every.digests, [seen], or_guessed=True)[:, 0]).all():
            return every.neighbour_index
        return NeighbourIndex(every.vectors[checked]) if checked.any() else None

    def completed(self, prediction: Prediction, verdict: Verdict) -> Prediction:
        """Add the other classes that the text may have, with their probabilities."""
        classes, chances = self.memory.classes, verdict.chances
        others = range(1, np.count_nonzero(chances > LEAST_LISTED))
        return replace(
            prediction, others=tuple((classes[verdict.candidates[at]].name, float(chances[at])) for at in others)
        )
