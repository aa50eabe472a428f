"""Checking a kept file in a spreadsheet: which rows to ask about, and which of them a person changed, and to what."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.errors import Option, OwlError
from owl_core.results import OUTCOMES
from owl_core.review.stored_file import StoredFile
from owl_core.review.suggestions import suggest
from owl_core.tables.cells import as_text
from owl_core.tables.choosing import choose_label
from owl_core.tables.columns import (
    CLASS_COLUMN,
    FIRST_BEST_CLASS,
    FIRST_PREDICTION,
    LABEL_NAMES,
    RESULTS,
    ROW,
    distinct,
    ending_in,
    joined,
    listed,
    name_words,
    words,
)
from owl_core.tables.labels import NO_CLASS, as_cell, class_lists, class_names, names_in, split_labels
from owl_core.tables.multi_label import YES, marked, stray_marks
from owl_core.tables.source import Origin, Places
from owl_core.utils.text import canonical, digests, folded, spelling
from owl_core.utils.types import Labels, Progress

File = TypeVar("File", bound=StoredFile)

_ORIGIN = Origin("the corrections", "row")
_ADDED_NAMES = (*LABEL_NAMES, "correction", "corrections")  # The surest first.
_NO_CLASS = ("none", "(none)", "none of these", "no class", NO_CLASS, "-")
_ROWS_COMPARED = 100


def worksheet(file: StoredFile, count: int, progress: Progress | None = None) -> pd.DataFrame:
    """Return the unchecked texts that are most worth labelling, each once, with an empty `label` to fill in."""
    file.refresh(progress)
    distinct_digests, first = np.unique(file.digests, return_index=True)
    is_open = ~file.is_blank[first] & ~np.isin(distinct_digests, file.digests[list(file.decisions)])
    rows: list[int] = sorted(first[is_open].tolist())
    if rows:
        judge = Judge.of(file.store.snapshot())
        rows = [rows[at] for at in suggest(judge, file.texts(rows), file.vectors(judge.model.encoder, rows), count)]
    table = file.table(rows).set_axis(list(_downloaded_names(file).values()), axis="columns")
    return table[_text_columns(file, [ROW])].assign(
        best_class=file.answers()["best_class"][rows].astype("str"), label="", **{ROW: [row + 1 for row in rows]}
    )


def corrections(table: pd.DataFrame, file: StoredFile, label_column: str | None = None) -> dict[int, Labels | None]:
    """Return the class, several classes or None, for each row of the file that the table corrects or confirms.

    A download keeps OWL's original answers in other columns, so only the cells that a person edited count. In a
    column of labels that the person added, every filled cell counts.
    """
    table = _tidied(table, [*RESULTS, *file.columns, *_downloaded_names(file).values()])
    text_columns, classes, several = _text_columns(file, table.columns), set(file.classes), file.multi_label
    if "prediction" not in table and (marks := [name for name in table.columns if name.startswith(CLASS_COLUMN)]):
        if strays := stray_marks(table[marks], _ORIGIN, share=0):
            raise OwlError(f"{strays[0]}. Nothing was changed. Put 1 or 0 there.")
        cells = [as_cell(names) if several or len(names) > 1 else "".join(names) for names in marked(table[marks])[0]]
        table = table.drop(columns=marks).assign(prediction=pd.Series(cells, table.index, dtype=str))
    if missing := [name for name in text_columns if name not in table]:
        raise OwlError(f"The corrections lack the column {listed(missing)}, which tells the rows apart. Keep it in.")
    if label_column is None and "prediction" in table:
        given = _edited_answers(table, file)
        if column := _added_labels(table.drop(columns=_downloaded_names(file).values(), errors="ignore"), classes):
            given = _filled(table[column]).combine_first(given)
    else:
        given = _filled(table[choose_label(table, label_column, [*text_columns, ROW]).columns[0]])

    found: dict[int, tuple[Labels | None, int]] = {}
    rows = _rows_in_file(table.loc[given.index], file.texts(), text_columns)
    labels = _class_lists(given, classes) if several else _classes(given, classes)
    for line, some, label in zip(given.index, rows, labels, strict=True):
        for row in some:
            if (first := found.setdefault(row, (label, line)))[0] != label:
                raise OwlError(
                    f"Rows {first[1]} and {line} of the corrections give one text different classes. "
                    "Nothing was changed. Make them agree."
                )
    return {row: label for row, (label, _) in found.items()}


def downloaded_from(table: pd.DataFrame, files: Iterable[File]) -> File | None:
    """Return the kept file that a download came from, going by its first texts and their row numbers."""
    first = table.head(_ROWS_COMPARED)
    rows = pd.to_numeric(first[ROW], errors="coerce").to_numpy(float) - 1
    for file in reversed(list(files)):
        if set(columns := _text_columns(file, first.columns)) <= set(first.columns):
            within = (rows >= 0) & (rows < len(file))
            same = digests(joined(first, columns))[within] == file.digests[rows[within].astype(int)]
            if same.sum() > len(first) / 2:
                return file
    return None


def _tidied(table: pd.DataFrame, known: Sequence[str]) -> pd.DataFrame:
    """Return the cells as text, the `known` names as they were written, and the rows numbered as in a spreadsheet."""
    if not isinstance(table, pd.DataFrame):
        raise OwlError("The corrections must be a DataFrame. `tables.read_table` gives one.")
    written = {tuple(words(name)): name for name in known if name not in table}
    names = distinct(
        name if name in known else written.get(tuple(words(name)), name) for name in map(str, table.columns)
    )
    return as_text(table.set_axis(names, axis="columns").set_axis(range(2, len(table) + 2)))


def _downloaded_names(file: StoredFile) -> dict[str, str]:
    return dict(zip(file.columns, distinct(file.columns, reserved=RESULTS), strict=True))


def _text_columns(file: StoredFile, header: Collection[str]) -> list[str]:
    """Return the names of the file's text columns in a download, where one called `outcome` is `outcome (2)`."""
    names = _downloaded_names(file)
    return [names[name] if ROW in header or names[name] in header else name for name in file.text_columns]


def _edited_answers(table: pd.DataFrame, file: StoredFile) -> "pd.Series[str]":
    """Return the answers that were changed, under `prediction` or `best_class`, or newly ticked. Empty is no class."""
    blank, several, classes = pd.Series("", table.index), file.multi_label, set(file.classes)
    ticked = table.get("checked", blank).map(folded).isin(YES) & (table.get("checked_at", blank) == "")
    needed = [FIRST_PREDICTION if several else "best_class", "outcome"]
    needed += ["checked_at"] if file.decisions and ticked.any() else []
    if missing := [name for name in needed if name not in table]:
        raise OwlError(
            f"Without {listed(missing)}, your corrections can't be told from what the download said. Nothing was "
            "changed. Keep the result columns in or, if you have checked every prediction here, choose it with ",
            Option.LABEL_COLUMN,
            ".",
        )
    given, outcome = table["prediction"].str.strip(), table["outcome"].map(folded)
    _refuse(~outcome.isin(["", *OUTCOMES]), "“outcome” was edited", "Put the class under “prediction”, and restore it.")

    def named(cells: "pd.Series[str]") -> "pd.Series[Any]":
        return cells.map(lambda cell: frozenset(map(_likeness, names_in(cell, classes) if several else [cell])) - {""})

    first_best = table.get(FIRST_BEST_CLASS, table.get("best_class", blank))
    best = table.get("best_class", blank).str.strip()
    first = table[FIRST_PREDICTION] if several else first_best.where(outcome == "accepted", "")
    is_changed, is_best_changed = named(given) != named(first), (best != "") & (named(best) != named(first_best))
    is_taken = is_best_changed & ~is_changed & (not several)
    given = given.mask(is_taken, best)
    if FIRST_BEST_CLASS not in table:  # Where the prediction is still OWL's own, a difference is the other's edit.
        now = file.answers().query("~checked")
        own = dict(zip(file.digests[now.index].tolist(), now["prediction"], strict=True))
        hashes = digests(joined(table, _text_columns(file, table.columns))).tolist()
        is_best_changed = (outcome == "accepted") & (given == [own.get(digest) for digest in hashes])
    remedy = "In those rows, put what is right under “prediction”, and empty “best_class”."
    _refuse(
        is_best_changed & ~(named(best) <= named(given)), "“best_class” was edited and contradicts “prediction”", remedy
    )
    is_open = ticked & (given == "") & (outcome == "unsure")
    _refuse(is_open, "there is a tick, but no prediction to confirm", "Type the class, or “none”.")
    return given[ticked | is_changed | is_taken]


def _refuse(is_faulty: "pd.Series[bool]", cause: str, remedy: str) -> None:
    if is_faulty.any():
        where = Places(is_faulty.index[is_faulty]).in_words("row")
        raise OwlError(f"In {where} of the corrections, {cause}. Nothing was changed. {remedy}")


def _added_labels(table: pd.DataFrame, classes: Iterable[str]) -> str | None:
    """Return the column of labels that a person added to a download, if any. Others may hold notes."""
    added = {name: cells for name in table.columns if name not in RESULTS and len(cells := _filled(table[name]))}
    known = set(map(_likeness, classes))
    doubts = {
        name: (len(name_words(name)) > 1, _ADDED_NAMES.index(name_words(name)[-1]))
        for name in ending_in(added, _ADDED_NAMES)
    }
    found = [name for name in doubts if doubts[name] == min(doubts.values())] or [
        name for name, cells in added.items() if cells.map(_likeness).isin(known).mean() >= 0.5
    ]
    if len(found) > 1:
        raise OwlError(f"The corrections could be in {listed(found)}. Name one with ", Option.LABEL_COLUMN, ".")
    return found[0] if found else None


def _filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells[cells.str.strip() != ""]


def _classes(cells: "pd.Series[str]", classes: Collection[str]) -> list[str | None]:
    """Read each cell as the class that it is spelled like, or as a new one."""
    given = class_names(cells.astype(str), _ORIGIN, classes, single=True)
    labels = _spelled_like(given, classes, _spellings(classes))
    if several := split_labels(filter(None, labels), classes):
        raise OwlError(
            f"The corrections seem to give a text several classes: {listed(several, 3)}. Keep one in each cell. "
            "If that is one class's name, add the class first."
        )
    return labels


def _class_lists(cells: "pd.Series[str]", classes: Collection[str]) -> list[list[str] | None]:
    names = _spellings(classes)
    typed = {part.strip() for cell in cells for part in re.split(r"[|;,\n]", cell) if _likeness(part.strip()) in names}
    lists = class_lists(cells.astype(str), _ORIGIN, {*classes, *typed})
    return [sorted(set(filter(None, _spelled_like(labels, classes, names)))) or None for labels in lists]


def _spelled_like(labels: Iterable[str], classes: Collection[str], names: dict[str, str | None]) -> list[str | None]:
    """Replace each label with the class that is spelled like it. A new label joins `names` in its first spelling."""
    return [label if label in classes else names.setdefault(_likeness(label), label) for label in labels]


def _spellings(classes: Iterable[str]) -> dict[str, str | None]:
    return dict.fromkeys(map(_likeness, ["", *_NO_CLASS])) | {_likeness(name): name for name in classes}


def _likeness(label: str) -> str:
    """Return a key by which labels are compared. It drops leading zeros, because a spreadsheet reads `007` as 7."""
    spelled = spelling(label)
    return spelled.lstrip("0") or "0" if spelled.isdecimal() else spelled


def _rows_in_file(table: pd.DataFrame, texts: Sequence[str], text_columns: Sequence[str]) -> list[list[int]]:
    """Find each table row in the kept file: by its number if the text there agrees, and otherwise by its text."""
    by_text = defaultdict(list)
    for row, text in enumerate(texts):
        by_text[canonical(text)].append(row)
    numbers = pd.to_numeric(table.get(ROW, pd.Series("", table.index)), errors="coerce") - 1
    found = []
    for line, text, number in zip(table.index, joined(table, text_columns), numbers, strict=True):
        if not (rows := by_text.get(canonical(text))):
            raise OwlError(
                f"Row {line} of the corrections has a text that this file lacks: {listed([text])}. "
                "Nothing was changed. Check that it is the right file, and leave the texts as they were."
            )
        found.append([int(number)] if number in rows else rows)
    return found
