"""Draw training episodes: small made-up workspaces, with queries whose answers are known.

They vary as users' workspaces do, and include generated gibberish, typing mistakes and meaningless class names.
"""

import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from owl_core.encoders import Encoder, encode_names
from owl_core.memory import Memory, SeenClass
from owl_core.training.corpus import Corpus
from owl_core.utils.arrays import top_indices, unit
from owl_core.utils.types import Floats, Ints

_KEYBOARD_ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_OPENINGS = ["hi", "hello", "hey there", "ok", "excuse me", "quick question", "i want to know", "can u tell me", "so"]
_ENDINGS = ["pls", "please", "thanks", "thx", "asap", "??", "...", "if possible", "let me know"]
_EMPTY_NAMES = ["class", "group", "category", "topic", "cluster", "label", "type", "cat", "intent", "c", "t", "code"]


def gibberish(random: np.random.Generator, count: int) -> dict[str, str]:
    """Return keyboard mashes, random letters, runs of symbols and bare numbers, each with the number of its kind."""

    def drawn(alphabet: str, most: int) -> str:
        return "".join(random.choice(list(alphabet), random.integers(1, most + 1)))

    def words(alphabet: str) -> str:
        return " ".join(drawn(alphabet, 8) + drawn(alphabet, 3) for _ in range(random.integers(1, 7)))

    kinds: list[Callable[[], str]] = [
        lambda: words(string.ascii_lowercase),
        lambda: words(_KEYBOARD_ROWS[random.integers(3)]),
        lambda: words(string.ascii_letters + string.digits),
        lambda: drawn(string.punctuation, 8),
        lambda: drawn(string.ascii_lowercase + "?!.", 1) * int(random.integers(1, 12)),
        lambda: drawn(string.digits, 12),
        lambda: drawn(string.digits, 4) + drawn(".,-/: ", 1) + drawn(string.digits, 4),
    ]
    return {draw(): str(kind) for kind, draw in enumerate(kinds) for _ in range(count // len(kinds))}


def mistyped(random: np.random.Generator, text: str) -> str:
    """Add typing mistakes to a text, and perhaps a greeting, as in a live chat."""

    def slip(word: str) -> str:
        at, wrong = random.integers(1, len(word) - 1), random.choice(list(string.ascii_lowercase))
        slips = [word[at + 1], word[at] * 2 + word[at + 1], word[at + 1] + word[at], wrong + word[at + 1]]
        return word[:at] + str(slips[random.integers(len(slips))]) + word[at + 2 :]

    words = [slip(word) if len(word) > 3 and random.random() < 0.2 else word for word in text.split()]
    before, after = (random.choice(some) if random.random() < 0.3 else "" for some in (_OPENINGS, _ENDINGS))
    return " ".join([before, *words, after]).strip()


def meaningless_names(count: int) -> list[list[str]]:
    """Return families of names such as `A`, `B`, … and `topic 1`, `topic 2`, …, each with `count` names."""
    letters = [string.ascii_uppercase[number % 26] * (1 + number // 26) for number in range(count)]
    return [letters, *([f"{word} {number + 1}" for number in range(count)] for word in _EMPTY_NAMES)]


UNKNOWN = -1

_MOST_CLASSES = 160
_SHOTS = np.array([1, 1, 2, 3, 5, 5, 10, 10, 20, 20, 35, 50, 100, 100, 100])

# The queries of one episode, by kind. Together the unknown ones are about 30%.
_KNOWN, _NEAR_COPIES = 84, 5
_OF_UNSEEN_CLASSES, _OF_ANOTHER_CORPUS, _GIBBERISH = 32, 3, 3

# A handful of classes covers little of what can be said, so it meets many more unrelated texts.
_A_HANDFUL, _UNRELATED_IN_A_HANDFUL = 3, 10


@dataclass(frozen=True)
class Episode:
    memory: Memory
    texts: list[str]
    queries: Floats
    answers: Ints
    """Each query's class, as a position in the memory, or `UNKNOWN`."""


class Episodes:
    """Draws episodes from corpora. `weights` says how often each is chosen."""

    def __init__(self, encoder: Encoder, corpora: Sequence[Corpus], weights: Sequence[float], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._corpora = corpora
        self._chances = np.array(weights) / sum(weights)
        self._gibberish, self._empty_names = _encoded_noise(encoder, tuple(gibberish(self._random, 700).items()))
        self.background = unit(self._gibberish.means)
        """The centre of each kind of gibberish."""

    def __iter__(self) -> Iterator[Episode]:
        while True:
            yield self._draw()

    def _draw(self) -> Episode:
        corpus = self._corpora[self._random.choice(len(self._corpora), p=self._chances)]
        if self._random.random() < 0.02:  # Some users do have classes of codes or numbers.
            corpus = self._gibberish
        seen, unseen = self._classes(corpus)
        shuffled = [self._random.permutation(corpus.rows[label]) for label in seen]
        sizes = self._sizes(np.array([len(rows) for rows in shuffled]))
        stored = [rows[:size] for rows, size in zip(shuffled, sizes, strict=True)]
        spare = [rows[size:] for rows, size in zip(shuffled, sizes, strict=True)]
        memory = Memory(self._renamed(list(map(corpus.seen_class, seen, stored))))

        position = np.full(len(corpus.names), UNKNOWN)
        position[[known.id for known in memory.classes]] = range(len(seen))
        known_rows = self._drawn(spare, _KNOWN, _traffic(corpus.means[seen], sizes))
        unseen_rows = [corpus.rows[label] for label in unseen]
        rows = np.concatenate([known_rows, self._drawn(unseen_rows, _OF_UNSEEN_CLASSES)])
        originals = self._drawn([known.ids[: known.examples] for known in memory.classes], _NEAR_COPIES)
        unrelated = self._unrelated(corpus, _UNRELATED_IN_A_HANDFUL if len(seen) <= _A_HANDFUL else 1)
        typed = corpus.mistyped if corpus.mistyped and self._random.random() < 0.25 else corpus
        parts = [typed.queries(rows), self._near_copies(corpus, originals), *unrelated]
        texts, queries = [text for some, _ in parts for text in some], np.concatenate([some for _, some in parts])
        answers = position[corpus.labels[np.concatenate([rows, originals])]]
        return Episode(memory, texts, queries, np.pad(answers, (0, len(texts) - len(answers)), constant_values=UNKNOWN))

    def _classes(self, corpus: Corpus) -> tuple[list[int], list[int]]:
        """Choose an episode's seen classes and its unseen ones."""
        total = len(corpus.names)
        size = min(total, round(np.exp(self._random.uniform(np.log(10), np.log(_MOST_CLASSES)))))
        if self._random.random() < 0.25:  # A narrow field, as when all of an analyst's classes are about banking.
            centres = unit(corpus.means)
            world = top_indices(centres @ centres[self._random.integers(total)], min(total, 3 * size))
        else:
            world = np.arange(total)
        chosen = self._random.permutation(world)[:size].tolist()
        few = self._random.random() < 0.15
        seen = self._random.integers(1, _A_HANDFUL + 1) if few else round(size * self._random.uniform(0.15, 0.85))
        seen = int(np.clip(seen, 1, size - 1))
        return chosen[:seen], chosen[seen:]

    def _sizes(self, available: Ints) -> Ints:
        """Choose how many examples each class stores, equal or skewed. A quarter of the rows is kept for queries."""
        wanted = self._random.choice(_SHOTS, len(available) if self._random.random() < 0.25 else 1)
        sizes: Ints = np.clip(np.minimum(wanted, available * 3 // 4), 1, None)
        return sizes

    def _renamed(self, classes: list[SeenClass]) -> list[SeenClass]:
        """Sometimes replace class names by numbers or meaningless names, or drop a class's examples, as users do."""
        draw, affected = self._random.random(), self._random.choice([0.4, 1], p=[0.3, 0.7])
        empty = self._empty_names[self._random.integers(len(self._empty_names))]

        def renamed(number: int, seen: SeenClass) -> SeenClass:
            if draw < 0.28:
                return replace(seen, name=str(number), name_vector=np.zeros_like(seen.name_vector))
            if draw < 0.36:
                return replace(seen, name=empty[number][0], name_vector=empty[number][1])
            if draw < 0.46 and seen.name_vector.any():
                return SeenClass.from_name(seen.id, seen.name, seen.name_vector)
            return seen

        return [renamed(*pair) if self._random.random() < affected else pair[1] for pair in enumerate(classes)]

    def _drawn(self, classes: Sequence[Ints], count: int, traffic: Floats | float = 1) -> Ints:
        """Draw rows so that each class's probability is proportional to its `traffic`, however many rows it has."""
        rows = np.concatenate(classes)
        lengths = np.array([len(some) for some in classes])
        chances = np.repeat(traffic / np.maximum(lengths, 1), lengths)
        return self._random.choice(rows, count, p=chances / chances.sum()) if len(rows) else rows

    def _near_copies(self, corpus: Corpus, rows: Ints) -> tuple[list[str], Floats]:
        """Simulate close paraphrases of examples, by misspelling each text and moving its vector a little."""
        one, other = corpus.vectors[self._random.integers(len(corpus.vectors), size=(2, len(rows)))]
        lengths = self._random.uniform(0, 0.55, (len(rows), 1)).astype(np.float32)
        texts, vectors = corpus.queries(rows)
        return [mistyped(self._random, text) for text in texts], unit(vectors + lengths * unit(one - other))

    def _unrelated(self, corpus: Corpus, times: int) -> list[tuple[list[str], Floats]]:
        sources = [(self._gibberish, 0 if corpus is self._gibberish else _GIBBERISH)]
        if others := [other for other in self._corpora if other.names != corpus.names]:
            sources.append((others[self._random.integers(len(others))], _OF_ANOTHER_CORPUS))
        return [source.queries(self._random.integers(len(source.texts), size=times * n)) for source, n in sources]


def _traffic(means: Floats, sizes: Ints) -> Floats:
    """Return each class's relative number of queries.

    It is higher for a class with many examples or a close neighbour, since people gather more examples, and make finer
    distinctions, where they have many texts.
    """
    centres = unit(means)
    crowding, narrowness = (centres @ centres.T - np.eye(len(means))).max(axis=1), np.linalg.norm(means, axis=1)
    traffic: Floats = sizes**0.35 * np.exp(2.5 * (crowding - narrowness))
    return traffic


@lru_cache(maxsize=2)
def _encoded_noise(
    encoder: Encoder, gibberish: tuple[tuple[str, str], ...]
) -> tuple[Corpus, list[list[tuple[str, Floats]]]]:
    texts, kinds = zip(*gibberish, strict=True)
    families = meaningless_names(_MOST_CLASSES)
    named = [list(zip(names, encode_names(encoder, names), strict=True)) for names in families]
    return Corpus.encoded(encoder, texts, kinds), named
