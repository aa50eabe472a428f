"""The settings of each experiment, shared by its command and its page."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from owl_core.classifier import Classifier
from owl_core.encoders import PRESETS, BiLSTM, SentenceEncoder
from owl_core.errors import OwlError
from owl_core.experiments.datasets import Dataset
from owl_core.experiments.splits import ClassSplit, split_classes
from owl_core.model import LARGEST_K, Model, read_model, shipped_model
from owl_core.training.run import Schedule

MatcherKind = Literal["context", "paper"]
EncoderKind = str
"""A preset, `bilstm`, or the name or folder of a sentence-transformers model."""
PaceName = Literal["published", "brisk", "quick"]


@dataclass(frozen=True)
class Pace:
    """How much work goes into each network. docs/research/experiments.md gives the reasons."""

    width: int
    """The width of the BiLSTM's output and of the matching network.

    DOC's dense layer has half of this width, and its filters have a quarter.
    """
    meta_classifier: Schedule
    text_networks: Schedule
    episodes: int


PACES: dict[PaceName, Pace] = {
    "published": Pace(512, Schedule(1e-4, 256, 50, 5), Schedule(1e-3, 64, 100, 5), episodes=1500),
    "brisk": Pace(512, Schedule(1e-4, 256, 50, 3, steps=100), Schedule(2e-3, 64, 50, 2), episodes=300),
    "quick": Pace(128, Schedule(1e-3, 256, 12, 2, steps=30), Schedule(5e-3, 64, 30, 3, steps=40), episodes=100),
}


@dataclass(frozen=True, kw_only=True)
class _Settings:
    pace: PaceName = "brisk"
    seed: int = 0
    glove: str | None = None
    """A file of word vectors for the BiLSTM, in place of the sentence encoder's token table."""

    def _check(self, matcher: str, encoder: str, ks: Collection[int], ns: Collection[int], runs: int) -> None:
        rules = {
            f"The pace must be one of {', '.join(PACES)}.": self.pace in PACES,
            "The matcher must be context or paper.": matcher in ("context", "paper"),
            "Name an encoder: a preset, bilstm, or a sentence-transformers model.": encoder.strip(),
            "Word vectors are only for the BiLSTM. Choose that encoder too.": not self.glove or encoder == "bilstm",
            f"Give k as whole numbers from 1 to {LARGEST_K}.": ks and all(1 <= k <= LARGEST_K for k in ks),
            "Give n as whole numbers from 1 up.": ns and min(ns) >= 1,
            "There must be at least one run.": runs >= 1,
            "The seed must be from 0 to 999,999.": 0 <= self.seed < 10**6,
        }
        if broken := [rule for rule, kept in rules.items() if not kept]:
            raise OwlError(broken[0])


@dataclass(frozen=True, kw_only=True)
class TrainSettings(_Settings):
    matcher: MatcherKind = "context"
    encoder: EncoderKind = "fast"
    k: int = 5
    n: int = 9

    def __post_init__(self) -> None:
        self._check(self.matcher, self.encoder, [self.k], [self.n], 1)

    def rival(self, current: bytes | None) -> Model:
        """Return the model to compare with: `current` if it is given, or else the shipped one for the run's encoder."""
        if current is not None:
            return read_model(current)
        return shipped_model(self.encoder if self.encoder in PRESETS else "fast")

    def split(self, dataset: Dataset) -> ClassSplit:
        """Split the classes, or raise an error if they are too few. This is quick, so call it before a long job."""
        return split_classes(dataset.classes, train_encoder=self.encoder == "bilstm", n=self.n, seed=self.seed)


@dataclass(frozen=True, kw_only=True)
class SweepSettings(_Settings):
    matcher: MatcherKind = "paper"
    encoder: EncoderKind = "fast"
    k: tuple[int, ...] = (1, 3, 5)
    n: tuple[int, ...] = (1, 3, 9)
    runs: int = 2
    cross: bool = False
    """Whether to run only the two lines of the paper's Figure 2, which cross at `centre`, and not the whole grid."""

    def __post_init__(self) -> None:
        self._check(self.matcher, self.encoder, self.k, self.n, self.runs)

    @property
    def centre(self) -> tuple[int, int]:
        """The k and n nearest to the paper's 5 and 9."""
        return min(sorted(self.k), key=lambda k: abs(k - 5)), min(sorted(self.n), key=lambda n: abs(n - 9))

    @property
    def cells(self) -> list[tuple[int, int]]:
        grid = [(k, n) for k in sorted(set(self.k)) for n in sorted(set(self.n))]
        return [(k, n) for k, n in grid if not self.cross or k == self.centre[0] or n == self.centre[1]]

    @property
    def rows(self) -> int:
        """How many results a finished sweep has."""
        return len(self.cells) * self.runs

    def title(self, data_name: str) -> str:
        return f"The {self.matcher} matcher with the {Path(self.encoder).name} encoder, on {data_name}"

    def split(self, dataset: Dataset) -> ClassSplit:
        return split_classes(dataset.classes, train_encoder=self.encoder == "bilstm", n=max(self.n), seed=self.seed)


@dataclass(frozen=True, kw_only=True)
class ReproduceSettings(_Settings):
    pace: PaceName = "published"
    runs: int = 3

    def __post_init__(self) -> None:
        self._check("paper", "bilstm", [5], [19], self.runs)

    def split(self, dataset: Dataset) -> ClassSplit:
        return split_classes(dataset.classes, train_encoder=True, n=19, seed=self.seed)


Settings = TrainSettings | SweepSettings | ReproduceSettings


@dataclass(frozen=True)
class Baseline:
    """What an experiment takes from a workspace: the encoder to start from, and the matcher to compare with."""

    encoder: EncoderKind
    model: bytes
    """The model file of the matcher in use, whether trained or shipped. It names its own encoder."""

    @classmethod
    def of(cls, classifier: Classifier) -> Self:
        classifier = classifier.frozen()
        encoder = classifier.encoder
        model = classifier.trained_model or shipped_model(encoder.name).to_bytes()
        if isinstance(encoder, SentenceEncoder):
            return cls(encoder.source, model)
        return cls("bilstm" if isinstance(encoder, BiLSTM) else encoder.name, model)
