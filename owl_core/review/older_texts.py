"""Checking texts for one class alone, such as those that were stored before it, in a multi-label workspace."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.model import model_of
from owl_core.results import AddReport
from owl_core.utils.text import digests
from owl_core.utils.types import Ints
from owl_core.workspace import Rows, Snapshot, Store, adding

_SCORED_AT_ONCE = 4096


def counts(state: Snapshot) -> dict[str, int]:
    """Return how many stored texts were never checked for each class that has any such, most first."""
    if not state.checks or not (classes := state.memory.classes):
        return {}
    hashes = np.unique(_digests(state))
    held = np.stack([np.isin(hashes, seen.digests) for seen in classes], axis=1)
    missing = len(hashes) - (held | state.checks.table(hashes, classes)).sum(axis=0)
    return {classes[at].name: int(missing[at]) for at in np.argsort(-missing, kind="stable") if missing[at]}


def unchecked(state: Snapshot, label: str) -> dict[str, float]:
    """Return the stored texts that were never checked for a class, with its probability, likeliest first."""
    judge, seen, others = Judge.of(state), state.memory[label], state.counter_examples
    if not state.checks:
        return {}
    hashes, first = np.unique(_digests(state), return_index=True)
    rows = first[~state.checks.table(hashes, [seen])[:, 0] & ~np.isin(hashes, seen.digests)]
    stored = [*(text for each in state.memory.classes for text in each.texts[: each.examples]), *others.texts]
    of_examples = (each.vectors[: each.examples] for each in state.memory.classes)
    vectors = np.concatenate([*of_examples, others.vectors.reshape(-1, judge.model.encoder.dimension)])
    found: dict[str, float] = {}
    for start in range(0, len(rows), _SCORED_AT_ONCE):
        texts = [stored[row] for row in rows[start : start + _SCORED_AT_ONCE]]
        chances = judge.probabilities(texts, vectors[rows[start : start + _SCORED_AT_ONCE]])
        found.update(zip(texts, chances[:, state.memory.position[label]].tolist(), strict=True))
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def confirm(store: Store, label: str, having: Sequence[str], lacking: Sequence[str] = ()) -> AddReport:
    """Say in one change that some texts have a class, and that some stored ones lack it. Other classes stay as is."""
    state, texts = store.snapshot(), [*having, *lacking]
    labels = [[state.memory[label].name]] * len(having) + [[]] * len(lacking)
    if not state.checks:
        raise OwlError("A text has one class in this workspace, so it can't be checked for one alone. Use `add`.")
    if not np.isin(digests(lacking), _digests(state)).all():
        raise OwlError("Nothing was saved, because one of these texts is no longer stored. List them again.")
    rows = Rows.validated(
        texts, labels, True, unchecked=all_but([label] * len(texts), state.memory.position), source="person"
    )
    return adding.add(store, model_of(state).encoder, rows)


def all_but(labels: Sequence[str], classes: Iterable[str]) -> list[Collection[str]]:
    """Return, for each label, all the other classes. As `add`'s `unchecked`, that checks a text for its label alone."""
    every = {*classes, *labels}
    others = {label: sorted(every - {label}) for label in set(labels)}
    return [others[label] for label in labels]


def _digests(state: Snapshot) -> Ints:
    of_examples = (seen.digests[: seen.examples] for seen in state.memory.classes)
    return np.concatenate([*of_examples, state.counter_examples.digests])
