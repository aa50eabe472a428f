"""What guesses do to answers. A guess is a label that nobody has checked, from a proposed class or the assistant.

Guesses stand in for examples, and every guess counts as evidence about its own text. For a proposal's guesses, both
effects fade as checked texts arrive among them. The assistant's are spread over the file like checked labels, so they
fade only if it disagrees with the checks. An answer that rests on guesses is never near certain.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from owl_core.decision.agreement import UNTESTED, Agreement, agreement
from owl_core.decision.scorer import Verdict
from owl_core.memory import SAMPLE, Checks, Guesses, Memory, SeenClass, StoredTexts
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


# A value never refers to its key, so an entry is dropped when its memory is.
_cache: WeakKeyDictionary[Memory, dict[object, Teaching]] = WeakKeyDictionary()


def teaching(state: Snapshot) -> Teaching:
    """Return what teaches in one state of a workspace. It is worked out once for each state."""
    if not state.guesses:
        return Teaching(state.memory, state.counter_examples, state.checks)
    key = state.counter_examples, state.checks, state.guesses, state.sampled
    if not (found := _cache.get(state.memory, {}).get(key)):
        found = _chosen(state.memory, state.counter_examples, state.checks, state.guesses, agreement(state) or UNTESTED)
        _cache[state.memory] = {key: found}
    return found


def _chosen(
    memory: Memory, counter_examples: StoredTexts, checks: Checks | None, guesses: Guesses, assistant: Agreement
) -> Teaching:
    groups: dict[int | None, SeenClass | StoredTexts] = {seen.id: seen for seen in memory.classes}
    groups[None] = counter_examples
    checked = _checked_sample(memory, counter_examples, guesses)
    most_among = _MOST_AMONG * sum(map(len, checked))
    kept, weights, left_out = dict[int | None, Ints](), dict[int | None, float](), dict[int, set[int]]()
    for id, group in groups.items():
        if not (is_guess := guesses.among(group)).any():
            continue
        is_assistants = guesses.assistants_among(group)
        dropped = _discounted(group, np.flatnonzero(is_assistants), assistant.weight)
        if len(proposed := np.flatnonzero(is_guess & ~is_assistants)):
            superseded, among = _superseded(group, proposed, int((~is_guess).sum()), checked)
            dropped = np.append(dropped, superseded)
            weights[id] = _FIRST_WEIGHT * _HALVED_AFTER / (_HALVED_AFTER + min(among, most_among))
        if len(dropped):
            kept[id] = np.delete(np.arange(len(is_guess)), dropped)
        if checks and id is not None:
            for digest in group.digests[dropped].tolist():
                left_out.setdefault(digest, set()).add(id)
    if checks:  # A guess that has given way mustn't read as a guess that the text lacks the class.
        guessed = {digest: ids.difference(left_out.get(digest, ())) for digest, ids in checks.guessed_ids.items()}
        checks = replace(checks, guessed_ids=guessed)
    classes = (_with_only(seen, kept[seen.id]) if seen.id in kept else seen for seen in memory.classes)
    others = counter_examples.only(kept[None]) if None in kept else counter_examples
    return Teaching(memory.with_classes(classes), others, checks, weights, assistant)


def _superseded(group: SeenClass | StoredTexts, rows: Ints, own: int, checked: list[Floats]) -> tuple[Ints, int]:
    """Return those of a proposal's guesses that have given way, and the number of checked texts among the guesses.

    `rows` are their positions in the group, which has `own` checked texts.
    """
    centre = group.vectors[rows].mean(axis=0)
    typicality = group.vectors[rows] @ centre
    # A checked text of any class lies among the guesses if it is as typical of them as their median is.
    among = sum(int(np.count_nonzero(vectors @ centre >= np.median(typicality))) for vectors in checked)
    count = max(_FEWEST - own, int((_ENOUGH + len(rows) * _FADING**among) * _FADING ** min(own, among)))
    return rows[np.lexsort((group.digests[rows], -typicality))][count:], among


def _discounted(group: SeenClass | StoredTexts, rows: Ints, weight: float) -> Ints:
    """Return those of the assistant's guesses that don't teach: all but the most typical `weight` of them."""
    typicality = group.vectors[rows] @ group.vectors.mean(axis=0)
    return rows[np.lexsort((group.digests[rows], -typicality))][round(weight * len(rows)) :]


def _with_only(seen: SeenClass, rows: Ints) -> SeenClass:
    """Keep these examples of a class. With none, it goes by its name, or by one guess if its name means nothing."""
    if len(rows) or not seen.name_vector.any():
        return seen.only(rows) if len(rows) else seen.first(1)
    return SeenClass.from_name(seen.id, seen.name, seen.name_vector, seen.description, seen.in_frame)


def _checked_sample(memory: Memory, counter_examples: StoredTexts, guesses: Guesses) -> list[Floats]:
    """Return the vectors of each class's first checked examples, and those of the checked counter-examples."""
    groups: list[SeenClass | StoredTexts] = [
        seen if seen.id in guesses.digests else seen.first(SAMPLE) for seen in memory.classes if seen.examples
    ]
    groups += [counter_examples] if counter_examples.texts else []
    return [group.vectors[~guesses.among(group)] for group in groups]


def with_own_guess(verdict: Verdict, weights: Mapping[int | None, float], multi_label: bool) -> Verdict:
    """Mix a text's verdict with its own guesses. `weights` has theirs by a class's position, or None for no class."""
    if None in weights:
        return verdict._replace(has_class=verdict.has_class * (1 - weights[None]))
    unlisted = [at for at in weights if at is not None and at not in verdict.candidates]
    candidates = np.append(verdict.candidates, np.array(unlisted, np.int64))
    chances = np.append(verdict.chances, np.zeros(len(unlisted)))
    own = np.array([weights.get(at, 0) for at in candidates.tolist()]) / (1 if multi_label else len(weights))
    weight = max(weights.values()) if multi_label else sum(weights.values()) / len(weights)
    chances = own + chances * (1 - (own if multi_label else weight))
    return _reranked(verdict, candidates, chances, weight + (1 - weight) * verdict.has_class)


def tempered(verdict: Verdict, reliance: Floats, multi_label: bool) -> Verdict:
    """Draw the probabilities above a half toward it, by each class's `reliance` on guesses, from 0 to 1.

    They stay above a half, so the same classes are accepted at the usual threshold. Where a text has one class, what
    the likeliest loses is divided equally among the others and no class.
    """
    lost = 2 * _DOUBT * reliance[verdict.candidates] * np.maximum(verdict.chances - 0.5, 0)
    if not lost.any():
        return verdict
    part = lost[0] if multi_label else lost[0] / len(reliance)
    chances = verdict.chances - lost + (0 if multi_label else part * (lost == 0))
    return _reranked(verdict, verdict.candidates, chances, verdict.has_class - part)


def tempered_vetoes(vetoes: Floats, reliance: Floats) -> Floats:
    """Weaken the counter-examples' vetoes, by each one's `reliance` on guesses, from 0 to 1."""
    return vetoes + _DOUBT * reliance * (1 - vetoes)


def assistants_own_weight(assistant: Agreement) -> float:
    """Return the weight of the assistant's guess in its own text's answer."""
    return _FIRST_WEIGHT * assistant.weight


def assistants_own_reliance(assistant: Agreement) -> float:
    """Return the reliance at which a certain answer is tempered to the assistant's accuracy. It is 1 at most."""
    return min(max(1 - assistant.accuracy, _LEAST_DOUBT) / _DOUBT, 1)


def reliance_on_guesses(guesses: Guesses, groups: Sequence[SeenClass | StoredTexts], assistant: Agreement) -> Floats:
    """Return the share of each group's texts that are guesses. The assistant's count for less than a proposal's."""
    discount = 1 - _PASSED_ON * assistants_own_reliance(assistant)
    counts = [guesses.among(group).sum() - discount * guesses.assistants_among(group).sum() for group in groups]
    return np.asarray(np.array(counts) / [max(1, len(group.digests)) for group in groups])


def _reranked(verdict: Verdict, candidates: Ints, chances: Floats, has_class: float) -> Verdict:
    order, has_class = np.argsort(-chances, kind="stable"), float(max(has_class, chances.max()))
    return verdict._replace(candidates=candidates[order], shares=chances[order] / has_class, has_class=has_class)
