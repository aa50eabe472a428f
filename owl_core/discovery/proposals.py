"""Proposing classes for texts that have none."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Integral
from typing import Self

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.discovery import clustering, naming
from owl_core.discovery.naming import phrases
from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.text import as_strings, canonical, counted, digests, folded, is_blank, spelling
from owl_core.utils.types import Floats, Ints

_LONGEST = 200  # characters, markup and signature included
_NOTHING = (
    r"n ?a|nil|nill|null|nan|none|no+|non|nope|nothing|nowt|not applicable|not sure|unsure|not really|idk|x+|blank"
    r"|(?:i )?(?:do not|don ?t) know|(?:i )?(?:can ?not|can ?t) think of any(?:thing)?"
    r"|(?:i have )?no (?:further |other |more |additional )?(?:comment|answer|idea|opinion|suggestion|remark)s?"
    r"|(?:see|as|same as) above"
    r"|k a|keine?|keine angabe|kein kommentar|nichts|nein|rien|aucune?|r ?a ?s|sans commentaire|nada|ningun[oa]"
    r"|sin comentarios|niente|nessuno|geen|n ?v ?t|нет|无|没有|暂无|不知道|無|沒有|なし|特になし|없음"
)
_PADDING = (
    r"really|else|more|further|at all|to (?:add|say|report)|(?:that )?i can think of|comes to mind|in particular"
    r"|at (?:the moment|this time|present)|thanks|thank you|sorry"
)
_NON_ANSWER = re.compile(f"(?:{_NOTHING})(?: (?:{_PADDING}))*")


def is_non_answer(text: str) -> bool:
    """Tell whether the whole text is punctuation, or a way to give no answer. An emoji or a number is an answer."""
    if len(text) > _LONGEST:
        return False
    words = " ".join(re.sub(r"[!-/:-@\[-`{-~–—…’·\u3002\uff1f\uff01\uff0c]", " ", folded(prepare(text))).split())
    return not words or bool(_NON_ANSWER.fullmatch(words))


_TYPICAL = 3
_SMALLEST_CORE, _LARGEST_CORE = 10, 40
_TEXTS_FOR_A_NAME, _OTHER_TEXTS, _TEXTS_TO_ASK_ABOUT = 100, 1000, 15
_MOST, _HARDLY_UNKNOWN = 0.6, 0.25
_CONTRAST = 0.7  # How much of what all the texts mean is taken out of what a name should mean.
_NON_ANSWERS = "Non-answers"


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
    """The seen class that the group really is, so that its texts are more examples of it."""
    non_answers: bool = False
    """Whether these are the texts that say nothing, such as "n/a". They come last, and are no class."""

    @property
    def core(self) -> tuple[str, ...]:
        """The texts with which to start a class. Nobody has checked them, so they are only the most typical."""
        texts = tuple(dict.fromkeys(self.texts))
        return texts if self.non_answers else texts[: min(max(len(texts) // 2, _SMALLEST_CORE), _LARGEST_CORE)]


@dataclass(frozen=True, eq=False)
class Grouping:
    """Proposals among some texts. Each method returns a new grouping, and leaves the other proposals as they are."""

    proposals: tuple[Proposal, ...]
    _judge: Judge = field(repr=False)
    _texts: Sequence[str] = field(repr=False)
    _vectors: Floats = field(repr=False)
    _given_names: frozenset[str] = frozenset()

    @classmethod
    def of(cls, judge: Judge, texts: Sequence[str], vectors: Floats, groups: int | None = None) -> Self:
        """Group the texts, best group first, into about `groups` or as many as they seem to hold."""
        return cls((), judge, texts, vectors).regrouped(groups)

    @property
    def strays(self) -> tuple[int, ...]:
        """The positions that are in no proposal."""
        grouped = {row for proposal in self.proposals for row in proposal.indices}
        return tuple(row for row in range(len(self._texts)) if row not in grouped)

    def regrouped(self, groups: int | None) -> Self:
        """Start again, with about so many groups in all. Those that the user has named stay, and count."""
        if groups is not None and (not isinstance(groups, Integral) or groups < 1):
            raise OwlError(f"The number of groups must be a whole number from 1 up, not {groups!r}. Try 10.")
        kept = [each for each in self.proposals if each.name in self._given_names]
        settled = {row for each in kept for row in each.indices}
        free = [row for row, text in enumerate(self._texts) if row not in settled and not is_blank(text)]
        empty = {row for row in free if is_non_answer(self._texts[row])}
        count = groups and max(1, groups - sum(not each.non_answers for each in kept))
        found = self._grouped([row for row in free if row not in empty], count)
        proposals = [*kept, *self._named(found, kept)]
        if empty:
            proposals.append(_set_apart(self._texts, sorted(empty)))
        return replace(self, proposals=tuple(sorted(proposals, key=lambda each: each.non_answers)))

    def split(self, index: int) -> Self:
        """Put two proposals in the place of one."""
        whole = self._at(index)
        copies = _copies(self._texts, whole.indices)
        labels = clustering.divided(self._judge.memory, *self._distinct(copies), 2).labels
        halves = sorted(_rows(copies, group_positions(labels).values()), key=len, reverse=True)
        if len(halves) < 2:
            raise OwlError(f"“{whole.name}” has too few different texts to split. Accept it or drop it.")
        return self._replacing([index], halves)

    def merged(self, indices: Iterable[int]) -> Self:
        """Put one proposal in the place of the first of several. It keeps a name that the user gave to one of them."""
        places = sorted(set(indices))
        parts = [self._at(index) for index in places]
        if len(parts) < 2:
            raise OwlError("A merge takes at least two proposals. Choose another one.")
        merged = self._replacing(places, [[row for part in parts for row in part.indices]])
        given = [part.name for part in parts if part.name in self._given_names]
        return merged.renamed(places[0], given[0]) if given else merged

    def dropped(self, index: int) -> Self:
        """Make strays of a proposal's texts."""
        self._at(index)
        return self._replacing([index], [])

    def renamed(self, index: int, name: str) -> Self:
        old, name = self._at(index), canonical(*as_strings([name], "names"))
        if is_blank(name):
            raise OwlError("A proposal's name can't be empty. Type a name.")
        if any(spelling(each.name) == spelling(name) for each in self.proposals if each is not old):
            raise OwlError(f"Another proposal is called “{name}”. Choose another name, or merge the two.")
        proposals = tuple(replace(old, name=name) if each is old else each for each in self.proposals)
        return replace(self, proposals=proposals, _given_names=self._given_names - {old.name} | {name})

    def _at(self, index: int) -> Proposal:
        if not 0 <= index < len(self.proposals):
            raise OwlError(
                f"There is no proposal {index} among {counted(len(self.proposals), 'proposal')}. Count from 0."
            )
        return self.proposals[index]

    def _grouped(self, rows: Sequence[int], count: int | None) -> list[list[int]]:
        copies = _copies(self._texts, rows)
        sizes = np.array([len(each) for each in copies])
        return _rows(copies, clustering.groups(self._judge.memory, *self._distinct(copies), sizes, count))

    def _distinct(self, copies: Sequence[Ints]) -> tuple[list[str], Floats]:
        first = [rows[0] for rows in copies]
        return [self._texts[row] for row in first], self._vectors[first]

    def _named(self, groups: Sequence[Sequence[int]], others: Iterable[Proposal]) -> list[Proposal]:
        return proposals_for(self._judge, self._texts, self._vectors, groups, [each.name for each in others])

    def _replacing(self, places: Sequence[int], groups: Sequence[Sequence[int]]) -> Self:
        proposals = [each for index, each in enumerate(self.proposals) if index not in places]
        given = self._given_names & {each.name for each in proposals}
        proposals[places[0] : places[0]] = self._named(groups, proposals)
        return replace(self, proposals=tuple(proposals), _given_names=given)


def proposals_for(
    judge: Judge, texts: Sequence[str], vectors: Floats, groups: Sequence[Sequence[int]], taken: Iterable[str] = ()
) -> list[Proposal]:
    """Make a proposal of each list of positions, named by what sets it apart from the other texts.

    No name is a seen class's, or among those `taken`.
    """
    if not groups:
        return []
    sample = _evenly([rows[0] for rows in _copies(texts, range(len(texts)))], _OTHER_TEXTS)
    phrases_of = cache(lambda row: phrases(prepare(texts[row])))
    uses, common = Counter(phrase for row in sample for phrase in phrases_of(row)), vectors[sample].mean(axis=0)

    proposals, used = [], {*taken, *judge.memory.position}
    for group in groups:
        copies = _typical_first(vectors, _copies(texts, group))
        first, indices = [rows[0] for rows in copies], tuple(np.concatenate(copies).tolist())
        centre, own = vectors[first].mean(axis=0), set(sample).intersection(indices)
        own_uses = Counter(phrase for row in own for phrase in phrases_of(row))
        inside = [phrases_of(row) for row in _evenly(first, _TEXTS_FOR_A_NAME)]
        others = max(1, len(sample) - len(own))
        elsewhere = {phrase: (uses[phrase] - own_uses[phrase]) / others for each in inside for phrase in each}
        names, keywords = naming.wording(judge.model.encoder, unit(centre - _CONTRAST * common), inside, elsewhere)
        used.add(name := naming.free_name(names, used))
        members, typical = tuple(texts[row] for row in indices), tuple(texts[row] for row in first[:_TYPICAL])
        asked = _evenly(first, _TEXTS_TO_ASK_ABOUT)
        same_as = _same_class(judge, [texts[row] for row in asked], vectors[asked])
        proposals.append(Proposal(name, indices, members, keywords, typical, *_nearest_class(judge, centre), same_as))
    return proposals


def _evenly(rows: list[int], most: int) -> list[int]:
    return [rows[at * len(rows) // most] for at in range(most)] if len(rows) > most else rows


def _rows(copies: Sequence[Ints], groups: Iterable[Ints]) -> list[list[int]]:
    """Turn groups of distinct texts into groups of positions."""
    return [[row for point in group for row in copies[point].tolist()] for group in groups]


def _copies(texts: Sequence[str], rows: Sequence[int]) -> list[Ints]:
    """Return the positions of each distinct text. They come in the order of their hashes, whatever the texts' own."""
    positions = np.sort(np.array(rows, dtype=np.int64))
    return [positions[each] for each in group_positions(digests(texts[row] for row in positions)).values()]


def _typical_first(vectors: Floats, copies: list[Ints]) -> list[Ints]:
    distinct = vectors[[rows[0] for rows in copies]]
    return [copies[at] for at in np.argsort(-distinct @ distinct.mean(axis=0), kind="stable")]


def _set_apart(texts: Sequence[str], rows: Sequence[int]) -> Proposal:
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
    """Return the class that is the best for most of the texts, counting those that very probably have one."""
    if not judge.memory.classes:
        return None
    answers = judge.predict(texts, vectors)
    votes = Counter(each.best_label for each in answers if each.unknown_probability < _HARDLY_UNKNOWN)
    return next((label for label, number in votes.items() if number >= _MOST * len(texts)), None)
