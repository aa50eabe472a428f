"""Comparing the answers that two workspaces, or two revisions of one, give to the same rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.held_out import as_new
from owl_core.memory import Memory
from owl_core.review.kept_file import KeptFile
from owl_core.tables.columns import ROW
from owl_core.tables.labels import as_cell, names_in
from owl_core.utils.text import as_label_lists, as_texts, counted, digests
from owl_core.utils.types import Floats, Labels, Progress
from owl_core.workspace import Snapshot

REJECTED = "(rejected)"
"""What stands for a rejection where a class's name is shown."""
_CLASSES_NAMED = 2


@dataclass(frozen=True, slots=True)
class Move:
    """The rows whose answer changed in the same way. None is a rejection, and several classes are joined."""

    before: str | None
    after: str | None
    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class ClassChange:
    """The rows that gained one class, and those that lost it."""

    label: str
    gained: tuple[int, ...]
    lost: tuple[int, ...]

    @property
    def summary(self) -> str:
        verbs = ("gained", self.gained), ("lost", self.lost)
        deeds = " and ".join(f"{counted(len(rows), 'row')} {verb}" for verb, rows in verbs if rows)
        return f"{deeds} “{self.label}”."


@dataclass(frozen=True, eq=False)
class Comparison:
    rows: pd.DataFrame
    """`owl_row`, `text`, `before`, `after`, `checked`, `should_be` and `effect`: "better", "worse" or empty.

    A rejection, and no class, are missing values.
    """
    revisions: tuple[int, int]
    """The revisions before and after."""
    right: tuple[int, int]
    """How many of the checked rows are right, before and after."""
    multi_label: bool = False

    @classmethod
    def joined(cls, by_file: Mapping[str, Self]) -> Self:
        """Take several files' comparisons as one, whose rows name their `file`."""
        parts = list(by_file.values())
        rows = pd.concat([each.rows.assign(file=name) for name, each in by_file.items()], ignore_index=True)
        before, after = map(sum, zip(*(each.right for each in parts), strict=True))
        return replace(parts[0], rows=rows, right=(before, after))

    @property
    def moved(self) -> pd.DataFrame:
        """The `rows` whose answer differs."""
        return self.rows[self.rows["before"].fillna("") != self.rows["after"].fillna("")]

    @property
    def moves(self) -> list[Move]:
        """The changes of answer, grouped by old and new answer. The largest group comes first."""
        rows_of = defaultdict[tuple[str, str], list[int]](list)
        for row, before, after in self.moved[["before", "after"]].fillna("").itertuples():
            rows_of[before, after].append(row)
        found = [Move(before or None, after or None, tuple(rows)) for (before, after), rows in rows_of.items()]
        return sorted(found, key=lambda move: -len(move.rows))

    @property
    def class_changes(self) -> list[ClassChange]:
        """The classes that rows gained or lost. The class with the most such rows comes first."""

        def classes(answer: str | None) -> set[str]:
            return set() if answer is None else set(names_in(answer)) if self.multi_label else {answer}

        gained, lost = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for move in self.moves:
            before, after = classes(move.before), classes(move.after)
            for label in before ^ after:
                (gained if label in after else lost)[label] += move.rows
        found = [
            ClassChange(label, tuple(sorted(gained[label])), tuple(sorted(lost[label]))) for label in gained | lost
        ]
        return sorted(found, key=lambda each: (-len(each.gained) - len(each.lost), each.label))

    @property
    def checked(self) -> int:
        return int(self.rows["checked"].sum())

    @property
    def better(self) -> int:
        return int((self.rows["effect"] == "better").sum())

    @property
    def worse(self) -> int:
        return int((self.rows["effect"] == "worse").sum())

    @property
    def summary(self) -> str:
        moved = f"{len(self.moved):,} of {counted(len(self.rows), 'row')} got another answer."
        if self.multi_label:  # Most moves are then between combinations of classes, and too small to show the whole.
            moved = " ".join([moved, *(each.summary for each in self.class_changes[:_CLASSES_NAMED])])
        if not self.checked:
            return f"{moved} No row is checked, so nothing shows which answers are better."
        return (
            f"{moved} Of {counted(self.checked, 'checked row')}, judged as if new, {self.better:,} got better and "
            f"{self.worse:,} worse: {self.right[0]:,} right before, and {self.right[1]:,} after."
        )


def compare(
    before: Snapshot,
    after: Snapshot,
    source: KeptFile | Iterable[str],
    labels: Iterable[Labels] | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Classify the same rows before and after, and count the checked rows that got better or worse.

    The right answers come from `labels`, or else from a kept file's decisions. A label that is no class means that the
    row should be rejected. Where a text may have several classes, an answer is right if it has all of them and no other
    that the row was checked for.
    """
    judges = Judge.of(before), Judge.of(after)
    texts = source.texts() if isinstance(source, KeptFile) else as_texts(source)
    multi_label = any(judge.multi_label for judge in judges)
    given = _right_labels(source, labels, len(texts), multi_label)
    naming = source.store.snapshot().memory if isinstance(source, KeptFile) else judges[1].memory
    successors = [_successors(judge.memory, naming) for judge in judges]
    known = {name for each in successors for name in each.values()}
    named = successors[0] | successors[1]
    named |= {name: name for name in known}
    truth = {row: {named[label] for label in its if label in named} for row, its in given.items()}
    later = source.later_classes() if isinstance(source, KeptFile) and labels is None else {}

    def cell(names: Collection[str]) -> str | None:
        return (as_cell(sorted(names)) if multi_label else next(iter(names))) if names else None

    # A checked text that has become an example is right only because it is stored.
    checked, hashes = np.array(list(truth), np.int64), digests(texts)
    stored = checked[judges[0].is_checked(hashes[checked]) | judges[1].is_checked(hashes[checked])].tolist()
    vectors: dict[str, Floats] = {}
    answers, right = [], []
    for judge, successor in zip(judges, successors, strict=True):
        if (encoder := judge.model.encoder).name not in vectors:
            # Asking for the rows by number leaves the file's stored vectors as they are.
            vectors[encoder.name] = (
                source.vectors(encoder, range(len(texts)), progress)
                if isinstance(source, KeptFile)
                else encoder.encode(texts, progress)
            )
        found = _answers(judge, texts, vectors[encoder.name], stored, progress)
        answers.append(list(map(cell, found)))
        judged = {row: {successor[label] for label in found[row]}.difference(later.get(row, ())) for row in truth}
        right.append({row for row, its in truth.items() if judged[row] == its})

    effects = dict.fromkeys(right[1] - right[0], "better") | dict.fromkeys(right[0] - right[1], "worse")
    rows = pd.DataFrame({"text": texts, "before": answers[0], "after": answers[1]}, dtype="str")
    rows.insert(0, ROW, rows.index + 1)
    rows = rows.assign(
        checked=rows.index.isin(checked),
        should_be=pd.Series({row: cell(its) for row, its in truth.items()}, rows.index, dtype="str"),
        effect=pd.Series(effects, rows.index, dtype="str").fillna(""),
    )
    return Comparison(rows, (before.revision, after.revision), (len(right[0]), len(right[1])), multi_label)


def _right_labels(
    source: KeptFile | Iterable[str], labels: Iterable[Labels] | None, count: int, multi_label: bool
) -> dict[int, Sequence[str]]:
    if labels is None:
        decided = source.decisions if isinstance(source, KeptFile) else {}
        return {row: each.labels if multi_label else each.labels[:1] for row, each in decided.items()}
    if len(given := as_label_lists(labels, multi_label)) != count:
        raise OwlError(f"Got {counted(count, 'text')} and {counted(len(given), 'label')}. Give each text a label.")
    return dict(enumerate(given))


def _answers(
    judge: Judge, texts: Sequence[str], vectors: Floats, stored: list[int], progress: Progress | None
) -> list[Sequence[str]]:
    if not judge.memory.classes:
        return [()] * len(texts)
    found = judge.predict(texts, vectors, progress)
    for row, answer in zip(stored, as_new(judge, [texts[row] for row in stored], vectors[stored]), strict=True):
        found[row] = answer
    return [answer.labels for answer in found]


def _successors(memory: Memory, later: Memory) -> dict[str, str]:
    """Map each class to the one that holds most of its examples in `later`, so that a rename counts as no change."""
    names = {}
    for seen in memory.classes:
        holders = {} if seen.name in later else later.holders(seen.digests)
        [(at, count)] = Counter(at for some in holders.values() for at in some).most_common(1) or [(0, 0)]
        names[seen.name] = later.classes[at].name if 2 * count > len(seen) else seen.name
    return names
