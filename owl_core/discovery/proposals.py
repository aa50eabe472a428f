"""Proposing classes for texts that have none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.discovery import clustering, naming
from owl_core.discovery.phrases import phrases
from owl_core.discovery.stock_answers import is_general_praise, is_non_answer, with_praise_merged
from owl_core.errors import OwlError
from owl_core.preparation import mask, prepare
from owl_core.preparation.masking import unsigned
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.text import digests, has_letter, is_blank
from owl_core.utils.types import Floats, Ints

_TYPICAL = 3
_SMALLEST_CORE, _LARGEST_CORE = 10, 40
_TEXTS_FOR_A_NAME, _OTHER_TEXTS, _TEXTS_TO_ASK_ABOUT = 100, 1000, 15
_MAJORITY, _HARDLY_UNKNOWN = 0.6, 0.25
_CONTRAST = 0.7  # This much of the mean of all texts is subtracted from a group's centre before it is named.
_NON_ANSWERS, _PRAISE = "Non-answers", "General praise"


@dataclass(frozen=True, slots=True)
class Proposal:
    """A group of texts that could become a class."""

    name: str
    indices: tuple[int, ...]
    """Positions among the texts that were given, the most typical first."""
    texts: tuple[str, ...]
    """The texts at those positions."""
    keywords: tuple[str, ...]
    typical: tuple[str, ...]
    nearest_class: str | None
    similarity: float
    """The cosine between the group's centre and that class's."""
    same_as: str | None = None
    """The existing class that most of the group belongs to, if any. Its texts are then more examples of that."""
    non_answers: bool = False
    """Whether these are the texts that say nothing, such as "n/a". They come last, and are no class."""

    @property
    def core(self) -> tuple[str, ...]:
        """The texts with which to start a class. Nobody has checked any, so only the most typical are taken."""
        texts = tuple(dict.fromkeys(self.texts))
        return texts if self.non_answers else texts[: min(max(len(texts) // 2, _SMALLEST_CORE), _LARGEST_CORE)]


def propose(
    judge: Judge, texts: Sequence[str], vectors: Floats, groups: int | None = None, kept: Sequence[Proposal] = ()
) -> list[Proposal]:
    """Cluster the texts into about `groups` proposals, or as many as they seem to hold, and return the best first.

    The `kept` proposals stay as they are, come first and count towards `groups`. The non-answers come last.
    """
    if groups is not None and (not isinstance(groups, Integral) or groups < 1):
        raise OwlError(f"The number of groups must be a whole number from 1 up, not {groups!r}. Try 10.")
    taken = {row for each in kept for row in each.indices}
    free = [row for row, text in enumerate(texts) if row not in taken and not is_blank(text)]
    non_answers = {row for row in free if is_non_answer(texts[row])}
    count = groups and max(1, groups - sum(not each.non_answers for each in kept))
    copies = _copies(texts, [row for row in free if row not in non_answers])
    sizes = np.array([len(each) for each in copies])
    distinct, points = _distinct(texts, vectors, copies)
    found = _rows(copies, with_praise_merged(clustering.groups(judge.memory, distinct, points, sizes, count), distinct))
    proposals = [*kept, *proposals_for(judge, texts, vectors, found, [each.name for each in kept])]
    if non_answers:
        proposals.append(_proposal_of_non_answers(texts, sorted(non_answers)))
    return sorted(proposals, key=lambda each: each.non_answers)


def halves(judge: Judge, texts: Sequence[str], vectors: Floats, rows: Sequence[int]) -> list[list[int]]:
    """Cluster the texts at `rows` into two lists of positions, the larger first, or into one if they are all alike."""
    copies = _copies(texts, rows)
    labels = clustering.divided(judge.memory, *_distinct(texts, vectors, copies), 2).labels
    return sorted(_rows(copies, group_positions(labels).values()), key=len, reverse=True)


def proposals_for(
    judge: Judge, texts: Sequence[str], vectors: Floats, groups: Sequence[Sequence[int]], taken: Iterable[str] = ()
) -> list[Proposal]:
    """Make a proposal of each list of positions, named by what sets it apart from the other texts.

    The names of existing classes, and those in `taken`, are avoided. No name or keyword comes from a personal detail.
    """
    if not groups:
        return []
    sample = _evenly([rows[0] for rows in _copies(texts, range(len(texts)))], _OTHER_TEXTS)
    message_of = cache(lambda row: prepare(_without_emoji(texts[row])))
    phrases_of = cache(lambda row: phrases(message_of(row)))
    uses, common = Counter(phrase for row in sample for phrase in phrases_of(row)), vectors[sample].mean(axis=0)

    proposals, used = [], {*taken, *judge.memory.position}
    for group in groups:
        copies = _typical_first(vectors, _copies(texts, group))
        first, indices = [rows[0] for rows in copies], tuple(np.concatenate(copies).tolist())
        centre, own = vectors[first].mean(axis=0), set(sample).intersection(indices)
        own_uses = Counter(phrase for row in own for phrase in phrases_of(row))
        messages = [mask(unsigned(message_of(row))) for row in _evenly(first, _TEXTS_FOR_A_NAME)]
        inside = [phrases(message) for message in messages]
        others = max(1, len(sample) - len(own))
        elsewhere = {phrase: (uses[phrase] - own_uses[phrase]) / others for each in inside for phrase in each}
        names, keywords = naming.wording(judge.model.encoder, unit(centre - _CONTRAST * common), inside, elsewhere)
        used.add(name := naming.free_name([_PRAISE, *names] if is_general_praise(messages) else names, used))
        members, typical = tuple(texts[row] for row in indices), tuple(texts[row] for row in first[:_TYPICAL])
        asked = _evenly(first, _TEXTS_TO_ASK_ABOUT)
        same_as = _same_class(judge, [texts[row] for row in asked], vectors[asked])
        proposals.append(Proposal(name, indices, members, keywords, typical, *_nearest_class(judge, centre), same_as))
    return proposals


def _without_emoji(text: str) -> str:
    """Drop the emoji beside words, since preparation spells them out, and "Unamused face" is no name."""
    if text.isascii() or not has_letter(text):
        return text
    import emoji

    return emoji.replace_emoji(text, ".")


def _evenly(rows: list[int], most: int) -> list[int]:
    return [rows[at * len(rows) // most] for at in range(most)] if len(rows) > most else rows


def _rows(copies: Sequence[Ints], groups: Iterable[Ints]) -> list[list[int]]:
    """Turn groups of distinct texts into groups of positions."""
    return [[row for point in group for row in copies[point].tolist()] for group in groups]


def _copies(texts: Sequence[str], rows: Sequence[int]) -> list[Ints]:
    """Return the positions of each distinct text. They are sorted by hash, so the order of the input doesn't matter."""
    positions = np.sort(np.array(rows, dtype=np.int64))
    return [positions[each] for each in group_positions(digests(texts[row] for row in positions)).values()]


def _distinct(texts: Sequence[str], vectors: Floats, copies: Sequence[Ints]) -> tuple[list[str], Floats]:
    first = [rows[0] for rows in copies]
    return [texts[row] for row in first], vectors[first]


def _typical_first(vectors: Floats, copies: list[Ints]) -> list[Ints]:
    distinct = vectors[[rows[0] for rows in copies]]
    return [copies[at] for at in np.argsort(-distinct @ distinct.mean(axis=0), kind="stable")]


def _proposal_of_non_answers(texts: Sequence[str], rows: Sequence[int]) -> Proposal:
    copies = sorted(_copies(texts, rows), key=len, reverse=True)
    indices, typical = np.concatenate(copies).tolist(), tuple(texts[each[0]] for each in copies[:_TYPICAL])
    members = tuple(texts[row] for row in indices)
    return Proposal(_NON_ANSWERS, tuple(indices), members, (), typical, None, 0.0, non_answers=True)


def _nearest_class(judge: Judge, centre: Floats) -> tuple[str | None, float]:
    if not judge.memory.classes:
        return None, 0.0
    cosines = judge.memory.unwhitened.centres @ unit(centre)
    [at] = top_indices(cosines, 1)
    return judge.memory.classes[at].name, float(cosines[at])


def _same_class(judge: Judge, texts: Sequence[str], vectors: Floats) -> str | None:
    """Return the likeliest class of most of the texts, if there is one. Texts that may be unknown don't vote."""
    if not judge.memory.classes:
        return None
    answers = judge.predict(texts, vectors)
    votes = Counter(each.best_label for each in answers if each.unknown_probability < _HARDLY_UNKNOWN)
    return next((label for label, number in votes.items() if number >= _MAJORITY * len(texts)), None)
