"""Finding near copies: one sentence in other case or punctuation, or a notice with another order number each time.

Nobody should be asked about such a text twice, and a report should quote it once.

A flood of them would dominate its class's centre, n-grams and usual range, so the matcher sees only two of its copies.
Duplicates, which differ only in ignored parts such as signatures, would make a class seem tighter than it is, so the
matcher sees one of each.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from owl_core.memory import SAMPLE, Memory, SeenClass
from owl_core.memory.ngrams import words_of
from owl_core.utils.text import digests
from owl_core.utils.types import Ints

Template = frozenset[str]

NEAR_COPY = 0.98  # Two texts are near copies if the cosine of their vectors is above this, or if their keys are equal.
# A mark before a digit is part of a number, as in `1.5` and `-1`.
_PUNCTUATION = re.compile(r"[.,;:!?¡¿…'\"`‘’“”„«»()\[\]*_~\-–—。、，！？：；「」](?!\d)")  # noqa: RUF001

_FEWEST_COPIES = 30
_FEWEST_DUPLICATES = 3  # A whole class is searched for duplicates if its sample has this many.
_KEPT = 2  # This many copies of each flood stay.
_FIXED_WORD = 0.25  # A word is part of a template if this share of the class has it.
_FIXED_PART = 0.6  # The template must make up this share of a copy's words.
_ALIKE = 0.78  # Below this mean cosine to their centre, the copies differ in meaning and are no flood.
_ELSEWHERE = 0.1  # If other classes have this many copies for each one here, the varying words may decide the class.

_found: WeakKeyDictionary[SeenClass, dict[Template, Ints]] = WeakKeyDictionary()


def copy_keys(texts: Iterable[str]) -> Ints:
    """Return a hash that is equal for texts that differ only in letter case, spacing or punctuation.

    Digits and symbols count, so `2 stars` isn't `5 stars`. A text of punctuation alone, such as `:)`, keeps it.
    """
    return digests("".join(_PUNCTUATION.sub("", text).casefold().split()) or text for text in texts)


def surplus(memory: Memory) -> Ints:
    """Return the redundant examples, `copies × 2`: the position of the class, and of the example within it."""
    pairs = [(position, row) for position, seen in enumerate(memory.classes) for row in sorted(_surplus(memory, seen))]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def thinned(memory: Memory, surplus: Ints) -> Memory:
    """Return the memory without the examples that `surplus` lists."""
    positions, rows = surplus.T
    flooded = {at: memory.classes[at].without(rows[positions == at]) for at in np.unique(positions).tolist()}
    return memory.with_classes(flooded.get(at, seen) for at, seen in enumerate(memory.classes))


def _surplus(memory: Memory, seen: SeenClass) -> set[int]:
    rows, sample = set[int](), seen.first(SAMPLE).wordings
    if len(sample) - len(set(sample.tolist())) >= _FEWEST_DUPLICATES:
        rows.update(np.delete(np.arange(len(seen)), np.unique(seen.wordings, return_index=True)[1]).tolist())
    if seen not in _found:
        _found[seen] = dict(_floods(seen))
    for template, copies in _found[seen].items():
        if _copies_elsewhere(memory, seen, template) < _ELSEWHERE * len(copies):
            rows.update([row for row in copies.tolist() if row not in rows][_KEPT:])
    return rows


def _floods(seen: SeenClass) -> Iterator[tuple[Template, Ints]]:
    """Yield each flood's template and rows. The search repeats without each one found, as it may hide another."""
    rest, rows = seen, np.arange(len(seen))
    while len(rest) >= _FEWEST_COPIES and (template := _commonest_template(rest.sample_words)):
        copies = np.array([_is_copy(words_of(text), template) for text in rest.prepared])
        if copies.sum() < _FEWEST_COPIES or np.linalg.norm(rest.vectors[copies].mean(axis=0)) < _ALIKE:
            return
        yield template, rows[copies]
        rest, rows = rest.only(np.flatnonzero(~copies)), rows[~copies]


def _commonest_template(texts: list[list[str]]) -> Template | None:
    """Return the set of frequent words that the most texts consist of, if enough of them do."""
    often = _FIXED_WORD * len(texts)
    fixed = {word for word, uses in Counter(word for text in texts for word in set(text)).items() if uses >= often}
    templates = Counter(template for text in texts if _is_copy(text, template := frozenset(text) & fixed))
    return next((template for template, copies in templates.most_common(1) if copies >= often / 2), None)


def _is_copy(words: list[str], template: Template) -> bool:
    return len(template) >= max(2, _FIXED_PART * len(set(words))) and template.issubset(words)


def _copies_elsewhere(memory: Memory, flooded: SeenClass, template: Template) -> float:
    """Estimate from samples how many copies of a template the other classes have."""
    samples = ((len(seen), seen.sample_words) for seen in memory.classes if seen is not flooded)
    return sum(size * sum(_is_copy(text, template) for text in texts) / len(texts) for size, texts in samples)
