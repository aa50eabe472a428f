"""Finding problems in a workspace's examples, such as confused classes and wrong labels, with no test file."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from owl_core.decision.explanation import FEW_EXAMPLES
from owl_core.decision.judge import Judge
from owl_core.evaluation.held_out import HeldOut, hold_out
from owl_core.memory import Memory
from owl_core.results import DEFAULT_THRESHOLD, Example, Prediction
from owl_core.utils.text import counted
from owl_core.utils.types import Progress

_SURE = 0.8  # Another class must be this likely before an example's label is doubted.
_LEAST_CLAIM = 0.25  # Another class must be likelier than this to count as confused with the example's own.
_UNLIKELY = 0.01  # One of a text's several labels is doubted below this.
_TWINS = 0.8  # Of the texts that have either of two classes, the share that have both.
_LOW_RECALL = 0.7
_PLENTY = 50  # examples. A weak class of more is weak for another reason than their number.
# Two classes are confused if this share of both their examples is mixed up, or the second share of one's. Without
# the second, a large class could take all of a small one's examples unnoticed.
_OFTEN_IN_BOTH, _OFTEN_IN_ONE = 0.05, 0.15


@dataclass(frozen=True, slots=True)
class ClassHealth:
    """How a class's examples fare when each is left out. A class of one can't be tested, and has no recall."""

    label: str
    examples: int
    tested: int
    right: int
    rejected: int

    @property
    def recall(self) -> float | None:
        return self.right / self.tested if self.tested else None

    @property
    def is_weak(self) -> bool:
        return self.right < _LOW_RECALL * self.tested

    @property
    def needs_examples(self) -> bool:
        """Whether it is tiny, or is small and mostly fails by rejection, which more varied examples would mend."""
        mostly_rejected = 2 * self.rejected > self.tested - self.right
        return self.examples < FEW_EXAMPLES or (self.examples < _PLENTY and self.is_weak and mostly_rejected)

    @property
    def summary(self) -> str:
        rejected = f", and {self.rejected:,} of {self.tested:,} tested would be rejected" if self.rejected else ""
        return f"“{self.label}” has {counted(self.examples, 'example')}{rejected}."


@dataclass(frozen=True, slots=True)
class Confusion:
    """Two classes, and the examples of either whose likeliest class is the other. Merge them, or sort those out."""

    labels: tuple[str, str]
    examples: tuple[Example, ...]
    """The examples that look more like the other class, the clearest cases first."""
    share: float
    """Of the tested examples of the class `losing`, those that look more like the other."""
    losing: str
    """The class that loses the larger share."""
    shared: int = 0
    """For classes that nearly always occur together, the number of texts that have both.

    `share` is then their part of the texts that have either class.
    """

    def other(self, label: str) -> str:
        return self.labels[label == self.labels[0]]

    @property
    def summary(self) -> str:
        if self.shared:
            return (
                f"“{self.labels[0]}” and “{self.labels[1]}” nearly always go together: {counted(self.shared, 'text')} "
                f"have both, {self.share:.0%} of those with either."
            )
        lost = sum(example.label == self.losing for example in self.examples)
        back = f", and {len(self.examples) - lost:,} the other way" if len(self.examples) > lost else ""
        return (
            f"“{self.losing}” and “{self.other(self.losing)}”: {counted(lost, 'example')} of the first "
            f"({self.share:.0%}) {'looks' if lost == 1 else 'look'} more like the second{back}."
        )


@dataclass(frozen=True, slots=True)
class Suspect:
    """An example that very probably belongs to another class. Move it there, or remove it."""

    example: Example
    claimed_by: str
    probability: float
    """The probability of that class, given that the text has any class."""

    @property
    def summary(self) -> str:
        return f"In “{self.example.label}”, but {_in_words(self.probability)} likely to be “{self.claimed_by}”."


@dataclass(frozen=True, slots=True)
class WrongLabel:
    """One of a text's several labels that doesn't seem to fit it. Remove that example, and the others stay."""

    example: Example
    probability: float

    @property
    def summary(self) -> str:
        return f"Has “{self.example.label}”, which is {_in_words(self.probability)} likely."


@dataclass(frozen=True, slots=True)
class MissingLabel:
    """A class that very probably fits a text, although a person said that it doesn't. Add the label."""

    text: str
    label: str
    probability: float

    @property
    def summary(self) -> str:
        return f"Lacks “{self.label}”, which is {_in_words(self.probability)} likely."


def _in_words(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


@dataclass(frozen=True, slots=True)
class Health:
    """The findings of a health check. Within each kind, the worst comes first."""

    classes: tuple[ClassHealth, ...]
    confusions: tuple[Confusion, ...]
    suspects: tuple[Suspect, ...]
    duplicates: tuple[tuple[Example, ...], ...]
    """The copies of each text that several classes hold. Keep one. A multi-label workspace has none."""
    unchecked: int = 0
    """The examples that were passed over because the workspace is large."""
    wrong_labels: tuple[WrongLabel, ...] = ()
    missing_labels: tuple[MissingLabel, ...] = ()
    """Only a multi-label workspace has wrong and missing labels."""
    unselected_recall: float | None = None
    """If some examples were picked for labelling, as corrections are, the share of the others that get their class."""

    @property
    def needing_examples(self) -> tuple[ClassHealth, ...]:
        return tuple(sorted((each for each in self.classes if each.needs_examples), key=lambda each: each.examples))

    @property
    def findings(self) -> int:
        """How many things there are to look at, of all kinds."""
        return sum(self._counts.values())

    @property
    def _counts(self) -> dict[str, int]:
        return {
            "confused pair": len(self.confusions),
            "doubtful label": len(self.suspects) + len(self.wrong_labels),
            "missing label": len(self.missing_labels),
            "conflicting duplicate": len(self.duplicates),
            "small class": len(self.needing_examples),
        }

    @property
    def summary(self) -> str:
        right, tested = sum(each.right for each in self.classes), sum(each.tested for each in self.classes)
        recall = (
            f"Left out in turn, {right:,} of {counted(tested, 'example')} ({right / tested:.0%}) get their own class."
            if tested
            else "No class has enough checked examples to be tested."
        )
        if self.unselected_recall is not None:
            recall += f" Without the examples that were picked for labelling, it is {self.unselected_recall:.0%}."
        if self.unchecked:
            examples = sum(each.examples for each in self.classes)
            recall = f"Only {examples - self.unchecked:,} of your {examples:,} examples were checked. {recall}"
        if not self.findings:
            return f"{recall} Nothing to look at{' among those checked' if self.unchecked else ''}."
        kinds = ", ".join(counted(count, kind) for kind, count in self._counts.items() if count)
        return f"{recall} To look at: {kinds}."


def check(judge: Judge, progress: Progress | None) -> Health:
    """Find the problems in a workspace's examples. The user's threshold and share of unknown texts are ignored."""
    judge.require_classes()
    found = hold_out(replace(judge, unknown_share=None), progress=progress)
    health = (_of_multi_label if found.multi_label else _of_single_label)(judge, found)
    if len(found.unselected) == len(found) or not (results := found.unselected.answered_examples(DEFAULT_THRESHOLD)):
        return health
    return replace(health, unselected_recall=fmean(example.label in answer.labels for example, answer in results))


def _of_single_label(judge: Judge, found: HeldOut) -> Health:
    """Look for texts that several classes hold, and for examples that another class claims."""
    duplicates = _duplicates(judge.memory)
    copies = {example.id for group in duplicates for example in group}
    results = [pair for pair in found.answered_examples(DEFAULT_THRESHOLD) if pair[0].id not in copies]
    classes, claims = _recalls(judge, results), _claims(results)
    suspects = tuple(claim for claim in claims if claim.probability > _SURE)
    return Health(classes, _confusions(claims, classes), suspects, duplicates, _untested(judge, found))


def _recalls(judge: Judge, results: list[tuple[Example, Prediction]]) -> tuple[ClassHealth, ...]:
    tested = Counter(example.label for example, _ in results)
    right = Counter(example.label for example, answer in results if example.label in answer.labels)
    rejected = Counter(example.label for example, answer in results if answer.rejected)
    sizes = {seen.name: sum(judge.examples_of(seen)) for seen in judge.memory.classes}
    classes = (ClassHealth(name, size, tested[name], right[name], rejected[name]) for name, size in sizes.items())
    return tuple(sorted(classes, key=lambda each: each.recall or 0))


def _untested(judge: Judge, found: HeldOut) -> int:
    """Count the examples that are guesses, or that a sample left out."""
    testable = sum(sum(judge.examples_of(seen)) for seen in judge.memory.classes if len(seen) > 1)
    return testable - sum(map(len, found.examples))


def _of_multi_label(judge: Judge, found: HeldOut) -> Health:
    """Judge each of a text's labels on its own. A text's only label is never removed, but moved to another class."""
    classes = _recalls(judge, found.answered_examples(DEFAULT_THRESHOLD))
    weak = {each.label for each in classes if each.is_weak}  # These miss many texts that do have them.
    claims, suspects, wrong, missing = [], [], [], []
    for text, examples, answer in zip(found.texts, found.examples, found.predictions(DEFAULT_THRESHOLD), strict=True):
        lacking = {answer.best_label: answer.probability, **dict(answer.others)} if answer.best_label else {}
        chances = [lacking.pop(example.label, 0.0) for example in examples]
        rival, claim = next(iter(lacking.items()), ("", 0.0))
        for example, own in zip(examples, chances, strict=True):
            if claim > max(own, _LEAST_CLAIM):
                claims.append(Suspect(example, rival, claim))
            if len(examples) == 1 and claim > _SURE and own < _LEAST_CLAIM:
                suspects.append(claims[-1])
                del lacking[rival]
            elif len(examples) > 1 and own < _UNLIKELY and not answer.rejected and example.label not in weak:
                wrong.append(WrongLabel(example, own))
        missing += [MissingLabel(text, label, chance) for label, chance in lacking.items() if chance > _SURE]
    twins = _twins([[example.label for example in examples] for examples in found.examples])
    confusions = _confusions(sorted(claims, key=lambda each: -each.probability), classes)
    return Health(
        classes,
        confusions=(*twins.values(), *(pair for pair in confusions if pair.labels not in twins)),
        suspects=tuple(sorted(suspects, key=lambda each: -each.probability)),
        duplicates=(),
        unchecked=_untested(judge, found),
        wrong_labels=tuple(sorted(wrong, key=lambda each: (each.probability, each.example.id))),
        missing_labels=tuple(sorted(missing, key=lambda each: -each.probability)),
    )


def _twins(label_lists: list[list[str]]) -> dict[tuple[str, str], Confusion]:
    """Find the pairs of classes that nearly always occur together."""
    sizes = Counter(label for labels in label_lists for label in labels)
    together = Counter(pair for labels in label_lists for pair in combinations(labels, 2))
    return {
        (one, other): Confusion((one, other), (), share, min(one, other, key=sizes.__getitem__), both)
        for (one, other), both in together.most_common()
        if both >= FEW_EXAMPLES and (share := both / (sizes[one] + sizes[other] - both)) >= _TWINS
    }


def _claims(results: list[tuple[Example, Prediction]]) -> list[Suspect]:
    """Return the examples whose likeliest class isn't their own, the clearest cases first.

    An example is known to have a class, so its probabilities are divided by that of having any.
    """
    claims = [
        Suspect(example, other, min(1, answer.probability / (1 - answer.unknown_probability)))
        for example, answer in results
        if (other := answer.best_label) and other != example.label and answer.probability > _LEAST_CLAIM
    ]
    return sorted(claims, key=lambda claim: -claim.probability)


def _confusions(claims: list[Suspect], classes: tuple[ClassHealth, ...]) -> tuple[Confusion, ...]:
    """Find the pairs of classes that often claim each other's examples."""
    tested = {each.label: each.tested for each in classes}
    strayed: dict[tuple[str, str], list[Example]] = defaultdict(list)
    for claim in claims:
        own, other = claim.example.label, claim.claimed_by
        strayed[min(own, other), max(own, other)].append(claim.example)
    pairs = []
    for pair, examples in strayed.items():
        lost = Counter(example.label for example in examples)
        share, losing = max((count / tested[label], label) for label, count in lost.items())
        in_both = len(examples) > max(1, _OFTEN_IN_BOTH * (tested[pair[0]] + tested[pair[1]]))
        if in_both or (lost[losing] > 1 and share > _OFTEN_IN_ONE):
            pairs.append(Confusion(pair, tuple(examples), share, losing))
    return tuple(sorted(pairs, key=lambda pair: (-pair.share, pair.labels)))


def _duplicates(memory: Memory) -> tuple[tuple[Example, ...], ...]:
    copies: dict[int, list[Example]] = defaultdict(list)
    for seen in memory.classes:
        for row, holders in memory.holders(seen.digests[: seen.examples]).items():
            if len(holders) > 1:
                copies[int(seen.digests[row])].append(seen.example(row))
    return tuple(map(tuple, copies.values()))
