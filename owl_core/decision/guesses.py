"""What guesses do to answers. A guess is a label that nobody has checked, from a proposed class or the assistant.

Guesses stand in for examples, and every guess counts as evidence about its own text. For a proposal's guesses, both
effects fade as checked texts arrive among them. The assistant's are spread over the file like checked labels, so they
fade only if it disagrees with the checks. An answer that rests on guesses is never near certain.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from owl_core.decision.agreement import UNTESTED, Agreement, agreement
from owl_core.decision.scorer import Scorer, Verdict
from owl_core.memory import Checks, Group, Guesses, Memory, SeenClass, StoredTexts
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints
from owl_core.workspace import Snapshot

_ENOUGH = 30  # A class that has no checked example keeps this many guesses, whatever has been checked near them.
_FEWEST = 3  # Guesses fill every class up to this size.
_FADING = 0.5  # Each checked text among a class's guesses multiplies the number that teach by this.
_FIRST_WEIGHT = 0.55  # The weight of a text's own guess in its answer at first. It suffices to accept the text.
_HALVED_AFTER = 6  # That weight is halved once this many checked texts lie among the class's guesses.
_MOST_AMONG = 0.1  # At most this share of the checked texts counts there, since nearly all lie within a broad class.
_DOUBT = 0.35  # An answer that rests only on guesses keeps this probability of being wrong.
_LEAST_DOUBT = 0.05  # The assistant's guess keeps this much, however well it has agreed with the checks.
_PASSED_ON = 0.4  # This part of the assistant's errors is passed on to other texts. The rest average out in learning.


@dataclass(frozen=True, eq=False)
class Teaching:
    """The stored texts that teach: all the checked ones, and the guesses that haven't given way."""

    memory: Memory
    """It has all the workspace's classes, in their usual positions."""
    counter_examples: StoredTexts
    checks: Checks | None
    weights: Mapping[int | None, float] = field(default_factory=dict)
    """The weight of a proposal's guess in its own text's answer, by the id of the class, or None for no class."""
    assistant: Agreement = UNTESTED


def teaching(state: Snapshot) -> Teaching:
    """Return what teaches in one state of a workspace. It is worked out once for each state."""
    if not state.guesses:
        return Teaching(state.memory, state.counter_examples, state.checks)
    key = state.counter_examples, state.checks, state.guesses, state.sampled
    return state.memory.cached("teaching", key, lambda: _chosen(state))


def _chosen(state: Snapshot) -> Teaching:
    memory, counter_examples, checks, guesses = state.memory, state.counter_examples, state.checks, state.guesses
    assistant, groups = agreement(state) or UNTESTED, memory.groups(counter_examples)
    checked = list(map(guesses.checked_vectors, groups))
    most_among = _MOST_AMONG * sum(map(len, checked))
    kept, weights, left_out = dict[int | None, Ints](), dict[int | None, float](), dict[int, set[int]]()
    for group in groups:
        if not (is_guess := guesses.among(group)).any():
            continue
        is_assistants = guesses.assistants_among(group)
        dropped = _discounted(group, np.flatnonzero(is_assistants), assistant.weight)
        if len(proposed := np.flatnonzero(is_guess & ~is_assistants)):
            superseded, among = _superseded(group, proposed, int((~is_guess).sum()), checked)
            dropped = np.append(dropped, superseded)
            weights[group.id] = _FIRST_WEIGHT * _HALVED_AFTER / (_HALVED_AFTER + min(among, most_among))
        if len(dropped):
            kept[group.id] = np.delete(np.arange(len(is_guess)), dropped)
        if checks and group.id is not None:
            for digest in group.digests[dropped].tolist():
                left_out.setdefault(digest, set()).add(group.id)
    if checks:  # A guess that has given way mustn't read as a guess that the text lacks the class.
        guessed = {digest: ids.difference(left_out.get(digest, ())) for digest, ids in checks.guessed_ids.items()}
        checks = replace(checks, guessed_ids=guessed)
    classes = (_with_only(seen, kept[seen.id]) if seen.id in kept else seen for seen in memory.classes)
    others = counter_examples.only(kept[None]) if None in kept else counter_examples
    return Teaching(memory.with_classes(classes), others, checks, weights, assistant)


def _superseded(group: Group, rows: Ints, own: int, checked: list[Floats]) -> tuple[Ints, int]:
    """Return those of a proposal's guesses that have given way, and the number of checked texts among the guesses.

    `rows` are their positions in the group, which has `own` checked texts.
    """
    centre = group.vectors[rows].mean(axis=0)
    typicality = group.vectors[rows] @ centre
    # A checked text of any class lies among the guesses if it is as typical of them as their median is.
    among = sum(int(np.count_nonzero(vectors @ centre >= np.median(typicality))) for vectors in checked)
    count = max(_FEWEST - own, int((_ENOUGH + len(rows) * _FADING**among) * _FADING ** min(own, among)))
    return rows[np.lexsort((group.digests[rows], -typicality))][count:], among


def _discounted(group: Group, rows: Ints, weight: float) -> Ints:
    """Return those of the assistant's guesses that don't teach: all but the most typical `weight` of them."""
    typicality = group.vectors[rows] @ group.vectors.mean(axis=0)
    return rows[np.lexsort((group.digests[rows], -typicality))][round(weight * len(rows)) :]


def _with_only(seen: SeenClass, rows: Ints) -> SeenClass:
    """Keep these examples of a class. With none, it goes by its name, or by one guess if its name means nothing."""
    if len(rows) or not seen.name_vector.any():
        return seen.only(rows) if len(rows) else seen.first(1)
    return SeenClass.from_name(seen.id, seen.name, seen.name_vector, seen.description, seen.in_frame)


@dataclass(frozen=True)
class Guessing:
    """Changes verdicts for the guesses that they rest on. `own` are a text's digests, as given and as prepared.

    A class's reliance on guesses runs from 0, for none, to 1, for an answer that has nothing else to go on.
    """

    taught: Teaching
    guesses: Guesses
    scorer: Scorer[Any]

    def weights(self, own: tuple[int, int], is_checked: bool) -> dict[int | None, float]:
        """Return the weight of each guess about a text, by its class's position, or None for no class.

        A checked label outweighs every guess that it rules out.
        """
        ids, checks = self.guesses.classes_of(own[0]) or self.guesses.classes_of(own[1]), self.taught.checks
        if is_checked:
            ids = [id for id in ids if checks and id not in {None, *checks.of(own[0])}]
        of_assistant = _FIRST_WEIGHT * self.taught.assistant.weight
        return {
            self._positions[id]: weight
            for id in ids
            if id in self._positions
            and (weight := of_assistant if self._is_assistants(id, own) else self.taught.weights[id])
        }

    def mixed(self, verdict: Verdict, weights: Mapping[int | None, float]) -> Verdict:
        """Mix a text's verdict with the guesses about it, which have these `weights`."""
        if None in weights:
            return verdict._replace(has_class=verdict.has_class * (1 - weights[None]))
        unlisted = np.array([at for at in weights if at is not None and at not in verdict.candidates], np.int64)
        candidates, shares = np.append(verdict.candidates, unlisted), np.append(verdict.shares, np.zeros(len(unlisted)))
        own = np.array([weights.get(at, 0) for at in candidates.tolist()])
        return self.scorer.with_guesses(verdict._replace(candidates=candidates, shares=shares), own)

    def tempered(self, verdict: Verdict, own: tuple[int, int], holders: list[int]) -> Verdict:
        """Draw the probabilities above a half toward it, by each class's reliance. `holders` have none.

        They stay above a half, so the same classes are accepted at the usual threshold.
        """
        memory, reliance = self.taught.memory, self._reliance[:-1].copy()
        for at in chain.from_iterable(memory.holders(np.array(own)).values()):  # The text teaches itself.
            reliance[at] = self._assistants_reliance if self._is_assistants(memory.classes[at].id, own) else 1
        reliance[holders] = 0
        lost = 2 * _DOUBT * reliance[verdict.candidates] * np.maximum(verdict.chances - 0.5, 0)
        return self.scorer.lowered(verdict, lost) if lost.any() else verdict

    def tempered_vetoes(self, vetoes: Floats, hashes: Ints, bare: Ints) -> Floats:
        """Weaken the counter-examples' vetoes by their reliance. The texts have these digests, and `bare` prepared."""
        is_stored = np.isin([hashes, bare], self.taught.counter_examples.digests).any(axis=0)
        return vetoes + _DOUBT * np.where(is_stored, 1, self._reliance[-1]) * (1 - vetoes)

    def _is_assistants(self, class_id: int | None, own: tuple[int, int]) -> bool:
        return any(self.guesses.is_assistants(class_id, digest) for digest in own)

    @lazy
    def _positions(self) -> dict[int | None, int | None]:
        return {None: None, **{seen.id: at for at, seen in enumerate(self.taught.memory.classes)}}

    @lazy
    def _assistants_reliance(self) -> float:
        """The reliance at which a certain answer is tempered to the assistant's accuracy."""
        return min(max(1 - self.taught.assistant.accuracy, _LEAST_DOUBT) / _DOUBT, 1)

    @lazy
    def _reliance(self) -> Floats:
        """The share of guesses in each class, and last in the counter-examples. The assistant's count for less."""
        groups: list[Group] = [*self.taught.memory.classes, self.taught.counter_examples]
        guesses, discount = self.guesses, 1 - _PASSED_ON * self._assistants_reliance
        counts = [guesses.among(group).sum() - discount * guesses.assistants_among(group).sum() for group in groups]
        return np.asarray(np.array(counts) / [max(1, len(group.digests)) for group in groups])
