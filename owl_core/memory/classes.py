"""The stored texts in memory: each class, the texts that have none, and the classes that each was checked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from owl_core.memory.neighbours import SAMPLE, NeighbourIndex
from owl_core.memory.ngrams import Ngrams, words_of
from owl_core.preparation import prepare
from owl_core.results import Example
from owl_core.utils.arrays import top_indices
from owl_core.utils.text import class_as_text, has_letter
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

_OUTPOSTS = 10
USUAL_K = 5
_BEGINNING = 4000  # Only this many characters of an example are split into words, which take ten times the memory.

TextTable = Literal["inbox", "counter_examples"]
Picked = frozenset[tuple[int | None, int]]
"""The labels of texts that somebody chose, as a class's id, or None for no class, and a digest."""


@dataclass(frozen=True)
class Batches:
    """Which labels arrived together. Each pair is the first id of a batch and its number, which rises with time."""

    of_examples: tuple[tuple[int, int], ...] = ()
    of_counter_examples: tuple[tuple[int, int], ...] = ()


NO_BATCHES = Batches()


@dataclass(frozen=True, eq=False)
class Summary:
    """The statistics of a class that every query needs, so that its examples can be read only on demand."""

    mean: Floats
    tightness: Floats
    """The `Tightness.summary` for five neighbours."""
    outposts: Ints
    """The 8-bit vectors of the members farthest from the centre, which a search by centres would miss."""
    digests: Ints
    wordless: bool
    """Whether some example, such as a bare number, has no letter in it."""


@dataclass(frozen=True, eq=False)
class SeenClass:
    """A class as it stood at one moment. A change makes a new one, so whatever is worked out here stays true.

    Examples are in the order of their digests. That makes every statistic independent of the order in which they
    were added, and the first hundred a fair sample.
    """

    id: int
    name: str
    name_vector: Floats
    """The vector of the name and description. It is zero for a name without meaning, such as `007`."""
    ids: Ints
    texts: Sequence[str]
    digests: Ints
    vectors: Floats
    description: str = ""
    provisional: bool = False
    """Whether it has no examples yet. Then its name and description are its one member, with no id and no digest."""
    known_prepared: Sequence[str] | None = None
    """The prepared texts, if the caller has them already."""
    in_frame: bool = False
    """Whether it was made from its name, before it had any example. It stays so when it gains some."""

    @classmethod
    def from_name(cls, id: int, name: str, name_vector: Floats, description: str = "", in_frame: bool = False) -> Self:
        none, text = np.zeros(1, np.int64), class_as_text(name, description)
        member = none, [text], none, name_vector[None]
        return cls(id, name, name_vector, *member, description, provisional=True, in_frame=in_frame)

    @property
    def examples(self) -> int:
        return 0 if self.provisional else len(self)

    @property
    def outlives_examples(self) -> bool:
        """Whether the class stays when it loses its last example, because its name or description can stand in."""
        return bool(self.description) or (self.in_frame and bool(self.name_vector.any()))

    def __len__(self) -> int:
        return len(self.digests)

    @lazy
    def prepared(self) -> Sequence[str]:
        """The texts as the encoder read them, without signatures, quotes and markup."""
        return list(map(prepare, self.texts)) if self.known_prepared is None else self.known_prepared

    @lazy
    def wordings(self) -> Ints:
        """Number the distinct prepared texts. Examples that differ only in what is ignored get the same number."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(text, len(numbers)) for text in self.prepared])

    @lazy
    def neighbour_index(self) -> NeighbourIndex:
        return NeighbourIndex(self.vectors)

    @lazy
    def summary(self) -> Summary:
        mean = self.vectors.mean(axis=0)
        far = self.vectors[top_indices(-(self.vectors @ mean), _OUTPOSTS)]
        outposts = np.round(
            far * (127 / np.abs(far).max(axis=1, keepdims=True, initial=np.finfo(np.float32).eps))
        ).astype(np.int8)
        tightness = self.neighbour_index.tightness(USUAL_K).summary
        return Summary(mean, tightness, outposts, self.digests, wordless=not all(map(has_letter, self.prepared)))

    @lazy
    def ngrams(self) -> Ngrams:
        name = class_as_text(self.name, self.description) if self.name_vector.any() else ""
        return Ngrams.of(self.prepared[:SAMPLE], name)

    @lazy
    def sample_words(self) -> list[list[str]]:
        """The words of each example in a random sample."""
        return [words_of(text[:_BEGINNING]) for text in self.first(SAMPLE).prepared]

    @lazy
    def used_words(self) -> frozenset[str]:
        return frozenset().union(*self.sample_words)

    def example(self, row: int) -> Example:
        return Example(int(self.ids[row]), self.texts[row], self.name)

    def only(self, rows: Ints) -> "SeenClass":
        """Return the class as it would be with only the examples at these positions, which keep their order."""
        kept = np.unique(np.arange(len(self))[rows])
        texts, prepared = ([column[row] for row in kept.tolist()] for column in (self.texts, self.prepared))
        members = self.ids[kept], texts, self.digests[kept], self.vectors[kept]
        about = self.description, self.provisional, prepared, self.in_frame
        return SeenClass(self.id, self.name, self.name_vector, *members, *about)

    def without(self, rows: Ints) -> "SeenClass":
        """Return the class as it would be without the examples at these positions."""
        return self.only(np.delete(np.arange(len(self)), rows))

    def first(self, count: int) -> "SeenClass":
        """Return the class with only its first examples, at least one. Asking again gives the same object."""
        if len(self) <= count:
            return self
        last: SeenClass | None = vars(self).get("_last_first")
        if last is None or len(last) != count:
            last = vars(self)["_last_first"] = self._first(count)
        return last

    def _first(self, count: int) -> "SeenClass":
        return self.only(np.arange(count))


@dataclass(frozen=True, eq=False)
class StoredTexts:
    """The inbox or the counter-examples at one moment, oldest first."""

    id: ClassVar[None] = None
    """Where labels are keyed by the id of their class, None stands for no class."""
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    texts: Sequence[str] = ()
    digests: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    known_prepared: Sequence[str] | None = None

    @lazy
    def prepared(self) -> Sequence[str]:
        """The texts as the encoder read them, without signatures, quotes and markup."""
        return list(map(prepare, self.texts)) if self.known_prepared is None else self.known_prepared

    @lazy
    def neighbour_index(self) -> NeighbourIndex:
        return NeighbourIndex(self.vectors)

    def only(self, rows: Ints) -> "StoredTexts":
        """Return only the texts at these positions."""
        texts, prepared = ([column[row] for row in rows.tolist()] for column in (self.texts, self.prepared))
        return StoredTexts(self.ids[rows], texts, self.digests[rows], self.vectors[rows], prepared)


NO_TEXTS = StoredTexts()

Group = SeenClass | StoredTexts
"""Texts with one label: a class's examples, or the counter-examples."""


@dataclass(frozen=True, eq=False)
class Checks:
    """In a multi-label workspace, the classes that each stored text is known to have or to lack."""

    class_ids: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """The ids of those classes, by the text's digest. Texts that were checked for the same classes share one set."""
    guessed_ids: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """The same for the further classes that only a guess has judged."""

    def of(self, digest: int) -> frozenset[int]:
        return self.class_ids.get(digest, frozenset())

    def guessed_for(self, digest: int) -> frozenset[int]:
        return self.guessed_ids.get(digest, frozenset())

    def table(self, digests: Ints, classes: Sequence[SeenClass], *, or_guessed: bool = False) -> Flags:
        """Return `texts × classes`: whether each text was checked for each class, or else judged by a guess."""
        numbers: dict[frozenset[int], int] = {}
        judged = (self.of(each) | self.guessed_for(each) if or_guessed else self.of(each) for each in digests.tolist())
        rows = [numbers.setdefault(ids, len(numbers)) for ids in judged]
        distinct = np.array([[seen.id in ids for seen in classes] for ids in numbers], bool)
        return distinct.reshape(len(numbers), len(classes))[rows]


@dataclass(frozen=True, eq=False)
class Guesses:
    """The examples and counter-examples that nobody has checked, such as those from a proposed class."""

    digests: Mapping[int | None, frozenset[int]] = field(default_factory=dict)
    """By the id of their class, or under None for the counter-examples."""
    assistant_labels: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """The ids of the classes that the assistant gave each text, by its digest. They stay when the text is checked."""

    def __len__(self) -> int:
        return sum(map(len, self.digests.values()))

    def includes(self, class_id: int | None, digest: int) -> bool:
        return digest in self.digests.get(class_id, ())

    def is_assistants(self, class_id: int | None, digest: int) -> bool:
        """Tell whether a label is a guess that the assistant made, as opposed to one from a proposed class."""
        given = self.assistant_labels.get(digest)
        return given is not None and self.includes(class_id, digest) and class_id in (given or {None})

    def classes_of(self, digest: int) -> list[int | None]:
        """Return the ids of the classes that are guessed for a text. None stands for no class."""
        return [id for id, digests in self.digests.items() if digest in digests]

    def among(self, group: Group) -> Flags:
        """Tell which of a class's examples, or which of the counter-examples, are guesses."""
        return np.isin(group.digests, np.fromiter(self.digests.get(group.id, ()), np.int64))

    def assistants_among(self, group: Group) -> Flags:
        """Tell which of a class's examples, or which of the counter-examples, are the assistant's guesses."""
        own = [digest for digest in self.digests.get(group.id, ()) if self.is_assistants(group.id, digest)]
        return np.isin(group.digests, np.array(own, np.int64))

    def checked_vectors(self, group: Group) -> Floats:
        """Return the vectors of a group's checked texts. Of a class without guesses, only a sample is read."""
        if isinstance(group, SeenClass) and group.id not in self.digests:
            return group.first(SAMPLE).vectors
        return group.vectors[~self.among(group)]


NO_GUESSES = Guesses()
