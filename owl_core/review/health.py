"""What is wrong with the classes, found with no test file, and the remedy for each finding."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from owl_core._text import counted
from owl_core._types import Progress
from owl_core.explanation import FEW_EXAMPLES
from owl_core.judge import Judge
from owl_core.memory import Memory
from owl_core.results import Example, Prediction
from owl_core.review.leave_out import MOST_TESTED, leave_out

_SURE = 0.7  # Another class must claim an example this firmly before its label is doubted.
_LOW_RECALL = 0.7
_PLENTY = 50  # examples. A weak class of more is weak for another reason than their number.
_OFTEN = 0.05  # Of two classes' examples, for their mix-ups to be more than the odd hard case.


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
    share: float

    def other(self, label: str) -> str:
        return self.labels[label == self.labels[0]]

    @property
    def summary(self) -> str:
        first, second = self.labels
        return f"“{first}” and “{second}”: {len(self.examples):,} examples ({self.share:.0%}) look more like the other."


@dataclass(frozen=True, slots=True)
class Suspect:
    """An example that another class firmly claims. Move it there, or remove it."""

    example: Example
    claimed_by: str
    probability: float

    @property
    def summary(self) -> str:
        return f"In “{self.example.label}”, but {self.probability:.0%} likely to be “{self.claimed_by}”."


@dataclass(frozen=True, slots=True)
class Health:
    """Findings, each kind with the worst first."""

    classes: tuple[ClassHealth, ...]
    confusions: tuple[Confusion, ...]
    suspects: tuple[Suspect, ...]
    duplicates: tuple[tuple[Example, ...], ...]
    """The copies of each text that several classes hold. Keep one."""

    @property
    def needing_examples(self) -> tuple[ClassHealth, ...]:
        return tuple(sorted((each for each in self.classes if each.needs_examples), key=lambda each: each.examples))

    @property
    def findings(self) -> int:
        """How many things there are to look at, of all kinds."""
        return sum(map(len, (self.confusions, self.suspects, self.duplicates, self.needing_examples)))

    @property
    def summary(self) -> str:
        right, tested = sum(each.right for each in self.classes), sum(each.tested for each in self.classes)
        recall = (
            f"Left out in turn, {right:,} of {counted(tested, 'example')} ({right / tested:.0%}) get their own class."
            if tested
            else "No class has examples enough to be tested."
        )
        if (examples := sum(each.examples for each in self.classes)) > MOST_TESTED:
            recall = f"Only a sample of your {examples:,} examples was checked. {recall}"
        return f"{recall} {counted(self.findings, 'finding') if self.findings else 'Nothing'} to look at."


def check(judge: Judge, progress: Progress | None) -> Health:
    """The findings are about the examples, so the user's threshold and share of unknown texts have no say."""
    judge.require_classes()
    duplicates = _duplicates(judge.memory)
    copies = {example.id for group in duplicates for example in group}
    left_out = leave_out(replace(judge, threshold=0.5, unknown_share=None), progress=progress).examples
    results = [(example, answer) for example, answer in left_out if example.id not in copies]
    tested = Counter(example.label for example, _ in results)
    right = Counter(example.label for example, answer in results if answer.label == example.label)
    rejected = Counter(example.label for example, answer in results if answer.rejected)
    classes = [
        ClassHealth(s.name, s.examples, tested[s.name], right[s.name], rejected[s.name]) for s in judge.memory.classes
    ]
    suspects = [
        Suspect(example, other, answer.probability)
        for example, answer in results
        if (other := answer.label)
        and other != example.label
        and answer.probability > _SURE * (1 - answer.unknown_probability)
    ]
    return Health(
        tuple(sorted(classes, key=lambda health: health.recall or 0)),
        _confusions(results, tested),
        tuple(sorted(suspects, key=lambda suspect: -suspect.probability)),
        duplicates,
    )


def _confusions(results: list[tuple[Example, Prediction]], tested: Counter[str]) -> tuple[Confusion, ...]:
    strayed: dict[tuple[str, str], list[Example]] = defaultdict(list)
    for example, answer in results:
        own, other = example.label, answer.best_label
        if other and other != own and answer.probability > 0.25:  # Lower is a stray, which no class wants.
            strayed[min(own, other), max(own, other)].append(example)
    pairs = [
        Confusion(pair, tuple(some), len(some) / (tested[pair[0]] + tested[pair[1]])) for pair, some in strayed.items()
    ]
    often = (pair for pair in pairs if len(pair.examples) > 1 and pair.share > _OFTEN)
    return tuple(sorted(often, key=lambda pair: -pair.share))


def _duplicates(memory: Memory) -> tuple[tuple[Example, ...], ...]:
    copies: dict[int, list[Example]] = defaultdict(list)
    for seen in memory.classes:
        for row, holders in memory.holders(seen.digests[: seen.examples]).items():
            if len(holders) > 1:
                copies[int(seen.digests[row])].append(seen.example(row))
    return tuple(map(tuple, copies.values()))
