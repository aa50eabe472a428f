"""The inbox of rejected texts: reading and changing it, its map, and the impact of making a class from it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.encoders import Encoder, encode_names
from owl_core.errors import OwlError
from owl_core.evaluation.held_out import hold_out
from owl_core.memory import SeenClass, StoredTexts
from owl_core.utils.arrays import first_positions, top_indices, unit
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Floats, Ints
from owl_core.workspace import Rows, Snapshot, Store, edits

if TYPE_CHECKING:
    import pandas as pd

    from owl_core.review.kept_file import KeptFile

SAMPLE = 5000
"""The most texts of the inbox that the Review page groups, and that a preview or the map looks at."""

_RIVALS, _FOLDS, _MOST_TESTED = 8, 5, 2000  # `impact` cross-validates so many nearby classes, on so many examples.
_SOURCES_NAMED = 5
_MOST_ITEMS, _MOST_EXAMPLES = 1500, 1000  # More take t-SNE too long, and only crowd the picture.
_FEWEST_FOR_TSNE = 12


@dataclass(frozen=True, slots=True)
class Impact:
    """What adding some texts to a class would change."""

    inbox_taken: int
    """The number of texts in the inbox that the class would accept, including the added ones."""
    taken_from: dict[str, int]
    """For each nearby class, how many more of its examples would go to this class if they arrived as new texts."""
    inbox_texts: tuple[str, ...] = field(default=(), repr=False)
    """The texts that `inbox_taken` counts."""
    changed_from: dict[str | None, int] = field(default_factory=dict)
    """The number of the kept files' rows that would get another answer, by their present class or None if rejected."""
    rows_tried: int = 0
    rows_total: int = 0
    """The number of the kept files' rows that are not checked yet. `rows_tried` of them were drawn at random."""

    @property
    def rows_changed(self) -> int:
        return sum(self.changed_from.values())

    @property
    def summary(self) -> str:
        losses = ", ".join(f"{count:,} from “{label}”" for label, count in self.taken_from.items())
        noun = "example" if self.rows_tried else "text"
        taken = counted(sum(self.taken_from.values()), noun)
        others = f"{taken} from other classes: {losses}" if losses else f"no {noun} from other classes"
        return f"It would take {counted(self.inbox_taken, 'rejected text')}, and {others}.{self._in_kept_files}"

    @property
    def _in_kept_files(self) -> str:
        if not self.rows_tried:
            return ""
        among = "Of" if self.rows_tried == self.rows_total else f"In a sample of {self.rows_tried:,} of"
        sources = [
            f"{count:,} now rejected" if label is None else f"{count:,} from “{label}”"
            for label, count in self.changed_from.items()
        ]
        if rest := sum(list(self.changed_from.values())[_SOURCES_NAMED:]):
            sources[_SOURCES_NAMED:] = [f"{rest:,} more"]
        changed = f"{self.rows_changed:,} would change: {', '.join(sources)}" if sources else "none would change"
        return f" {among} the kept files' {counted(self.rows_total, 'row')} not checked yet, {changed}."


@dataclass(frozen=True, slots=True)
class Inbox:
    """The texts of the inbox, or a sample of them, with their vectors."""

    texts: Sequence[str]
    vectors: Floats
    total: int
    """The number of texts in the whole inbox."""
    judge: Judge = field(repr=False)
    """The workspace's classes and settings when the inbox was read."""


def read(store: Store, files: Iterable["KeptFile"], most: int | None = None, fresh: bool = True) -> Inbox:
    """Return the collected texts that are still rejected, then the kept files' rejected rows, each text once."""
    answered = [(file, file.answers(fresh=fresh)) for file in files]
    state, inbox = store.with_inbox()
    judge = Judge.of(state)
    collected = _still_rejected(judge, inbox)
    settled = [inbox.digests, edits.dismissed(store), state.counter_examples.digests]
    hashes, rows_of = [inbox.digests[collected]], [collected]
    for file, answers in answered:
        rows = np.flatnonzero(answers["rejected"].to_numpy() & ~answers["checked"].to_numpy() & ~file.is_blank)
        rows = rows[first_positions(file.digests[rows])]
        rows = rows[~np.isin(file.digests[rows], np.concatenate([*settled, *hashes]))]
        rows_of.append(rows)
        hashes.append(file.digests[rows])
    total = len(every := np.concatenate(hashes))
    if most is not None and total > most:  # The lowest hashes are a random sample that is the same every time.
        rows_of = [rows[some < np.partition(every, most)[most]] for rows, some in zip(rows_of, hashes, strict=True)]
    encoder, (collected, *of_files) = judge.model.encoder, (rows.tolist() for rows in rows_of)
    texts = [inbox.texts[row] for row in collected]
    vectors = [inbox.vectors[collected].reshape(-1, encoder.dimension)]
    for (file, _), wanted in zip(answered, of_files, strict=True):
        texts += file.texts(wanted)
        vectors.append(file.vectors(encoder, wanted))
    return Inbox(texts, np.concatenate(vectors), total, judge)


def collect(store: Store, judge: Judge, texts: Sequence[str], vectors: Floats) -> int:
    """Put those of the texts that are rejected in the inbox, and return how many were new to it."""
    rows = [row for row, answer in enumerate(judge.predict(texts, vectors)) if answer.rejected]
    return edits.collect(store, judge.model.encoder.name, [texts[row] for row in rows], vectors[rows])


def dismiss(store: Store, inbox: Inbox, texts: Sequence[str] | None) -> None:
    """Take texts out of the inbox so that they don't return, or all of them if `texts` is None."""
    edits.dismiss(store, inbox.texts, hidden(store), texts)


def hidden(store: Store) -> list[str]:
    """Return the collected texts that a class now accepts.

    The inbox no longer lists them, so nobody can dismiss them. That is why copies of a workspace leave them out.
    """
    state, collected = store.with_inbox()
    listed = set(_still_rejected(Judge.of(state), collected).tolist()) if collected.texts else set()
    return [text for row, text in enumerate(collected.texts) if row not in listed]


def drop_hidden(store: Store) -> None:
    """Remove the `hidden` texts from the workspace, so that clearing its history erases them too."""
    edits.dismiss(store, [], hidden(store))


@lru_cache(maxsize=1)
def _still_rejected(judge: Judge, inbox: StoredTexts) -> Ints:
    """Return the positions of the collected texts that no class accepts by now."""
    if not (inbox.texts and judge.memory.classes):
        return np.arange(len(inbox.texts))
    return np.flatnonzero([answer.rejected for answer in judge.predict(inbox.texts, inbox.vectors)])


def impact(state: Snapshot, inbox: Inbox, texts: Sequence[str], label: str, files: Sequence["KeptFile"]) -> Impact:
    """Compare the answers before and after adding `texts` to the class `label`, without saving anything."""
    judge = Judge.of(state)
    after = _with_examples(state, texts, label)
    answers = after.predict(inbox.texts, inbox.vectors)
    taken = [text for text, answer in zip(inbox.texts, answers, strict=True) if label in answer.labels]
    centres = after.memory.unwhitened.centres
    nearby = top_indices(centres @ centres[after.memory.position[label]], 1 + _RIVALS)
    rivals = [name for at in nearby.tolist() if (name := after.memory.classes[at].name) != label]

    def losses(of: Judge) -> Counter[str]:
        found = hold_out(of, rivals, most=_MOST_TESTED, folds=_FOLDS).answered_examples(of.threshold)
        return Counter(example.label for example, answer in found if answer.label == label)

    def given(of: Judge) -> list[tuple[str, ...]]:
        return [each.labels for each in of.predict(sample, vectors)] if of.memory.classes else [()] * len(sample)

    lost = Counter[str]()
    if not judge.multi_label:  # Where a text may have several classes, one that gains this class keeps its own.
        lost = losses(after) - (losses(judge) if label in judge.memory else Counter())
    sample, vectors, total = _unchecked_sample(files, judge.model.encoder)
    pairs = zip(given(judge), given(after), strict=True)
    changed = Counter(old[0] if old else None for old, new in pairs if set(old) != set(new))
    return Impact(len(taken), dict(lost.most_common()), tuple(taken), dict(changed.most_common()), len(sample), total)


def _unchecked_sample(files: Sequence["KeptFile"], encoder: Encoder) -> tuple[list[str], Floats, int]:
    """Sample the kept files' unchecked rows. Return their texts and vectors, and the number of all such rows."""
    unchecked = [np.setdiff1d(np.flatnonzero(~file.is_blank), list(file.decisions)) for file in files]
    total = sum(map(len, unchecked))
    is_drawn = np.random.default_rng(0).permutation(total) < _MOST_TESTED
    texts, vectors = [], [np.empty((0, encoder.dimension), np.float32)]
    for file, rows in zip(files, unchecked, strict=True):
        drawn, is_drawn = rows[is_drawn[: len(rows)]].tolist(), is_drawn[len(rows) :]
        texts += file.texts(drawn)
        vectors.append(file.vectors(encoder, drawn))
    return texts, np.concatenate(vectors), total


def _with_examples(state: Snapshot, texts: Sequence[str], label: str) -> Judge:
    """Return the judge that the workspace would have if `texts` were added to the class `label`."""
    judge = Judge.of(state)
    memory, encoder = state.memory, judge.model.encoder
    plan, _ = Rows(texts, [[label]] * len(texts), ["person"] * len(texts)).plan(state)
    new = [texts[each.row] for each in plan.relabellings if label in each.after.held - each.before.held]
    old = [memory[label]] if label in memory else []
    if not new and not old:
        raise OwlError("A new class needs a name, and at least one text that isn't empty.")
    if not new:
        return judge
    members = [*(text for seen in old for text in seen.texts[: seen.examples]), *new]
    vectors = np.concatenate([*(seen.vectors[: seen.examples] for seen in old), encoder.encode(new)])
    hashes = digests(members)
    order = np.argsort(hashes)
    base = old[0] if old else SeenClass.from_name(0, label, encode_names(encoder, [label])[0])
    ordered = order, [members[row] for row in order], hashes[order], vectors[order]
    grown = SeenClass(base.id, label, base.name_vector, *ordered, base.description, in_frame=base.in_frame)
    if checks := state.checks:
        checked = {digest: checks.of(digest) | {grown.id} for digest in digests(new).tolist()}
        checks = replace(checks, class_ids={**checks.class_ids, **checked})
    memory = memory.with_classes([grown, *(seen for seen in memory.classes if seen not in old)])
    return Judge.of(replace(state, memory=memory, checks=checks, fit=None))


def text_map(inbox: Inbox) -> "pd.DataFrame":
    """Place a sample of the examples and of the inbox on a plane by t-SNE, as a table of `text, label, x, y`."""
    import pandas as pd

    judge, items, item_vectors = inbox.judge, inbox.texts, inbox.vectors
    chosen = np.random.default_rng(0).permutation(len(items))[:_MOST_ITEMS]
    classes = judge.memory.classes
    each = max(1, _MOST_EXAMPLES // max(1, len(classes)))
    rows = [(items[row], None) for row in chosen] + [
        (text, seen.name) for seen in classes for text in seen.texts[:each]
    ]
    vectors = np.concatenate([item_vectors[chosen], *(seen.vectors[:each] for seen in classes)])
    x, y = _on_a_plane(unit(judge.memory.whitened.project(vectors)) if classes else vectors).T
    return pd.DataFrame(rows, columns=["text", "label"]).assign(x=x, y=y)


def _on_a_plane(vectors: Floats) -> Floats:
    from sklearn.manifold import TSNE

    if len(vectors) == 0:
        return np.empty((0, 2))
    left, spreads, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    reduced = np.pad((left * spreads)[:, :50], [(0, 0), (0, 2)])
    if len(vectors) < _FEWEST_FOR_TSNE or spreads[0] < 1e-4:
        return reduced[:, :2]
    tsne = TSNE(perplexity=min(20, len(vectors) / 4), max_iter=400, random_state=0)
    return np.asarray(tsne.fit_transform(reduced))
