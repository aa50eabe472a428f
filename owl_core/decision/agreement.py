"""How well the assistant's labels agree with people's checks, and the weight that they get for it.

Random checks of the very texts that it labelled measure the agreement. Other checks can't, because people correct what
is wrong and pass over what is right. But all checked texts show what each class looks like, and so they expose an
assistant whose labels have nothing to do with that.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from owl_core.memory import SAMPLE
from owl_core.results import Share
from owl_core.utils.arrays import ramp
from owl_core.utils.text import counted
from owl_core.utils.types import Floats
from owl_core.workspace import Snapshot
from owl_core.workspace.labels import CLASSLESS, Names, assistant_labels, stored_labels

# Before any check, an assistant is taken to be right this often, as large models are. That counts as this many checks.
_USUAL_ACCURACY, _PRIOR_CHECKS = 0.75, 6
_KAPPAS = 0.35, 0.6  # The labels have no weight up to the first value of Cohen's kappa, and all from the second.
# Labels are unrelated to the checked texts if they have less than this part of those texts' likeness to their classes.
# Right labels have about all of it, and from 0.4 up if their texts are those that OWL rejects.
_LEAST_LIKENESS = 0.3
_FEWEST_COMPARED = 10  # With fewer checked texts or fewer guesses, the standard error is itself too uncertain.
_STANDARD_ERRORS = 0.5, 2  # Over this range, such a shortfall goes from chance to proof.
_UNRELATED_CHECKS = 10  # That proof counts as this many random checks with no more agreement than chance gives.


@dataclass(frozen=True, slots=True)
class Agreement:
    """What people's checks say about the assistant. `str` gives it in words."""

    checks: int = 0
    """The number of texts that the assistant labelled and that a person checked at random."""
    agreed: int = 0
    """The number of those to which both gave the same classes."""
    weight: float = 1
    """How much the assistant's labels count, from 0 to 1. Checked labels of any kind can lower it."""
    accuracy: float = _USUAL_ACCURACY
    """The estimated probability that one of its labels is right. With few checks, it stays near the usual one."""

    @property
    def share(self) -> Share | None:
        """The share of the random checks that agree, with its 95% interval, or None if there are none."""
        return Share.wilson(self.agreed / self.checks, self.checks) if self.checks else None

    def __str__(self) -> str:
        measured = "No random check has tested the assistant's labels yet."
        if share := self.share:
            measured = (
                f"The assistant agreed with {self.agreed:,} of {counted(self.checks, 'random check')}: "
                f"{share.estimate:.0%}, probably between {share.low:.0%} and {share.high:.0%}."
            )
        if self.weight == 1:
            return measured
        outcome = "gives them less weight" if self.weight else "no longer uses them"
        return f"{measured} Its labels fit the checked texts poorly, so OWL {outcome}."


UNTESTED = Agreement()


def agreement(state: Snapshot) -> Agreement | None:
    """Compare the assistant's labels with the checked ones. Return None if it has labelled nothing."""
    given: dict[int, Names] = {digest: frozenset(each) or CLASSLESS for digest, each in assistant_labels(state).items()}
    if not given:
        return None
    pairs = _random_checks(state, given)
    right = sum(2 * len(said & true) / (len(said) + len(true)) for said, true in pairs)  # This is each text's F1.
    errors, by_chance = sum(len(said ^ true) for said, true in pairs) / 2, _errors_by_chance(given.values(), pairs)
    # The prior, and any proof that the labels are unrelated to the classes, enter Cohen's kappa as further checks.
    further = _PRIOR_CHECKS + _UNRELATED_CHECKS * ramp(_shortfall(state), *_STANDARD_ERRORS)
    kappa = (by_chance - errors + _PRIOR_CHECKS * _USUAL_ACCURACY) / (by_chance + further)
    return Agreement(
        checks=len(pairs),
        agreed=sum(said == true for said, true in pairs),
        weight=ramp(kappa, *_KAPPAS),
        accuracy=(right + _PRIOR_CHECKS * _USUAL_ACCURACY) / (len(pairs) + _PRIOR_CHECKS),
    )


def _random_checks(state: Snapshot, given: dict[int, Names]) -> list[tuple[Names, Names]]:
    """Return the assistant's classes and the person's, for each of its texts that was checked at random."""
    stored = stored_labels(state, np.array(sorted(state.sampled & given.keys()), np.int64))
    return [
        (given[digest] & labels.checked_for or CLASSLESS if state.checks else given[digest], labels.checked)
        for digest, labels in stored.items()
        if labels.checked
    ]


def _errors_by_chance(given: Collection[Names], pairs: Sequence[tuple[Names, Names]]) -> float:
    """Return the errors to expect in these checks if the assistant's labels were shuffled among its texts.

    A class that only one side gives is half an error, so that one class in place of another is a whole one.
    """
    counts = Counter(name for names in given for name in names)
    shared = sum(counts[name] for _, true in pairs for name in true) / len(given)
    return (len(pairs) * counts.total() / len(given) + sum(len(true) for _, true in pairs)) / 2 - shared


def _shortfall(state: Snapshot) -> float:
    """Return by how many standard errors the assistant's guesses are less like their classes than `_LEAST_LIKENESS`.

    A text's likeness is its product with the mean of its class's other checked texts. Checked and guessed texts are
    each measured from their own centre, since they may have been chosen in different ways. Only the classes that have
    a guess and two checked texts are compared.
    """
    guesses, compared = state.guesses, list[tuple[Floats, Floats]]()
    for group in state.memory.groups(state.counter_examples):
        if (is_guessed := guesses.assistants_among(group)).any():
            compared.append((guesses.checked_vectors(group)[:SAMPLE], group.vectors[is_guessed]))
    compared = [(checked, guessed) for checked, guessed in compared if len(checked) > 1]
    sizes = np.array([list(map(len, each)) for each in compared])  # `classes × 2`: checked and guessed.
    if len(compared) < 2 or sizes.sum(axis=0).min() < _FEWEST_COMPARED:
        return 0
    weights = 1 / (1 / sizes).sum(axis=1)
    weights /= weights.sum()
    centres = np.average([[side.mean(axis=0) for side in each] for each in compared], axis=0, weights=weights)
    of_checked, of_guessed, bias = list[Floats](), list[Floats](), 0.0
    for (checked, guessed), weight in zip(compared, weights, strict=True):
        members, others = checked - centres[0], len(checked) - 1
        of_checked.append(np.vecdot(members, members.sum(axis=0) - members) / others)
        of_guessed.append((guessed - centres[1]) @ members.mean(axis=0))
        bias += weight**2 * members.var(axis=0).sum() / others  # Having set their centre, they seem less alike.
    expected, found = (weights @ [each.mean() for each in side] for side in (of_checked, of_guessed))
    # Each checked text is in the products twice, as the text and within the mean, which doubles its influence.
    spreads = np.array([2 * _LEAST_LIKENESS * np.concatenate(of_checked).std(), np.concatenate(of_guessed).std()])
    error = np.sqrt(weights**2 @ (spreads**2 / sizes).sum(axis=1))
    return float((_LEAST_LIKENESS * (expected + bias) - found) / error) if error else 0
