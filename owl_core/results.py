"""The immutable results that a `Classifier` returns, and the validation and wording of its settings and answers."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from numbers import Real
from typing import Literal, NamedTuple, Self

from owl_core.errors import OwlError
from owl_core.utils.levels import parent_of
from owl_core.utils.text import counted, folded

DEFAULT_THRESHOLD = 0.5
FEW_UNKNOWN = 0.1
UNKNOWN_SHARES = {"not sure": None, "few": FEW_UNKNOWN, "about half": 0.5, "most": 0.8}
Z_95 = 1.96  # A 95% interval reaches this many standard errors to each side.


def validated_threshold(value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise OwlError(f"The threshold must be a number from 0 up to, but not including, 1. It can't be {value!r}.")
    return float(value)


def validated_share(value: object) -> float | None:
    """Read a share of texts that have no class: one of `UNKNOWN_SHARES`, a number up to 1, or a percentage."""
    share = value
    if isinstance(value, str):
        words = folded(value)
        with suppress(ValueError):
            share = float(words[:-1]) / 100 if words.endswith("%") else float(words)
        share = UNKNOWN_SHARES.get(words, share)
    if share is None:
        return None
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        choices = ", ".join(f"“{words}”" for words in UNKNOWN_SHARES)
        raise OwlError(f"The share of texts with no class can't be {value!r}. Say {choices}, or a number from 0 to 1.")
    return float(share)


def share_in_words(share: float | None) -> str:
    return next((words for words, value in UNKNOWN_SHARES.items() if value == share), None) or f"{share:.0%}"


def threshold_in_words(threshold: float) -> str:
    """Format a threshold as `50%` or `87.3%`. One that was computed for a precision is seldom a whole percentage."""
    return f"{100 * threshold:g}%"


def unread_in_words(count: int, preset: str) -> str:
    """Explain that `count` texts were rejected for their language, and that the encoder `preset` would read them."""
    were, their, them = ("was", "its", "it") if count == 1 else ("were", "their", "them")
    return (
        f"{counted(count, 'text')} {were} rejected for {their} language: this workspace's encoder reads only English. "
        f"The {preset} encoder would read {them}."
    )


LEAST_LISTED = 0.01
"""`Prediction.others` lists only the classes whose probability is above this."""

Outcome = Literal["accepted", "unsure", "unknown"]
OUTCOMES: tuple[Outcome, ...] = ("accepted", "unsure", "unknown")


@dataclass(frozen=True, slots=True)
class Prediction:
    """The answer for one text. `best_label` is the likeliest class even if rejected, and None for an empty text."""

    best_label: str | None
    probability: float
    threshold: float
    unknown_probability: float = 0.0
    """The chance that the text has no class at all."""
    needs_encoder: str | None = None
    """The preset that would read the text, if it was rejected because the workspace's encoder lacks its language."""
    parent_probability: float = 0.0
    """The summed probability of the likeliest class and its siblings, or zero if the class has no parent."""
    others: tuple[tuple[str, float], ...] = ()
    """In a multi-label workspace, the other classes above 1% with their probabilities, likeliest first."""

    @property
    def outcome(self) -> Outcome:
        return self.outcome_if_rejected if self.rejected else "accepted"

    @property
    def outcome_if_rejected(self) -> Outcome:
        """Unsure if the text probably has one of the classes, and otherwise unknown. No threshold changes this."""
        return "unsure" if self.best_label is not None and self.unknown_probability < 0.5 else "unknown"

    @property
    def rejected(self) -> bool:
        return self.probability <= self.threshold

    @property
    def label(self) -> str | None:
        """The predicted class, or None if the text was rejected."""
        return None if self.rejected else self.best_label

    @property
    def parent(self) -> str | None:
        """The predicted top-level class, if classes have two levels. A text that is unsure among siblings has one."""
        parent = parent_of(self.best_label or "")
        return parent and self.rolled_up().label

    def rolled_up(self) -> Self:
        """Return the answer among the top-level classes. An unknown text stays unknown."""
        together = self.parent_probability if self.outcome_if_rejected == "unsure" else 0
        label = parent_of(self.best_label or "") or self.best_label
        return replace(self, best_label=label, probability=max(self.probability, together), parent_probability=0)

    @property
    def labels(self) -> tuple[str, ...]:
        """Every class above the threshold, likeliest first. A single-label workspace gives one at most."""
        if self.label is None:
            return ()
        return self.label, *(label for label, probability in self.others if probability > self.threshold)

    def at(self, threshold: float) -> Self:
        """Return this prediction as it would be at another threshold. The text isn't classified again."""
        return replace(self, threshold=validated_threshold(threshold))

    def __repr__(self) -> str:
        several = f"labels={self.labels!r}, " if len(self.labels) > 1 else ""
        return (
            f"Prediction(label={self.label!r}, {several}outcome={self.outcome!r}, best_label={self.best_label!r}, "
            f"probability={self.probability:.3f})"
        )


Polarity = Literal["positive", "negative", "mixed", "neutral"]
POLARITIES: tuple[Polarity, ...] = ("positive", "negative", "mixed", "neutral")


@dataclass(frozen=True, slots=True)
class Sentiment:
    """What one text says of one class."""

    polarity: Polarity | None
    """None if the text is empty, or in a language that the sentiment model lacks."""
    probability: float = 0.0
    phrase: str = ""
    """The part of the text that says so."""
    checked: bool = False
    """Whether a person gave this polarity. Its probability is then 1."""
    probabilities: tuple[float, ...] = field(default=(0.0,) * len(POLARITIES), repr=False)
    """The probability of each of `POLARITIES`, or all zeros if there is no polarity."""


def lacks_sentiment(sentiments: Mapping[str, Sentiment]) -> bool:
    """Tell whether one of a text's classes has no polarity, which is so in a language that the model lacks."""
    return any(each.polarity is None for each in sentiments.values())


def no_sentiment_in_words(count: int) -> str:
    """Explain that `count` texts have no sentiment because of their language."""
    have = "has" if count == 1 else "have"
    return f"{counted(count, 'text')} {have} no sentiment, because the sentiment model reads only English."


@dataclass(frozen=True, slots=True)
class Example:
    """A stored text of a class. Its id stays the same when it is edited or moved."""

    id: int
    text: str
    label: str
    checked: bool = True
    """False for a guess, such as a text of a proposed class that nobody has looked at."""
    by_assistant: bool = False
    """Whether it is a guess that the user's language model made."""


@dataclass(frozen=True, slots=True)
class Conflict:
    """A text that has been given several classes."""

    text: str
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AddReport:
    """What adding examples did, or would do."""

    added: dict[str, int]
    """The number of new examples in each class that gets any."""
    new_classes: tuple[str, ...]
    duplicates: int
    """Rows left out because their class has the text already, or because they repeat an earlier row."""
    blank: int
    """Rows left out because their text or their label is empty."""
    conflicts: tuple[Conflict, ...]
    """Texts among these rows that end up under several classes. They are stored under each."""
    relabelled: tuple[Conflict, ...] = ()
    """Stored texts that these rows give another class, each with the classes that only the workspace gives it."""
    moved: int = 0
    """How many of the `relabelled` texts leave their old classes: all with `move`, and otherwise none."""
    described: tuple[str, ...] = ()
    """The classes that get a new description."""
    counter_examples: int = 0
    """The number of texts that are stored as belonging to no class."""
    checked: int = 0
    """In a multi-label workspace, the number of texts that are now checked for more classes."""
    guesses: int = 0
    """How many of the new examples and counter-examples are guesses."""
    confirmed: int = 0
    """The number of earlier guesses that these rows agree with, and that are now checked."""
    replaced: int = 0
    """The number of earlier guesses that these rows contradict, and that are removed."""
    outvoted: tuple[Conflict, ...] = ()
    """Repeated texts whose rows disagree, each with the classes that the majority gave it."""
    ties: tuple[Conflict, ...] = ()
    """Repeated texts whose rows are evenly split, each with the tied classes. The text gets all of those."""
    sentiments: int = 0
    """The number of sentiment labels that are new or changed."""
    contradicted_sentiments: int = 0
    """The number of stored sentiments that these rows contradict, and that stay. It is 0 with `move`."""

    @property
    def changes_anything(self) -> bool:
        of_labels = self.moved, self.counter_examples, self.checked, self.confirmed, self.replaced
        return any([self.added, self.new_classes, self.described, self.sentiments, *of_labels])

    @property
    def total(self) -> int:
        return sum(self.added.values())

    @property
    def summary(self) -> str:
        """The counts in plain text, worded to be true both before and after adding."""
        parts = [f"{counted(self.total, 'new example')} in {counted(len(self.added), 'class')}"]
        if not self.added:
            parts = [] if self.new_classes else ["No new examples"]
        if new := len(self.added.keys() & self.new_classes):
            parts[0] += f" ({new:,} new)"
        further = [
            (len(self.new_classes) - new, "new class", " with no examples"),
            (self.counter_examples, "counter-example", ""),
            (self.guesses, "label", " stored as not checked yet"),
            (self.confirmed, "earlier guess", " confirmed"),
            (self.replaced, "earlier guess", " replaced"),
            (len(self.described), "description", ""),
            (self.sentiments, "sentiment", ""),
            (self.contradicted_sentiments, "sentiment", " left out in favour of the stored one"),
            (self.moved, "text", " moved from another class"),
            (self.duplicates, "duplicate", " left out"),
            (self.blank, "row", " with an empty text or label left out"),
            (len(self.outvoted), "repeated text", " settled by the majority of the rows"),
            (len(self.ties), "repeated text", " with a tie between the rows"),
            (len(self.conflicts), "text", " under more than one class"),
        ]
        parts += [counted(count, noun) + ending for count, noun, ending in further if count]
        return "; ".join(parts) + "."


@dataclass(frozen=True, slots=True)
class Share:
    """A fraction with its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def wilson(cls, share: float, size: float) -> "Share":
        """Return the share that a random sample of this size has, with Wilson's score interval."""
        centre, spread = share * size + Z_95**2 / 2, Z_95 * (size * share * (1 - share) + Z_95**2 / 4) ** 0.5
        return cls(share, max(0, (centre - spread) / (size + Z_95**2)), min(1, (centre + spread) / (size + Z_95**2)))


@dataclass(frozen=True, slots=True)
class Decision:
    """The classes that a person chose for one row of a kept file."""

    labels: tuple[str, ...]
    """Empty for no class."""
    time: datetime
    person: str = ""
    sampled: bool = False
    """Whether the row was drawn at random, and so tells how often the unchecked rows are right."""
    partial: bool = False
    """Whether the person judged only these classes and not the others. The row then doesn't count as checked."""
    change: int | None = field(default=None, compare=False, repr=False)
    """The id of the change that saved it, on a decision that `note` or `confirm` has just returned."""


@dataclass(frozen=True, slots=True)
class Change:
    """One entry in a workspace's history."""

    id: int
    """The revision that it made."""
    description: str
    time: datetime
    source: str = ""
    """Where it came from: `library`, `command`, `workbench` or `service`. Format 1 didn't record that."""
    user: str = ""
    """The account that ran the program."""


_FEWEST_FOR_MOST = 3  # One or two texts may well be one person's, however small the workspace is.


class Trace(NamedTuple):
    """One thing that forgetting erases."""

    kind: str
    place: str
    """Its class, or its file and row. Empty if the kind says all."""
    excerpt: str


@dataclass(frozen=True)
class Traces:
    """What forgetting a text erases. It is false if there is nothing to erase."""

    found: tuple[Trace, ...]
    texts: int
    """The number of examples, counter-examples, rejected texts and kept rows that go, without those of the history."""
    total: int = field(compare=False)
    """The number of those that the workspace has."""
    emptied: tuple[str, ...] = ()
    """The classes that go, because nothing else is left of them."""
    dismissed: int = 0
    """The number of dismissed texts of which only a hash is left. A hash can't be searched, so they all go."""

    def __bool__(self) -> bool:
        return bool(self.found or self.dismissed)

    @property
    def is_most(self) -> bool:
        """Whether more than half of the workspace's texts go, which suggests that the text names no one person."""
        return self.texts >= _FEWEST_FOR_MOST and 2 * self.texts > self.total

    @property
    def counts(self) -> str:
        """The number of traces of each kind, in words."""
        parts = [counted(number, kind) for kind, number in Counter(each.kind for each in self.found).items()]
        if self.dismissed:
            parts.append(f"what is left of {counted(self.dismissed, 'dismissed text')}")
        return ", ".join(parts)

    @property
    def summary(self) -> str:
        nothing = "Nothing in this workspace or its history contains that text. Check the spelling, or try part of it."
        sentences = [f"Found {replace(self, dismissed=0).counts}." if self.found else nothing]
        if self.dismissed:
            sentences.append(
                f"OWL has only a hash of {counted(self.dismissed, 'dismissed text')}, and a hash can't be searched. "
                "Such hashes would be erased, so a text that is collected again would return to the inbox."
            )
        if self.emptied:
            sentences.append(f"Nothing would be left of {', '.join(f'“{name}”' for name in self.emptied)}.")
        if self.is_most:
            sentences.append(f"That is most of the workspace: {self.texts:,} of its {self.total:,} texts and rows.")
        return " ".join(sentences)
