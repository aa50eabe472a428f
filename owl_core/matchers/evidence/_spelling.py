"""Evidence from the letters: the grams that a text shares with a class, weighed by how few classes use them."""

from collections.abc import Iterator, Sequence

import numpy as np

from owl_core._types import Floats, Ints
from owl_core.matchers.evidence._rivals import against_rivals
from owl_core.matchers.evidence._vote import by_spelling, vote
from owl_core.memory import Memory
from owl_core.memory.spelling import GRAMS, grams_of, signatures


def shared_grams(memory: Memory, texts: Sequence[str], candidates: Ints) -> Iterator[tuple[str, list[Floats]]]:
    """Arrays without another shape have a row for each gram of each text, and a column for each candidate."""
    vocabulary = memory.vocabulary
    rows, grams = grams_of(texts)
    starts = np.searchsorted(rows, np.arange(len(texts)))

    def total(values: Floats) -> Floats:
        sums: Floats = np.add.reduceat(values, starts)
        return sums

    involved, place = np.unique(candidates, return_inverse=True)
    counts, in_name = _look_up(memory, involved, place[rows], grams)
    profiles = np.array([vocabulary.profile(memory.classes[at]) for at in involved.tolist()], dtype=np.float32)
    size, length, name_weight, singles = np.moveaxis(profiles[place], -1, 0)
    shares, rarity = counts / size[rows], vocabulary.rarity[grams, None]
    weight = total(rarity**2)
    cosine = total(rarity**2 * np.sqrt(shares)) / (np.sqrt(weight) * length)
    coverage = total(rarity**2 * counts / (counts + 0.5)) / weight
    lengths = np.diff(starts, append=len(rows)).astype(np.float32)[:, None]
    yield "spelling", [*against_rivals(cosine), *against_rivals(coverage)]
    yield "spelling", [np.log1p(lengths), total(vocabulary.unused[grams, None]) / lengths, singles, vocabulary.singles]
    yield "name spelling", against_rivals(total(rarity * in_name) / name_weight)
    asked = signatures(rows, grams)
    yield "spelling vote", vote(asked, lambda at: memory.classes[at].spelling.signatures, by_spelling, candidates)


def _look_up(memory: Memory, involved: Ints, places: Ints, grams: Ints) -> tuple[Floats, Ints]:
    """Return how many of a class's texts have a gram, and whether its name has. `places` index into `involved`."""
    wanted = np.flatnonzero(np.bincount(grams))
    columns = np.full(GRAMS, len(wanted), dtype=np.int32)  # Grams that no text has all go to one spare column.
    columns[wanted] = np.arange(len(wanted))
    table = np.zeros((len(involved), len(wanted) + 1), dtype=np.uint8)
    for row, at in zip(table, involved.tolist(), strict=True):
        spelling = memory.classes[at].spelling
        row[columns[spelling.grams]] = spelling.counts * 2 + spelling.in_name
    found = table.take(places * table.shape[1] + columns[grams, None])
    return (found >> 1).astype(np.float32), found & 1
