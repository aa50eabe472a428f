"""Merging the edits in a spreadsheet with what people have decided since it was downloaded.

It is a three-way merge. The download's answers are the base, the edits are one side, and the workspace's checked labels
are the other. A row on which both sides have changed, and disagree, is a conflict that somebody must settle.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from owl_core.errors import Option, OwlError
from owl_core.review.sheet import Edit, SentimentEdit, Sheet, read_sheet
from owl_core.review.stored_file import StoredFile
from owl_core.tables.columns import listed
from owl_core.tables.source import Places
from owl_core.utils.text import counted
from owl_core.workspace import sentiments
from owl_core.workspace.decisions import last_said
from owl_core.workspace.labels import CLASSLESS, TextLabels, in_order, stored_labels
from owl_core.workspace.sentiments import SentimentLabel

Settlement = Literal["ask", "keep", "overwrite"]
"""What to do about conflicts: raise an error, keep the workspace's decisions, or overwrite them."""

_CONFLICTS_DESCRIBED = 10


class Correction(NamedTuple):
    """The decision to save on one row."""

    labels: tuple[str, ...] | None
    """Empty for no class. None if only the row's sentiments are corrected."""
    unchecked: frozenset[str] = frozenset()
    """In a multi-label workspace, the classes that the row is still not checked for."""
    sentiments: tuple[SentimentLabel, ...] = ()


@dataclass(frozen=True, slots=True)
class RowConflict:
    """A row that a spreadsheet corrects, although somebody has decided it otherwise and the sheet doesn't show that."""

    row: int
    """Its position in the kept file, from 0."""
    line: int
    """Its number in the spreadsheet."""
    text: str
    in_sheet: tuple[str, ...]
    in_workspace: tuple[str, ...]
    person: str
    """Who gave it the classes that it has in the workspace. Empty if that isn't known."""
    time: datetime | None

    def __str__(self) -> str:
        ours, theirs = (listed(classes) or "no class" for classes in (self.in_sheet, self.in_workspace))
        when = f" on {self.time.astimezone():%Y-%m-%d at %H:%M}" if self.time else ""
        who = self.person or "somebody"
        return f"Row {self.line}, {listed([self.text])}: the spreadsheet says {ours}, but {who} chose {theirs}{when}."


class ConflictError(OwlError):
    """Raised when corrections contradict decisions that their spreadsheet doesn't show. `conflicts` has them all."""

    def __init__(self, conflicts: Sequence[RowConflict]) -> None:
        self.conflicts = tuple(conflicts)
        lines = [f"  {each}\n" for each in conflicts[:_CONFLICTS_DESCRIBED]]
        if more := len(conflicts) - len(lines):
            lines.append(f"  And {counted(more, 'more row')}.\n")
        super().__init__(
            f"The corrections contradict the workspace's decision on {counted(len(conflicts), 'row')}. "
            "Nothing was changed.\n",
            *lines,
            "Set ",
            Option.CONFLICTS,
            " to “keep” to save only the other rows, or to “overwrite” to let the spreadsheet win.",
        )


@dataclass(frozen=True)
class Corrections:
    """What reading a spreadsheet back would save, before its conflicts are settled."""

    by_row: dict[int, Correction]
    """Includes the rows in conflict, and leaves out those that are decided so already."""
    conflicts: list[RowConflict]
    columns: list[str]
    """The columns that were read."""
    notes: list[str]
    """Sentences on the columns and rows that were left out."""

    @property
    def source(self) -> str:
        """A sentence that says which columns were read."""
        parts = (
            "the edits under “prediction” and the ticks under “checked”"
            if name == "prediction"
            else f"the column “{name}”"
            for name in self.columns
        )
        has_sentiments = any(each.sentiments for each in self.by_row.values())
        return f"Read {', and '.join([*parts, *['the corrected sentiments'] * has_sentiments])}."

    def settled(self, conflicts: Settlement = "ask") -> dict[int, Correction]:
        """Return the decisions to save. With "ask", any conflict raises a `ConflictError`."""
        if conflicts not in get_args(Settlement):
            raise OwlError(f"`conflicts` must be one of {listed(get_args(Settlement))}, not {conflicts!r}.")
        if self.conflicts and conflicts == "ask":
            raise ConflictError(self.conflicts)
        kept = {each.row for each in self.conflicts if conflicts == "keep"}
        return {row: each for row, each in self.by_row.items() if row not in kept}


def corrections(table: pd.DataFrame, file: StoredFile, label_column: str | None = None) -> Corrections:
    """Work out which decisions a spreadsheet adds to a kept file, and which of them are conflicts. Nothing is saved."""
    sheet = read_sheet(table, file, label_column)
    (edits, outvoted, tied), decided, later = _by_row(sheet.edits), file.decisions, file.later_classes()
    hashes = file.digests
    stored = stored_labels(file.store.snapshot(), hashes[np.array(list(edits), int)])
    decided_since = set(hashes[list(decided)].tolist()) - sheet.checked_texts
    by_row, conflicts, several = {}, [], file.multi_label
    for row, edit in edits.items():
        digest, decision, still_open = int(hashes[row]), decided.get(row), frozenset(later.get(row, ()))
        text_labels = stored.get(digest, TextLabels())
        theirs = frozenset(decision.labels if decision else in_order(text_labels.checked))
        untouched = _untouched(edit, still_open)  # For these classes, the cell holds only OWL's guess.
        ours = (edit.classes or frozenset()) - untouched | theirs & untouched
        unchecked = still_open & untouched if decision else untouched - ours
        if decision and (ours, unchecked) == (theirs, still_open):
            continue
        by_row[row] = Correction(tuple(sorted(ours)), unchecked)
        if decision:
            is_conflict = _contradicts_row(edit, (ours ^ theirs) - still_open, theirs)
        else:
            is_conflict = _contradicts_text(ours, None if digest in decided_since else edit.shown, text_labels, several)
        if is_conflict:
            said = (decision.person, decision.time) if decision else last_said(file.store, digest) or ("", None)
            [text] = file.texts([row])
            conflicts.append(RowConflict(row, edit.line, text, tuple(sorted(ours)), tuple(sorted(theirs)), *said))
    conflicts += _add_sentiments(by_row, sheet.sentiments, file)
    return Corrections(by_row, conflicts, sheet.columns, _notes(sheet, outvoted, tied))


def _add_sentiments(
    by_row: dict[int, Correction], edits: Sequence[SentimentEdit], file: StoredFile
) -> list[RowConflict]:
    """Add the edited sentiments to the corrections. Return those that contradict a newer label."""
    state, hashes, conflicts = file.store.snapshot(), file.digests, []
    for line, (row, *_), label, polarity, was_checked_as, picked in edits:
        if label is None or (theirs := state.sentiment_of(int(hashes[row]), label)) == polarity:
            continue
        [text], correction = file.texts([row]), by_row.get(row, Correction(None))
        said = SentimentLabel(text, label, polarity, picked)
        by_row[row] = correction._replace(sentiments=(*correction.sentiments, said))
        if theirs not in (None, was_checked_as):
            with file.store.reading() as connection:
                who = sentiments.last_said(connection, int(hashes[row]), state.memory[label].id)
            conflicts.append(RowConflict(row, line, text, (f"{polarity} for {label}",), (str(theirs),), *who))
    return conflicts


def _by_row(edits: Sequence[Edit]) -> tuple[dict[int, Edit], list[int], list[int]]:
    """Return the edit for each row of the kept file, the lines that were outvoted, and the lines that are tied.

    Lines vote if they are about the same rows, as lines with only the same text are. A tie decides nothing.
    """
    ballots = defaultdict(list)
    for edit in edits:
        if edit.classes is not None:
            ballots[tuple(edit.rows)].append(edit)
    found, outvoted, tied = dict[int, Edit](), list[int](), list[int]()
    for rows in sorted(ballots, key=len, reverse=True):  # An edit that names its row beats one that has only the text.
        votes = Counter(edit.classes for edit in ballots[rows])
        winner, *others = sorted(ballots[rows], key=lambda edit: -votes[edit.classes])
        losers = [edit for edit in others if edit.classes != winner.classes]
        if losers and votes[losers[0].classes] == votes[winner.classes]:
            tied += (edit.line for edit in ballots[rows])
        else:
            found |= dict.fromkeys(rows, winner)
            outvoted += (edit.line for edit in losers)
    return dict(sorted(found.items(), key=lambda each: each[1].line)), sorted(outvoted), sorted(tied)


def _untouched(edit: Edit, still_open: frozenset[str]) -> frozenset[str]:
    """Return the classes that a checked row was not checked for, and that this edit doesn't judge either."""
    classes, shown = edit.classes or frozenset(), edit.shown or frozenset()
    judged = classes | shown | edit.unjudged if edit.is_whole or not edit.was_checked else classes ^ shown
    return (edit.unjudged | still_open) - judged


def _contradicts_row(edit: Edit, disputed: frozenset[str], theirs: frozenset[str]) -> bool:
    """Tell whether any class on which an edit and the row's decision differ was decided after the download."""
    if not edit.was_checked or edit.shown is None:
        return bool(disputed)
    return bool(disputed & (theirs ^ edit.shown | edit.unjudged))


def _contradicts_text(ours: frozenset[str], shown: frozenset[str] | None, labels: TextLabels, several: bool) -> bool:
    """Tell whether an edit to an undecided row contradicts a label that its text got elsewhere, after the download.

    `shown` is None where the spreadsheet can't have shown the text's label.
    """
    theirs = frozenset(in_order(labels.checked))
    if several:
        disputed = (ours ^ theirs) & labels.checked_for
        return bool(disputed if shown is None else disputed & (theirs ^ shown))
    known = [answer or CLASSLESS for answer in (ours, shown) if answer is not None]
    return bool(labels.checked) and not any(answer <= labels.checked for answer in known)


def _notes(sheet: Sheet, outvoted: Sequence[int], tied: Sequence[int]) -> list[str]:
    classless = [edit.line for edit in sheet.edits if edit.classes is None]
    unplaced = sorted({edit.line for edit in sheet.sentiments if edit.label is None})
    lines_of = {
        "Nothing was read from {}, which had been erased from the workspace to forget a person.": sheet.erased,
        "The class in {} was not saved, because more rows with the same text have another.": outvoted,
        "The classes in {} were not saved, because rows with the same text disagree and none has a majority. "
        "Make them agree, and read the file again.": tied,
        "The class that is confirmed in {} has been removed since, so nothing is saved there.": classless,
        "The sentiment in {} was not saved, because the row has no class or that class was removed.": unplaced,
    }
    return [
        *(f"The added column “{name}” was not read." for name in sheet.unread),
        *(note.format(Places(pd.Index(lines)).in_words("row")) for note, lines in lines_of.items() if lines),
    ]
