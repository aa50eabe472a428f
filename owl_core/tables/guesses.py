"""Telling OWL's guesses from checked labels, in the files that OWL writes and that people edit and add again.

A table of proposals, a workspace's export and a file of results each keep a copy of the labels that OWL put there.
A row is checked if a person ticked or corrected it. In any other file, every row is checked.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.columns import (
    ASSISTANT_LABEL,
    CHECKED,
    CLASS_COLUMN,
    DESCRIPTION,
    FIRST_BEST_CLASS,
    FIRST_PREDICTION,
    GUESSED_FOR,
    PROPOSAL,
    PROPOSED_LABEL,
    UNCHECKED,
    listed,
    result_columns,
    words,
)
from owl_core.tables.labels import MISSING, NO, NO_CLASS, YES, lowered, names_in, says_yes
from owl_core.tables.source import Origin

if TYPE_CHECKING:
    from owl_core.discovery.proposals import Proposal

_NEARLY_ALL = 0.9
"""If this share of OWL's answers is checked, the person went through the file, and didn't pick rows."""


def proposals_table(
    proposals: Iterable["Proposal"], named: Mapping[int, tuple[str, str]] | None = None
) -> pd.DataFrame:
    """Return every text of the proposals with the class that it would get. Each non-answer comes once.

    `named` gives some proposals another name and a description, by their positions.
    """
    names = {str(position + 1): name for position, (name, _) in (named or {}).items()}
    rows = [
        (text, label, "", label, str(number))
        for number, proposal in enumerate(proposals, 1)
        for label in [NO_CLASS if proposal.non_answers else proposal.same_as or names.get(str(number), proposal.name)]
        for text in (proposal.core if proposal.non_answers else proposal.texts)
    ]
    table = pd.DataFrame(rows, columns=["text", "label", CHECKED, PROPOSED_LABEL, PROPOSAL], dtype=str)
    if named:
        descriptions = dict(reversed(list(named.values())))
        table.insert(2, DESCRIPTION, table["label"].drop_duplicates().map(descriptions).astype(str))
    return table.fillna("")


def are_guesses(table: pd.DataFrame, column: str, classes: Iterable[Iterable[str]], origin: Origin) -> list[bool]:
    """Tell for each row whether its `classes`, which were read from `column`, are a guess that nobody has checked."""
    given = [frozenset(names) - {""} for names in classes]
    table = _with_own_spellings(table)
    if column in result_columns(table):
        unedited = _unedited_answers(table, column, given)
    elif PROPOSED_LABEL in table:
        unedited = _uncorrected_proposals(table, given)
    else:
        return [False] * len(table)
    return [is_own and not is_ticked for is_own, is_ticked in zip(unedited, ticks(table, origin), strict=True)]


def picked_lines(table: pd.DataFrame, column: str, checked: Collection[int]) -> set[int]:
    """Return those of the `checked` lines that a person chose after seeing OWL's answer, as one does to correct it.

    Their labels, which were read from `column`, are no fair sample of the file.
    """
    table = _with_own_spellings(table)
    results, names = result_columns(table), list(table.columns)
    if results and column in names[names.index(results[0]) :]:  # A column before the results is the input's own.
        answered = set(table.index)
    elif PROPOSED_LABEL in table:
        answered = set(table.index[table[PROPOSED_LABEL].str.strip() != ""])
    else:
        return set()
    picked = answered.intersection(checked)
    return picked if len(picked) < _NEARLY_ALL * len(answered) else set()


def are_assistants(table: pd.DataFrame, labels: "pd.Series[str]") -> list[bool]:
    """Tell which labels are those that the assistant gave. They have the table's index, and "" is no class."""
    if ASSISTANT_LABEL not in table:
        return [False] * len(labels)
    cells = table[ASSISTANT_LABEL].str.strip()[labels.index]
    return [(label or NO_CLASS) in (cell, *names_in(cell)) for label, cell in zip(labels, cells, strict=True)]


def guessed_classes(
    table: pd.DataFrame, column: str, classes: Sequence[Sequence[str]], is_guess: Sequence[bool]
) -> list[frozenset[str]]:
    """Return the classes that only a guess has judged, for each row of a multi-label table that is partly checked.

    These are listed in an export, and in a download for a row that was checked before a class existed. A class that
    a person has since put into the row, or taken out of it, is checked. `is_guess` comes from `are_guesses`.
    """
    if column in result_columns(table) and {UNCHECKED, FIRST_PREDICTION} <= {*table.columns}:
        rows = zip(classes, is_guess, table[UNCHECKED], map(_named, table[FIRST_PREDICTION]), strict=True)
        return [frozenset() if own else _named(cell) - (first ^ {*names}) for names, own, cell, first in rows]
    if {GUESSED_FOR, PROPOSED_LABEL} <= {*table.columns}:
        rows = zip(classes, is_guess, table[GUESSED_FOR], map(_named, table[PROPOSED_LABEL]), strict=True)
        return [
            _named(cell) | ({*names} - first) if own and cell else _named(cell) - first - {*names}
            for names, own, cell, first in rows
        ]
    return [frozenset()] * len(table)


def ticks(table: pd.DataFrame, origin: Origin) -> list[bool]:
    """Tell which rows are ticked as checked. A column `checked` that comes before OWL's results is the input's own."""
    table = _with_own_spellings(table)
    names, results = list(table.columns), result_columns(table)
    if CHECKED not in names or (results and names.index(CHECKED) < names.index(results[0])):
        return [False] * len(table)
    cells = lowered(table[CHECKED])
    if len(odd := table[CHECKED][~cells.isin(YES | NO | MISSING)]):
        raise OwlError(
            f"The column “{CHECKED}” has {listed(odd.iloc[:1])} at {origin.at(odd.index[0])}. "
            "Put an x there if you have checked the row, and otherwise leave it empty."
        )
    return cells.isin(YES).tolist()


def _with_own_spellings(table: pd.DataFrame) -> pd.DataFrame:
    """Restore the names of OWL's columns where somebody has tidied the header, as in `Proposed label`."""
    missing = {tuple(words(name)): name for name in (CHECKED, PROPOSED_LABEL, PROPOSAL) if name not in table}
    return table.rename(columns=lambda name: missing.pop(tuple(words(name)), name))


def _named(cell: str) -> frozenset[str]:
    return frozenset(names_in(cell)) - {NO_CLASS}


def _uncorrected_proposals(table: pd.DataFrame, given: Sequence[frozenset[str]]) -> list[bool]:
    """Tell which rows have their proposed label or their group's new name, which is its commonest label.

    A row without a proposed label was added or checked by a person.
    """
    proposed = table[PROPOSED_LABEL].str.strip()
    groups = list(zip(proposed, table.get(PROPOSAL, proposed), strict=True))
    is_untouched = [names in ({cell}, _named(cell)) for cell, names in zip(proposed, given, strict=True)]
    untouched = Counter(group for group, same in zip(groups, is_untouched, strict=True) if same)
    labels = defaultdict[tuple[str, str], Counter[frozenset[str]]](Counter)
    for group, names in zip(groups, given, strict=True):
        labels[group][names] += bool(names)
    most = {group: max(counts.values()) for group, counts in labels.items()}
    return [
        bool(group[0]) and (same or untouched[group] < labels[group][names] == most[group])
        for group, names, same in zip(groups, given, is_untouched, strict=True)
    ]


def _unedited_answers(table: pd.DataFrame, column: str, given: Sequence[frozenset[str]]) -> list[bool]:
    """Tell which rows still have OWL's own answer. Where the copy of it was deleted, no edit can be found."""
    best = table.get(FIRST_BEST_CLASS, table.get("best_class"))
    is_prediction = column == "prediction" or column.startswith(CLASS_COLUMN)
    if is_prediction and FIRST_PREDICTION in table:
        return [names == set(names_in(cell)) for names, cell in zip(given, table[FIRST_PREDICTION], strict=True)]
    if best is None or not (is_prediction or column == "best_class"):
        return [True] * len(table)
    if is_prediction and "outcome" in table:
        best = best.mask(lowered(table["outcome"]).isin(["unsure", "unknown"]), "")
    elif is_prediction:
        best = best.mask(says_yes(table, "rejected"), "")
    return [names == {cell.strip()} - {""} for names, cell in zip(given, best, strict=True)]
