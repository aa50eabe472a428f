"""Explaining one answer: its classes with their neighbours, the words that matter, and the reason that follows."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.decision.rereading import read
from owl_core.errors import OwlError
from owl_core.memory import SHORTLIST, Group, SeenClass
from owl_core.preparation import Passage, clauses, passages, prepare
from owl_core.results import DEFAULT_THRESHOLD, Prediction, threshold_in_words
from owl_core.utils.arrays import top_indices
from owl_core.utils.text import canonical, counted, digests, has_letter
from owl_core.utils.types import Floats

Cause = Literal["accepted", "empty", "conflict", "counter-example", "torn", "far", "few examples", "unusual", "unsure"]

FEW_EXAMPLES = 5  # Below this, a class has no usual range to speak of.
_FAR = 0.55  # A text is far if its best cosine is below this share of the usual one between neighbouring examples.
_RIVAL = 0.25  # A text is torn between two classes if the second is likelier than this.
_NEAR_RIVAL = 0.5  # An unsure text is also torn if the second class has this share of the first one's probability.
_UNUSUAL = 0.3  # A text is unusual for a class if its `Standing.rank` is no higher than this.

# Leaving a word out costs a pass of the encoder. So a long text is split into runs of words, and a huge one is skipped.
_MOST_PARTS, _MOST_CHARACTERS_ENCODED = 40, 200_000
_PHRASE_FROM = 0.05  # A clause is shown as evidence for a class only above this probability.
_USUAL_NEARNESS = 0.7  # The cosine assumed between an example and its nearest neighbour if no class has two examples.


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A stored text near another text, with the cosine between the two."""

    id: int
    text: str
    similarity: float
    checked: bool = True
    """False for a guess, such as a text of a proposed class that nobody has looked at."""


@dataclass(frozen=True, slots=True)
class ClassScore:
    """How well one class fits a text, and its nearest examples, nearest first."""

    label: str
    probability: float
    neighbours: tuple[Neighbour, ...]
    phrase: str | None = None
    """In a multi-label workspace, the sentence or clause that speaks most for the class, if the text has several."""


@dataclass(frozen=True, slots=True)
class Standing:
    """Where a text falls among its likeliest class's own examples. Nearness is the mean cosine to the k nearest."""

    nearness: float
    members: tuple[float, ...]
    """The nearness of up to 100 of the examples, each left out in turn, lowest first. A class of one has none."""
    class_size: int
    """The number of the class's examples, which is zero if it has only a name so far."""
    usual_similarity: float
    """The mean cosine between an example and its nearest neighbour in its class, over all classes."""

    @property
    def rank(self) -> float:
        """The share of the examples that are no nearer to their class than the text is."""
        return bisect_right(self.members, self.nearness) / max(1, len(self.members))


@dataclass(frozen=True, slots=True)
class WordEffect:
    """How much a class's probability owes to one word: positive if it pulls toward the class, negative if away."""

    word: str
    effect: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """A prediction with its evidence. `scores` has each class, likeliest first, and none for an empty text."""

    text: str
    prediction: Prediction
    scores: tuple[ClassScore, ...]
    held_by: tuple[str, ...] = ()
    """The classes that have this very text as a checked example."""
    standing: Standing | None = None
    counter_example: Neighbour | None = None
    """The counter-example that lowered the probabilities, if any did."""
    passages: tuple[Passage, ...] = ()
    """The visible text in consecutive runs, each either read or ignored, as a signature is."""
    read_as: str | None = None
    """What was judged in the text's place, if anything: the text without its typos, or one of its sentences."""
    denies: str | None = None
    """An example that says the opposite of the text. It belongs to the first of `denied_labels`."""
    multi_label: bool = False
    guessed_as: tuple[str, ...] = ()
    """The classes that have this very text as a guess, which nobody has checked."""
    by_assistant: bool = False
    """Whether the user's language model made such a guess."""
    denied_labels: tuple[str, ...] = ()
    """The classes that were held back because the text says the opposite of their examples."""

    @property
    def rivals(self) -> tuple[ClassScore, ...]:
        """For an unsure text, the two likeliest classes, to be set side by side. Otherwise none."""
        return self.scores[:2] if self.prediction.outcome == "unsure" and len(self.scores) > 1 else ()

    @property
    def probabilities(self) -> dict[str, float]:
        return {score.label: score.probability for score in self.scores}

    @property
    def cause(self) -> Cause:
        if not self.standing:
            return "empty"
        answer, nearest = self.prediction, max(score.neighbours[0].similarity for score in self.scores)
        far_below = _FAR * self.standing.usual_similarity
        runner_up, unsure = self.scores[1].probability if self.scores[1:] else 0, answer.outcome == "unsure"
        findings: dict[Cause, bool] = {
            "conflict": len(self.held_by) > 1 and not self.multi_label,
            "accepted": not answer.rejected,
            "counter-example": self.counter_example is not None and self.counter_example.similarity >= far_below,
            "far": not unsure and (nearest < far_below or answer.probability == 0),
            "torn": runner_up > _RIVAL or (unsure and runner_up > _NEAR_RIVAL * answer.probability),
            "few examples": self.standing.class_size < FEW_EXAMPLES,
            "unusual": self.standing.rank <= _UNUSUAL and answer.probability <= DEFAULT_THRESHOLD,
        }
        return next((cause for cause, found in findings.items() if found), "unsure" if unsure else "far")

    @property
    def reason(self) -> str:
        """The verdict and its cause, in plain text."""
        if not self.standing:
            return "The text is empty, so there is nothing to classify."
        answer, verdict = self.prediction, self._verdict(self.standing)
        if answer.rejected and answer.probability > DEFAULT_THRESHOLD and self.cause not in ("unsure", "conflict"):
            verdict += (
                f" It is rejected only because the threshold is raised to {threshold_in_words(answer.threshold)}."
            )
        if not answer.rejected and self.denied_labels:
            verdict += f" It seems to say the opposite of {self._denied_example}."
        if answer.rejected and answer.parent:
            verdict += f" It counts under “{answer.parent}”, at {answer.parent_probability:.0%}."
        return verdict if self.read_as is None else f"{verdict} It was read as “{self.read_as}”."

    @property
    def _denied_example(self) -> str:
        return f"“{self.denies}”, an example of “{self.denied_labels[0]}”"

    def _verdict(self, standing: Standing) -> str:
        answer = self.prediction
        best, chance = f"“{answer.best_label}”", f"{answer.probability:.0%}"
        if answer.needs_encoder:
            return (
                "The text doesn't look English, and this workspace's encoder reads only English. "
                f"The {answer.needs_encoder} encoder would read it."
            )
        match self.cause:
            case "accepted" if len(answer.labels) > 1:
                *first, last = (f"“{label}”, at {self.probabilities[label]:.0%}" for label in answer.labels)
                return f"This is {', '.join(first)}, and {last}."
            case "accepted" if not standing.class_size:
                return f"This is {best}, at {chance}. The class has no examples yet."
            case "accepted" if answer.best_label in self.guessed_as:
                how = "The assistant gave it this class" if self.by_assistant else "It was proposed for this class"
                return f"This is probably {best}, at {chance}. {how}, but it isn't checked yet."
            case "accepted" if self.held_by:
                return f"This is {best}: the text is one of its examples."
            case "accepted":
                return f"This is {best}, at {chance}."
            case "conflict":
                classes = " and ".join(f"“{label}”" for label in self.held_by)
                return f"This very text is an example of {classes}. Remove it from all but one of them."
            case "counter-example" if self.counter_example and not self.counter_example.checked:
                if canonical(self.counter_example.text) == canonical(self.text):
                    return "This very text was proposed as belonging to no class, but isn't checked yet."
                return f"It is like “{self.counter_example.text}”, which was proposed as belonging to no class."
            case "counter-example" if self.counter_example:
                if canonical(self.counter_example.text) == canonical(self.text):
                    return "You confirmed this very text as belonging to no class."
                return f"It is like “{self.counter_example.text}”, which you confirmed as belonging to no class."
            case _ if self.denied_labels:
                return f"It is like {self._denied_example}, but seems to say the opposite."
            case "torn":
                second = self.scores[1]
                return f"It is torn between {best}, at {chance}, and “{second.label}”, at {second.probability:.0%}."
        evidence = {
            "far": "The text is far from every example.",
            "few examples": f"It has only {counted(standing.class_size, 'example')}, too few to be sure."
            if standing.class_size
            else "It has no examples yet.",
            "unusual": f"The text is outside its usual range: {1 - standing.rank:.0%} of its examples fit better.",
            "unsure": f"The text is like its examples, but not enough for {threshold_in_words(answer.threshold)}.",
        }
        opening = "It probably has one of your classes" if answer.outcome == "unsure" else "None of your classes fits"
        return f"{opening}: the closest is {best}, at {chance}. {evidence[self.cause]}"

    def at(self, threshold: float) -> Self:
        """Return the explanation with its outcome decided at another threshold. Nothing is scored again."""
        return replace(self, prediction=self.prediction.at(threshold))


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
    best, [digest] = int(judgement.candidates[0]), digests([text]).tolist()
    is_stored = bool(judgement.holders) or digest in classes[best].digests
    return Explanation(
        text,
        judgement.prediction,
        tuple(
            ClassScore(classes[at].name, chances[at], _neighbours(judge, classes[at], query, k), phrases.get(at))
            for at in chances
            if at in shown
        ),
        held_by=tuple(classes[at].name for at in judgement.holders),
        standing=_standing(judge, classes[best], query, stored=is_stored),
        counter_example=_neighbours(judge, judge.counter_examples, query, 1)[0] if judgement.veto < 0.9 else None,
        passages=passages(text),
        read_as=None if judgement.read_as == prepare(text) else judgement.read_as,
        denies=judgement.denied[0].example if judgement.denied else None,
        denied_labels=tuple(classes[denial.position].name for denial in judgement.denied),
        multi_label=judge.multi_label,
        guessed_as=tuple(seen.name for seen in classes if judge.guesses.includes(seen.id, digest)),
        by_assistant=any(judge.guesses.is_assistants(seen.id, digest) for seen in classes),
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


def _neighbours(judge: Judge, among: Group, query: Floats, k: int) -> tuple[Neighbour, ...]:
    if isinstance(among, SeenClass) and among.provisional:
        return (Neighbour(0, f"{among.texts[0]} (its name; no examples yet)", float(among.vectors[0] @ query)),)
    [rows] = among.neighbour_index.nearest(query[None], k)
    cosines = np.clip(among.vectors[rows] @ query, -1, 1)
    is_guess = judge.guesses.includes
    return tuple(
        Neighbour(int(among.ids[row]), among.texts[row], cosine, not is_guess(among.id, int(among.digests[row])))
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)
    )
