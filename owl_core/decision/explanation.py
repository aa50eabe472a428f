"""A prediction with its evidence, and the reason for it in words."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Literal, Self

from owl_core.preparation import Passage
from owl_core.results import Prediction, threshold_in_words
from owl_core.utils.text import canonical, counted

Cause = Literal["accepted", "empty", "conflict", "counter-example", "torn", "far", "few examples", "unusual", "unsure"]

FEW_EXAMPLES = 5  # Below this, a class has no usual range to speak of.
_FAR = 0.55  # A text is far if its best cosine is below this share of the usual one between neighbouring examples.
_RIVAL = 0.25  # A text is torn between two classes if the second is likelier than this.
_NEAR_RIVAL = 0.5  # An unsure text is also torn if the second class has this share of the first one's probability.
_UNUSUAL = 0.3  # A text is unusual for a class if its `Standing.rank` is no higher than this.
_USUAL_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A stored text near another text, with the cosine between the two."""

    id: int
    text: str
    similarity: float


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
    """The classes that have this very text as an example."""
    standing: Standing | None = None
    counter_example: Neighbour | None = None
    """The counter-example that lowered the probabilities, if any did."""
    passages: tuple[Passage, ...] = ()
    """The visible text in consecutive runs, each either read or ignored, as a signature is."""
    read_as: str | None = None
    """What was judged in the text's place, if anything: the text without its typos, or one of its sentences."""
    denies: str | None = None
    """An example of the likeliest class that says the opposite, which leaves the answer unsure."""
    multi_label: bool = False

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
            "unusual": self.standing.rank <= _UNUSUAL and answer.probability <= _USUAL_THRESHOLD,
        }
        return next((cause for cause, found in findings.items() if found), "unsure" if unsure else "far")

    @property
    def reason(self) -> str:
        """The verdict and its cause, in plain text."""
        if not self.standing:
            return "The text is empty, so there is nothing to classify."
        answer, verdict = self.prediction, self._verdict(self.standing)
        if answer.rejected and answer.probability > _USUAL_THRESHOLD and self.cause not in ("unsure", "conflict"):
            verdict += (
                f" It is rejected only because the threshold is raised to {threshold_in_words(answer.threshold)}."
            )
        if answer.rejected and answer.parent:
            verdict += f" It counts under “{answer.parent}”, at {answer.parent_probability:.0%}."
        return verdict if self.read_as is None else f"{verdict} It was read as “{self.read_as}”."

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
            case "accepted" if self.held_by:
                return f"This is {best}: the text is one of its examples."
            case "accepted":
                return f"This is {best}, at {chance}."
            case "conflict":
                classes = " and ".join(f"“{label}”" for label in self.held_by)
                return f"This very text is an example of {classes}. Remove it from all but one of them."
            case "counter-example" if self.counter_example:
                if canonical(self.counter_example.text) == canonical(self.text):
                    return "You confirmed this very text as belonging to no class."
                return f"It is like “{self.counter_example.text}”, which you confirmed as belonging to no class."
            case _ if self.denies is not None:
                return f"It is worded like “{self.denies}”, an example of {best}, but seems to say the opposite."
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
