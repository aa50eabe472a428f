"""Choosing the columns that hold a table's texts and labels.

The columns that the user names come first, then those that the workspace remembers, and then those that can be
detected without doubt. If none of these applies, `UnclearColumnError` asks the user.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.annotations import bookkeeping_columns, label_column
from owl_core.tables.cells import as_text
from owl_core.tables.columns import (
    HEADING_NAMES,
    LABEL_NAMES,
    SAMPLE_ROWS,
    TEXT_NAMES,
    ending_in,
    joined,
    listed,
    name_words,
    result_columns,
)
from owl_core.utils.text import canonical, has_letter
from owl_core.workspace import Store, column_choices

Role = Literal["text", "label"]
OPTIONS: dict[Role, Option] = {"text": Option.TEXT_COLUMN, "label": Option.LABEL_COLUMN}

_SURE_TEXTS = ("text", "example", "utterance", "sentence")
_BODIES = ("text", "message", "body", "content", "description", "details", "review")
_SURE_LABELS = ("label", "class", "category", "intent", "topic")
_LABELS = (*LABEL_NAMES, "queue", "component", "components", "department")
_SELDOM_LABELS = {"status", "state", "priority", "source", "channel", "language", "country", "name", "author", "split"}
_DATE_OR_ID = re.compile(r"\d+[-/:.]\w+[-/:.]\d|\d{4,}$")
_UNSPACED_WORD = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]{2}")


class UnclearColumnError(OwlError):
    """OWL can't tell which column has this `role`. `candidates` maps each possible column to a sample of its cells."""

    def __init__(self, role: Role, candidates: dict[str, str], *parts: str) -> None:
        super().__init__(*parts)
        self.role, self.candidates = role, candidates


@dataclass(frozen=True, slots=True)
class Choice:
    """The `columns` that were chosen for a `role`, in a table whose column names are `header`."""

    role: Role
    header: list[str]
    columns: list[str]
    source: Literal["table", "workspace", "user"]
    """Where the choice came from. It is `user` only if OWL would not have chosen the same by itself."""

    @property
    def notes(self) -> list[str]:
        note = f"Took the {self.role}s from {listed(self.columns)}, as chosen before for a file with these columns."
        return [note] if self.source == "workspace" else []

    def remember(self, store: Store) -> None:
        """Save the user's own choice for the next table with these column names, unless it has no header row."""
        if self.source == "user" and not all(name.startswith("column ") for name in self.header):
            column_choices.remember(store, self.header, {self.role: self.columns})


def texts_in(table: pd.DataFrame, text_column: str | Sequence[str] = ()) -> list[str]:
    """Return a table's texts: those of one column, or of several joined. By default the column is detected."""
    table = as_text(table)
    return joined(table, choose_texts(table, text_column).columns).tolist()


def choose_texts(
    table: pd.DataFrame,
    wanted: str | Sequence[str] = (),
    store: Store | None = None,
    *,
    labelled: bool = False,
    label: str | None = None,
) -> Choice:
    """Choose the columns of texts. `wanted` names them, if the user did, and `store` may remember them.

    `labelled` says that one column must be left for the labels, as "subject" is in a table of `text,subject`.
    `label` names that column, if it is known.
    """
    taken = [column_called(label, list(table.columns), "label")] if label else []
    sure, candidates = _guess_texts(table.head(SAMPLE_ROWS).drop(columns=[*taken, *result_columns(table)]))
    sure = sure[-1:] if labelled and len(sure) == len(table.columns) else sure
    return _choose(table, "text", [wanted] if isinstance(wanted, str) else wanted, store, sure, candidates)


def choose_label(
    table: pd.DataFrame,
    wanted: str | None,
    texts: Sequence[str],
    store: Store | None = None,
    answering: Sequence[str] | None = None,
) -> Choice:
    """Choose the column of labels. `wanted` names it, if the user did, and `texts` are the columns of texts.

    In a file of results, a column that somebody has added may hold the corrections, so OWL asks.
    For an evaluation, `answering` gives the workspace's classes. A column that holds their names is then preferred,
    and OWL's own `prediction` column is never chosen unasked.
    """
    if len(table.columns) == 1:
        raise OwlError(f"The file has only the column {listed(table.columns)}. Add a “label” column with the classes.")
    results = result_columns(table)
    others = table.drop(columns=[*texts, *results, *bookkeeping_columns(table)], errors="ignore")
    sure, candidates = ([column], [column]) if (column := label_column(table)) else _guess_label(others)
    own = ["prediction"] if "prediction" in results and "prediction" not in texts else []
    if answering is not None:
        naming = [name for name in others.columns if _names_classes(others[name], answering)]
        if naming and not set(sure) & set(naming):
            candidates = [*sure, *naming]
            sure = candidates if len(candidates) == 1 else []
    elif own:
        after_results = table.columns[table.columns.get_indexer(pd.Index(results)).max() + 1 :]
        added = [name for name in after_results if name in others and others[name].str.strip().ne("").any()]
        rivals = list(dict.fromkeys([*ending_in(candidates, _SURE_LABELS), *added]))
        sure, candidates = [] if rivals else own, rivals
    if set(texts) & set(remembered_columns(store, list(table.columns), "label")):
        store = None
    candidates = [*own, *candidates] or list(others.columns)
    choice = _choose(table, "label", [] if wanted is None else [wanted], store, sure, candidates)
    if choice.columns[0] in texts:
        both = f"{listed(choice.columns)} can't hold both the texts and the labels."
        raise OwlError(f"{both} The columns are {listed(table.columns)}.")
    return choice


def remembered_columns(store: Store | None, header: Sequence[str], role: Role) -> list[str]:
    """Return the columns that the user last chose for this role, in a table with the same column names."""
    return column_choices.read(store, header).get(role, []) if store else []


def _choose(
    table: pd.DataFrame,
    role: Role,
    wanted: Sequence[str],
    store: Store | None,
    sure: list[str],
    candidates: list[str],
) -> Choice:
    header, results = list(table.columns), result_columns(table)
    # Without its result columns, a file of results has the same key as the file that it was made from.
    key = [name for name in header if name not in results] if role == "text" else header
    known = remembered_columns(store, key, role)
    if named := list(dict.fromkeys(column_called(name, header, role) for name in wanted)):
        return Choice(role, key, named, "table" if named == (known or sure) else "user")
    if known or sure:
        return Choice(role, key, known or sure, "workspace" if known else "table")
    candidates = candidates or header
    question = f"It isn't clear which column holds the {role}s. It could be {listed(candidates)}. Name one with "
    raise UnclearColumnError(role, {name: _sample(table[name]) for name in candidates}, question, OPTIONS[role], ".")


def column_called(wanted: str, header: list[str], role: Role) -> str:
    alike = [name for name in header if name.strip().casefold() == wanted.strip().casefold()]
    if wanted not in header and len(alike) != 1:
        remedy = Message(f"The columns are {listed(header)}. Name one with ", OPTIONS[role], ".")
        raise OwlError(f"There is no column “{wanted}”. ", remedy)
    return wanted if wanted in header else alike[0]


def _guess_texts(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the columns to join if there is no doubt, and those that could hold the texts."""
    if len(table.columns) == 1:
        return list(table.columns), []
    wordiness = {name: sum(map(_count_words, table[name])) for name in table.columns}
    named = ending_in([name for name in table.columns if wordiness[name]], TEXT_NAMES)
    named = named or ending_in(table.columns, TEXT_NAMES)
    sure = [name for name in ending_in(table.columns, _SURE_TEXTS) if len(name_words(name)) == 1]
    bodies = sure or ending_in(table.columns, _BODIES)
    pairs = [[heading, body] for body in bodies for heading in table.columns if _heads(heading, body)]
    if pairs:
        heading = table[pairs[0][0]]
        is_a_class = len(heading) >= 50 and 1 < heading.nunique() <= len(heading) / 10 and len(table.columns) > 2
        return pairs[0] if len(pairs) == 1 and not is_a_class else [], list(dict.fromkeys(chain(*pairs, named)))
    if sure:
        return sure if len(sure) == 1 else [], sure
    others = [name for name in table.columns if name not in ending_in(table.columns, _LABELS)]
    most = max((wordiness[name] for name in others), default=0)
    wordy = [name for name in others if 2 * wordiness[name] >= most]
    if named:
        wordy = [name for name in wordy if wordiness[name] >= 3 * len(table)]
    wordy = [name for name in wordy if wordiness[name] == most or 2 * table[name].nunique() > len(table)]
    # A column called "Title" may hold texts, but one such as "Job title" is only a last resort.
    named = [name for name in named if name_words(name)[-1] != "title" or len(name_words(name)) == 1] or named
    candidates = [name for name in table.columns if name in named or name in wordy]
    return candidates if len(candidates) == 1 else [], candidates


def _guess_label(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the column if there is no doubt, and those that could hold the labels."""
    filled = {name: table[name][~table[name].isin(["", "[]"])] for name in table.columns}
    named = ending_in([name for name in table.columns if len(filled[name])], _LABELS)
    named = named or ending_in(table.columns, LABEL_NAMES)
    own = [name for name in table.columns if name_words(name) == ["label"]]
    if [name.strip().casefold() for name in own] == ["label"]:  # A column called "Labels", as in Jira, may hold tags.
        return own, own
    if len(named) == 1 and ending_in(named, _SURE_LABELS) and named != own:
        return named, named
    if len(table.columns) == 1:
        return list(table.columns) if named or filled[table.columns[0]].duplicated().any() else [], list(table.columns)
    repeating = [name for name, cells in filled.items() if _could_be_classes(cells)]
    candidates = list(dict.fromkeys([*named, *repeating]))
    is_clear = len(candidates) == 1 and not ending_in(candidates, _SELDOM_LABELS)
    return candidates if is_clear and (named or has_letter(filled[candidates[0]].iloc[0])) else [], candidates


def _could_be_classes(cells: "pd.Series[str]") -> bool:
    return 1 < cells.nunique() <= 0.75 * len(cells) and not _DATE_OR_ID.match(cells.iloc[0])


def _names_classes(cells: "pd.Series[str]", classes: Sequence[str]) -> bool:
    """Tell whether a column holds names of classes. Row numbers don't count, even if classes are called 1, 2 and 3."""
    found = cells[cells.str.strip().isin(classes)]
    return len(found) > 0 and (has_letter(found.iloc[0]) or _could_be_classes(cells))


def _heads(heading: str, body: str) -> bool:
    """Tell whether one column holds the headings of the texts in another, judging by their names.

    `Subject` goes with `Body`, and `Review title` with `Review text`, but `Job title` doesn't go with `Message`.
    """
    (*prefix, last), owner = name_words(heading) or [""], name_words(body)[:-1]
    if [*prefix, last] == ["short", "description"]:
        return not owner
    return last in HEADING_NAMES and (prefix == owner or {*prefix, *owner} <= {"ticket", "case", "email", "message"})


def _count_words(cell: str) -> int:
    return sum(map(has_letter, cell[:1000].split())) + len(_UNSPACED_WORD.findall(cell[:1000]))


def _sample(cells: "pd.Series[str]") -> str:
    return listed([cell for cell in map(canonical, cells.head(SAMPLE_ROWS).unique()) if cell][:3])
