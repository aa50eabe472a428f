"""Finding what a person has edited or ticked in a download of a kept file, or filled in on a worksheet.

A download keeps OWL's original answers in columns of their own, so an edit is a cell that differs from them.
`corrections` merges the edits with what has been decided since.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from owl_core.errors import Option, OwlError
from owl_core.results import OUTCOMES, Polarity
from owl_core.review.downloads import ORIGIN, downloaded_names, restored, rows_in_file, text_columns_in, texts_in
from owl_core.review.stored_file import StoredFile
from owl_core.tables.choosing import choose_label
from owl_core.tables.columns import (
    CLASS_COLUMN,
    FILLED,
    FIRST_BEST_CLASS,
    FIRST_PREDICTION,
    FIRST_SENTIMENT,
    RESULTS,
    ROW,
    SENTIMENT,
    UNCHECKED,
    ending_in,
    listed,
)
from owl_core.tables.labels import MISSING, NO, NO_CLASS, YES, class_lists, class_names, names_in, split_labels
from owl_core.tables.sentiments import vouched_for
from owl_core.tables.source import Places
from owl_core.utils.text import digests, folded, spelling
from owl_core.workspace.decisions import present_names

_WORDS_FOR_NO_CLASS = ("none", "(none)", "none of these", "no class", NO_CLASS, "-")
_NOTE_NAMES = ("note", "notes", "comment", "remark", "remarks")

_TYPED_TICKS = {"x", "✓", "✔", "✔️", "✅", "☑", "√"}
"""Marks that only a person writes. A spreadsheet may itself turn `true` into 1, or into a word of its language."""


class Edit(NamedTuple):
    """What one row of a spreadsheet says, and what it said when it was downloaded. Classes have their present names."""

    line: int
    """Its number in the spreadsheet."""
    rows: list[int]
    """The rows of the kept file that it stands for."""
    classes: frozenset[str] | None
    """Empty for no class. None if it only repeats OWL's answer, and that class has been removed since."""
    shown: frozenset[str] | None
    """The download's answer, or the worksheet's `best_class`. None if the table has neither."""
    was_checked: bool
    unjudged: frozenset[str]
    """The classes that it lists under `not_checked_for`."""
    is_whole: bool
    """Whether the person vouches for the whole row, with a tick or a label, and not only for what they changed."""


class SentimentEdit(NamedTuple):
    """A sentiment that a person has edited or ticked in one row of a spreadsheet."""

    line: int
    rows: list[int]
    label: str | None
    """The class's present name. None if the row has no class for it."""
    polarity: Polarity
    was_checked_as: Polarity | None
    picked: bool


class Sheet(NamedTuple):
    """The edits in a spreadsheet, the columns that they were read from, and the added columns that were not read."""

    edits: list[Edit]
    columns: list[str]
    unread: list[str]
    checked_texts: set[int]
    """The digests of the texts that it shows as checked, in any row."""
    erased: list[int]
    """The lines that were left out, because their rows have been forgotten since the download."""
    sentiments: list[SentimentEdit]


def read_sheet(table: pd.DataFrame, file: StoredFile, label_column: str | None = None) -> Sheet:
    """Find the rows that a person has edited or ticked, and those that are filled in a column of labels."""
    table, sentiments, erased = restored(table, file)
    names, blank = _Names(file), pd.Series("", table.index)
    labels, unread = _labels(table, file, label_column)
    has_answers = "prediction" in table and (labels is None or ROW in table or "best_class" in table)
    shown = _first_answers(table, file) if has_answers else None
    given, columns = blank[:0], []
    if shown is not None:
        given, columns = _edited_answers(table, shown, file, names), ["prediction"]
    is_whole = table.get("checked", blank).map(folded).isin(_TYPED_TICKS)
    if labels is not None:
        if shown is not None:
            both = labels.index.intersection(given.index)
            typed = names.keys(given[both])
            is_torn = (typed != names.keys(shown[both])) & (typed != names.keys(labels[both]))
            _refuse(is_torn, f"“prediction” was edited and contradicts “{labels.name}”", "Make them agree.")
        given, columns = labels.combine_first(given), [*columns, str(labels.name)]
        is_whole[labels.index] = True

    was_checked, unjudged = table.get("checked_at", blank) != "", table.get(UNCHECKED, blank)
    closest = table.get(FIRST_BEST_CLASS, blank)
    if shown is None and "best_class" in table:
        shown = table["best_class"]
    rows, edits = rows_in_file(table.loc[given.index], file), []
    for line, some, classes in zip(given.index, rows, names.typed(given), strict=True):
        first = None if shown is None else names.written(shown[line])
        removed = names.written(closest[line]).union(first or ()) - names.classes
        left = None if classes and classes <= removed else classes - removed
        before = first and first - removed, was_checked[line], names.written(unjudged[line])
        edits.append(Edit(line, some, left, *before, is_whole[line]))
    checked_texts = set(digests(texts_in(table[was_checked], file)).tolist())
    if FIRST_SENTIMENT not in sentiments:  # Then edits can't be told from OWL's own answers.
        unread += [name for name in sentiments.columns if name.partition(":")[0] == SENTIMENT]
    polarities = _sentiment_edits(sentiments, table, file, names, edits, shown)
    return Sheet(edits, columns, unread, checked_texts, erased, polarities)


class _Names:
    """Reads cells as the workspace's classes, however they are spelled, and through later renames and merges."""

    def __init__(self, file: StoredFile) -> None:
        self.classes, self._several = frozenset(file.classes), file.multi_label
        self._exact = present_names(file.store) | {name: name for name in file.classes}
        self._alike: dict[str, str | None] = dict.fromkeys(map(_likeness, ["", *_WORDS_FOR_NO_CLASS]))
        self._alike |= {_likeness(name): present for name, present in self._exact.items()}

    def keys(self, cells: "pd.Series[str]") -> "pd.Series[Any]":
        """Return a set for each cell, which is the same for cells that name the same classes in any spelling."""
        return cells.map(lambda cell: frozenset(map(_likeness, self._split(cell))) - {""}).astype(object)

    def written(self, cell: str) -> frozenset[str]:
        """Read a cell that OWL wrote."""
        return self._present(self._split(cell))

    def typed(self, cells: "pd.Series[str]") -> list[frozenset[str]]:
        """Read cells that a person may have typed. A name that is spelled like no class is a new one."""
        cells = cells.astype(str)
        if self._several:
            parts = {part.strip() for cell in cells for part in re.split(r"[|;,\n]", cell)}
            known = {*self._exact, *(part for part in parts if _likeness(part) in self._alike)}
            return list(map(self._present, class_lists(cells, ORIGIN, known)))
        found = [self._present([name]) for name in class_names(cells, ORIGIN, self._exact, single=True)]
        if several := split_labels([name for names in found for name in names], self._exact):
            raise OwlError(
                f"The corrections seem to give a text several classes: {listed(several, 3)}. Keep one in each cell. "
                "If that is one class's name, add the class first."
            )
        return found

    def _split(self, cell: str) -> list[str]:
        return names_in(cell, self._exact) if self._several else [cell.strip()]

    def _present(self, names: Iterable[str]) -> frozenset[str]:
        """Return each name's class. A new name is remembered in its first spelling."""
        found = (self._exact.get(name) or self._alike.setdefault(_likeness(name), name) for name in names)
        return frozenset(filter(None, found))


def _sentiment_edits(
    columns: pd.DataFrame,
    table: pd.DataFrame,
    file: StoredFile,
    names: _Names,
    edits: Sequence[Edit],
    shown: "pd.Series[str] | None",
) -> list[SentimentEdit]:
    """Read the `columns` of sentiments. With one class a text, a sentiment is for the row's class as it was edited."""
    if not (said := [each for each in vouched_for(columns, ORIGIN) if each.polarity != each.was_checked_as]):
        return []
    edited, found = {edit.line: edit.classes or frozenset() for edit in edits}, []
    lines = table.loc[[each.line for each in said]]
    for each, rows in zip(said, rows_in_file(lines, file), strict=True):
        given = edited.get(each.line, frozenset())
        downloaded = names.written(each.label or ("" if shown is None else shown[each.line]))
        classes = given if each.label is None and each.line in edited else downloaded
        label = min(classes & (names.classes | given), default=None)
        checked_as = each.was_checked_as if classes == downloaded else None
        found.append(SentimentEdit(each.line, rows, label, each.polarity, checked_as, each.picked))
    return found


def _labels(table: pd.DataFrame, file: StoredFile, wanted: str | None) -> tuple["pd.Series[str] | None", list[str]]:
    """Return the filled cells of the person's own column of labels, if any, and the added columns that stay unread.

    In a download or a worksheet, only a column called `label` is read unasked.
    """
    texts = text_columns_in(file, table.columns)
    if not {ROW, "prediction", "best_class"} & {*table.columns}:
        return _filled(table[choose_label(table, wanted, texts).columns[0]]), []
    known = {*RESULTS, *downloaded_names(file).values()}
    added = [name for name in table.columns if name not in known and len(_filled(table[name]))]
    if wanted is not None:
        is_answer = wanted.startswith(CLASS_COLUMN) and "prediction" in table
        column = "prediction" if is_answer else choose_label(table, wanted, texts).columns[0]
        if column in RESULTS and not (column in ("prediction", "best_class") and "prediction" in table):
            raise OwlError(
                f"“{column}” was written by OWL, so it holds no decisions. Nothing was changed. "
                "Put the right classes in a column called “label”."
            )
        return None if column in RESULTS else _filled(table[column]), [name for name in added if name != column]
    unread = [name for name in added if name != "label"]
    has_label = "label" in table and "label" not in texts
    if doubtful := [name for name in unread if not ending_in([name], _NOTE_NAMES)]:
        usual = "label" if "label" in added or "prediction" not in table else "prediction"
        raise OwlError(
            f"You have added {listed(doubtful)}, and OWL can't tell whether the corrections are there. Nothing was "
            "changed. Name the column that holds them with ",
            Option.LABEL_COLUMN,
            f", or name “{usual}” to leave {'it' if len(doubtful) == 1 else 'them'} unread.",
        )
    if "prediction" not in table and not has_label:
        raise OwlError("The corrections have neither “prediction” nor “label”. Add a column “label” with the classes.")
    if not has_label:
        return None, unread
    cells = _filled(table["label"])
    if "prediction" in table and "label" in file.columns:  # It came with the file, so only its edits count.
        rows = rows_in_file(table.loc[cells.index], file)
        kept = file.table()["label"].map(_likeness).tolist()
        is_edited = [_likeness(cell) not in {kept[row] for row in some} for cell, some in zip(cells, rows, strict=True)]
        cells = cells[np.array(is_edited, bool)]
    return cells if len(cells) or "prediction" not in table else None, unread


def _first_answers(table: pd.DataFrame, file: StoredFile) -> "pd.Series[str]":
    """Return what `prediction` said when the table was downloaded."""
    needed = [FIRST_PREDICTION if file.multi_label else "best_class", "outcome"]
    needed += ["checked_at"] if file.decisions and _ticks(table).any() else []
    if missing := [name for name in needed if name not in table]:
        raise OwlError(
            f"Without {listed(missing)}, your corrections can't be told from what the download said. Nothing was "
            "changed. Keep the result columns in or, if you have checked every prediction here, rename “prediction” "
            "to “label”."
        )
    outcome = _outcomes(table)
    _refuse(~outcome.isin(["", *OUTCOMES]), "“outcome” was edited", "Put the class under “prediction”, and restore it.")
    if FIRST_PREDICTION in table:
        return table[FIRST_PREDICTION]
    return table.get(FIRST_BEST_CLASS, table["best_class"]).where(outcome == "accepted", "")


def _edited_answers(table: pd.DataFrame, first: "pd.Series[str]", file: StoredFile, names: _Names) -> "pd.Series[str]":
    """Return the answers that were changed, under `prediction` or `best_class`, or confirmed. Empty is no class."""
    blank, named = pd.Series("", table.index), names.keys
    given, outcome = table["prediction"].str.strip(), _outcomes(table)
    first_best = table.get(FIRST_BEST_CLASS, table.get("best_class", blank))
    best = table.get("best_class", blank).str.strip()
    is_changed, is_best_changed = named(given) != named(first), (best != "") & (named(best) != named(first_best))
    is_taken = is_best_changed & ~is_changed & (not file.multi_label)
    given = given.mask(is_taken, best)
    if FIRST_BEST_CLASS not in table:  # Where the prediction is still OWL's own, a difference is the other's edit.
        now = file.answers().query("~checked")
        own = dict(zip(file.digests[now.index].tolist(), now["prediction"], strict=True))
        hashes = digests(texts_in(table, file)).tolist()
        is_best_changed = (outcome == "accepted") & (given == [own.get(digest) for digest in hashes])
    remedy = "In those rows, put what is right under “prediction”, and empty “best_class”."
    _refuse(
        is_best_changed & ~(named(best) <= named(given)), "“best_class” was edited and contradicts “prediction”", remedy
    )
    is_ticked_again = table.get("checked", blank).map(folded).isin(_TYPED_TICKS) & (table.get(UNCHECKED, blank) != "")
    ticked = (_ticks(table) & (table.get("checked_at", blank) == "")) | is_ticked_again
    is_open = ticked & (given == "") & (outcome == "unsure")
    _refuse(is_open, "there is a tick, but no prediction to confirm", "Type the class, or “none”.")
    return given[ticked | is_changed | is_taken]


def _outcomes(table: pd.DataFrame) -> "pd.Series[str]":
    """Return the outcomes. A row that was filled in shows its `best_class`, and so is read as an accepted one."""
    return table["outcome"].map(folded).replace(FILLED, "accepted")


def _ticks(table: pd.DataFrame) -> "pd.Series[bool]":
    """Tell which rows say yes under `checked`. A mark that is neither yes nor no is refused."""
    cells = table.get("checked", pd.Series("", table.index))
    marks = cells.str.strip().str.lower()
    is_unknown = ~marks.isin(YES | NO | MISSING)
    cause = f"“checked” has {listed(cells[is_unknown].unique(), 3)}, which may or may not be a tick"
    _refuse(is_unknown, cause, "Put an x there to confirm the row, or empty the cell.")
    return marks.isin(YES)


def _refuse(is_faulty: "pd.Series[bool]", cause: str, remedy: str) -> None:
    if is_faulty.any():
        where = Places(is_faulty.index[is_faulty]).in_words("row")
        raise OwlError(f"In {where} of the corrections, {cause}. Nothing was changed. {remedy}")


def _filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells[cells.str.strip() != ""]


def _likeness(label: str) -> str:
    """Return a key by which labels are compared. It drops leading zeros, because a spreadsheet reads `007` as 7."""
    spelled = spelling(label)
    return spelled.lstrip("0") or "0" if spelled.isdecimal() else spelled
