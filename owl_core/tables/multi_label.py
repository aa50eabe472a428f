"""Read multi-label tables, whose classes are in one cell, in numbered columns, or in a 0/1 column each."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.annotations import bookkeeping_columns, label_column
from owl_core.tables.columns import (
    CLASS_COLUMN,
    COUNTER_EXAMPLE,
    DESCRIPTION,
    LABEL_NAMES,
    PROPOSED_LABEL,
    SAMPLE_ROWS,
    UNCHECKED,
    ending_in,
    joined,
    listed,
    result_columns,
)
from owl_core.tables.examples import FileExamples
from owl_core.tables.guesses import are_assistants, are_guesses, guessed_classes, ticks
from owl_core.tables.labels import MISSING, NO, YES, class_lists, lowered, names_in, says_yes
from owl_core.tables.reading import Document
from owl_core.tables.source import Origin
from owl_core.utils.text import counted, has_letter

_CODE_NAMES = ("label", "theme", "themes", "code", "codes", "tag", "topic", "class", "category", "intent")
_NOT_CODED = "not coded yet"

BlankRows = Literal["not-coded", "no-class"]
"""What a row with no class filled in means: that nobody has labelled it, or that its text has none of the classes."""


class BlankRowsError(OwlError):
    """Raised when most rows of a multi-label file are blank, and the user hasn't said what that means."""

    def __init__(self, cause: str) -> None:
        not_coded = Message(" If nobody has coded them yet, use ", Option.NOT_CODED, " to leave them out.")
        super().__init__(cause, not_coded, " If they have none of the classes, use ", Option.NO_CLASS, ".")
        self.cause = cause


@dataclass(frozen=True, slots=True)
class Coding:
    """The columns that hold the classes."""

    columns: list[str]
    are_marks: bool = False
    """Whether each column is a class, and its cells say yes or no."""


def coding_of(table: pd.DataFrame, texts: Sequence[str] = ()) -> Coding | None:
    """Detect the columns that hold a multi-label table's classes.

    Return None if the classes are in OWL's `prediction` column, or in a single column that can't be told by its name.
    """
    results = result_columns(table)
    if own := [name for name in results if name.startswith(CLASS_COLUMN)]:
        return Coding(own, are_marks=True)
    if "prediction" in results or label_column(table):
        return None
    taken = {*texts, *bookkeeping_columns(table)}
    names = [name for name in table.columns if name not in taken]
    named = [name for name in names if _stem(name) in _CODE_NAMES]
    marks = [name for name in names if name not in named and _is_marks(table[name])]
    groups = defaultdict(list)
    for name in names:
        if name not in marks:
            groups[_stem(name)].append(name)
    numbered = [group for group in groups.values() if len(group) > 1 and _are_codes(table[group])]
    if len(numbered) == 1:
        return Coding(numbered[0], are_marks=all(_is_marks(table[name]) for name in numbered[0]))
    exact = [name for name in names if name.strip().casefold() in ("label", "labels", "themes", "codes", "tags")]
    if len(exact) == 1:
        return Coding(exact)
    if len(marks) > 1 or (marks and not ending_in(names, (*_CODE_NAMES, *LABEL_NAMES)) and len(names) <= 2):
        others = [name for name in names if name in marks or (len(marks) > 1 and _is_marks(table[name]))]
        return Coding(others, are_marks=True)
    return None


def one_column(table: pd.DataFrame, name: str) -> Coding:
    return Coding([name], are_marks=_is_marks(table[name]) and not ending_in([name], LABEL_NAMES))


def examples_of(
    document: Document,
    texts: list[str],
    coding: Coding,
    classes: Collection[str],
    single: bool,
    blank_rows: BlankRows | None,
) -> FileExamples:
    """Read a multi-label file's examples, with one row for each pair of a text and a class.

    A text with no class gets one row with an empty label. `classes` are the names that are already known.
    """
    table, origin, notes = document.table, document.file.origin, list(document.file.notes)
    cells, rows = table[coding.columns], pd.DataFrame({"text": joined(table, texts), "aside": ""})
    unchecked: list[list[str]] = [[] for _ in rows.index]
    if is_export := UNCHECKED in table and DESCRIPTION in table:
        names, unchecked = (list(map(names_in, table[name])) for name in (coding.columns[0], UNCHECKED))
        rows["description"] = table[DESCRIPTION].str.strip()
    elif coding.are_marks:
        if strays := stray_marks(cells, origin, share=0):
            raise OwlError(f"{strays[0]}. Put 1 or 0 there.")
        (names, empty), present = marked(cells), set(map(_class_of, coding.columns))
        unchecked = [[*each, *(name for name in classes if name not in present)] for each in empty]
        rows.loc[[len(each) == len(coding.columns) for each in empty], "aside"] = _NOT_CODED
        strays = stray_marks(table.drop(columns=[*coding.columns, *texts]), origin)
        notes += [f"{stray}, so it isn't read as a class." for stray in strays]
    else:
        known, stacked = {*classes, *table.get("best_class", ())} - {""}, pd.concat(cells[name] for name in cells)
        lists = class_lists(stacked, origin, known, single or len(coding.columns) > 1)
        names = [list(dict.fromkeys(chain(*lists[row :: len(rows)]))) for row in range(len(rows))]
        if not single and len(coding.columns) == 1:
            notes += _comma_notes(stacked, [name for name in dict.fromkeys(chain(*lists)) if name not in known])
    is_guess = are_guesses(table, coding.columns[0], names, origin)
    has_none = pd.Series([not each for each in names], rows.index) & (rows["text"].str.strip() != "")
    if coding.columns[0] in result_columns(table) and "outcome" in table:
        # That OWL rejected a text is no evidence that it has no class.
        is_confirmed = (table["outcome"] == "accepted") | pd.Series(ticks(table, origin), rows.index)
        rows.loc[has_none & ~is_confirmed, "aside"] = "no label"
    elif not is_export and {PROPOSED_LABEL, COUNTER_EXAMPLE} & {*table.columns}:
        rows.loc[has_none & ~says_yes(table, COUNTER_EXAMPLE), "aside"] = "no label"
    elif not is_export and not (coding.are_marks and _uses_no(cells)):
        is_blank = has_none & cells.apply(lowered).isin(MISSING).all(axis="columns")
        rows.loc[_not_coded(names, is_blank, blank_rows, origin), "aside"] = _NOT_CODED
    if not is_export and (count := int((has_none & (rows["aside"] == "")).sum())):
        notes.append(f"Took {counted(count, 'row')} of {origin.name} with no class as counter-examples.")
    rows["has_lists"] = coding.are_marks or len(coding.columns) > 1 or any(len(each) > 1 for each in names)
    guessed = guessed_classes(table, coding.columns[0], names, is_guess)
    parts = pd.Series(list(map(_entries, names, unchecked, is_guess, guessed)), rows.index, dtype=object).explode()
    entries = pd.DataFrame(parts.tolist(), parts.index, columns=["label", "unchecked", "guess"])
    rows = rows.join(entries).astype({"label": str})
    rows["by_assistant"] = are_assistants(table, rows["label"])
    source = "a class from each of" if coding.are_marks else "their classes from"
    return FileExamples(rows, f"Read texts from {listed(texts)} and {source} {listed(coding.columns)}.", notes)


def _entries(
    names: list[str], unchecked: list[str], is_guess: bool, guessed: frozenset[str]
) -> list[tuple[str, list[str], bool]]:
    """Return a row's label, unchecked classes and whether it is a guess, once for each of its classes.

    A row that is checked except for its `guessed` classes is taken apart into what was checked and what was guessed.
    """
    if not guessed:
        return [(name, unchecked, is_guess) for name in names or [""]]
    checked = _entries([name for name in names if name not in guessed], [*unchecked, *guessed], False, frozenset())
    return [*checked, *_entries([name for name in names if name in guessed], unchecked, True, frozenset())]


def _not_coded(
    names: Sequence[Collection[str]], is_blank: "pd.Series[bool]", meaning: BlankRows | None, origin: Origin
) -> "pd.Series[bool]":
    """Tell which rows nobody has labelled yet. If that could be most of them, the user must say what blanks mean."""
    if meaning:
        return is_blank & (meaning == "not-coded")
    coded = len(names) - _uncoded_end(names)
    if 2 * is_blank.iloc[:coded].sum() > coded:
        raise BlankRowsError(f"{is_blank.sum():,} of the {len(names):,} rows of {origin.name} have no class filled in.")
    return pd.Series(np.arange(len(names)) >= coded, is_blank.index)


def _comma_notes(cells: "pd.Series[str]", new_classes: list[str]) -> list[str]:
    """Return a note on new classes with a comma in their name, unless the column clearly uses another separator."""
    names = [name for name in new_classes if "," in name]
    if not names or cells.str.contains(r"[|;\n]|^\s*\[").any():
        return []
    remedy = "If they separate classes, put “|” in their place."
    return [f"Took the commas in {listed(names)} as part of the name. {remedy}"]


def _is_marks(cells: "pd.Series[str]") -> bool:
    values = set(lowered(cells)) - MISSING
    return bool(values) and values <= YES | NO


def _uses_no(table: pd.DataFrame) -> bool:
    return any(lowered(table[name]).isin(NO).any() for name in table.columns)


def marked(table: pd.DataFrame) -> tuple[list[list[str]], list[list[str]]]:
    """Read yes/no columns, and return each row's classes and the classes that it was not checked for.

    An empty cell means “not checked” if the table also has cells that say no. Otherwise it means no.
    """
    names, cells = pd.Index([_class_of(name) for name in table.columns]), table.apply(lowered)
    is_open = cells.isin(MISSING).to_numpy() & _uses_no(table)
    return [list(names[row]) for row in cells.isin(YES).to_numpy()], [list(names[row]) for row in is_open]


def stray_marks(table: pd.DataFrame, origin: Origin, share: float = 0.8) -> list[str]:
    """Describe the first cell that is neither yes nor no, in each column where at least `share` of the cells are."""
    found = []
    for name in table.columns:
        cells = lowered(table[name])
        is_stray = ~cells[~cells.isin(MISSING)].isin(YES | NO)
        if is_stray.any() and is_stray.mean() <= 1 - share:
            line: int = is_stray.index[is_stray][0]
            found.append(f"The column {listed([name])} has {listed([table[name][line]])} at {origin.at(line)}")
    return found


def _uncoded_end(names: Sequence[Collection[str]]) -> int:
    """Count the rows at the end of a file that nobody has labelled yet.

    These are the rows after the last one with a class, provided that they are too many to have no class by chance.
    """
    coded = max((row + 1 for row, each in enumerate(names) if each), default=0)
    chance, rest = (sum(not each for each in names[:coded]) + 1) / (coded + 2), len(names) - coded
    return rest if not coded or (rest > 1 and chance**rest < 0.001) else 0


def _class_of(column: str) -> str:
    return column.removeprefix(CLASS_COLUMN).strip()


def _are_codes(group: pd.DataFrame) -> bool:
    """Tell whether numbered columns hold a text's first class, its second class and so on.

    Unlike the answer to a second survey question, a second class is rarer than a first, and always differs from it.
    """
    if _stem(group.columns[0]) in _CODE_NAMES:
        return True
    first, second = (group.iloc[:SAMPLE_ROWS, place].str.strip() for place in (0, 1))
    given = second[second != ""]
    is_rarer = 0 < len(given) < (first != "").sum()
    are_alike = is_rarer and has_letter(given.iloc[0]) and given.isin(first).mean() > 0.5
    return bool(are_alike and (given != first[given.index]).all())


def _stem(name: str) -> str:
    """Return a column's name without its number: `code` for `Code 1`, `code_2` and `Code (3)`."""
    stem = name.casefold().rstrip("0123456789 ()_.#-").strip()
    return stem[:-1] if stem in ("labels", "tags", "topics") else stem
