"""Code frames: tables with one row for each class, which has a name and perhaps a description and a parent."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.choosing import column_called
from owl_core.tables.columns import (
    DESCRIPTION,
    HEADING_NAMES,
    SAMPLE_ROWS,
    TEXT_NAMES,
    check_lengths,
    ending_in,
    listed,
    name_words,
    result_columns,
)
from owl_core.tables.examples import FileExamples
from owl_core.tables.labels import are_unambiguous, likely_not_classes, split_labels
from owl_core.tables.reading import Document
from owl_core.tables.source import Origin
from owl_core.utils import levels
from owl_core.utils.text import canonical, counted, in_series

_DESCRIPTIONS = (
    *("description", "definition", "definitions", "meaning", "explanation", "beschreibung", "définition"),
    *("descripción", "definición", "descrizione", "descrição", "omschrijving", "説明", "定義"),
)
_PARENTS = ("parent", "net", "nets")
_CHILDREN = ("subtheme", "subcategory", "subclass", "subtopic", "subcode", "child")
_NAMES = (
    *("label", "class", "category", "theme", "themes", "topic", "intent", "name", "names"),
    *("tag", "type", "group", "subnet", "code", "codes"),
)
"""Usual headers of a column of class names. If two columns could hold them, the earlier header is preferred."""
_FILE_NAME = re.compile(
    r"(?<![a-z])((code)?frame|codebook|taxonomy|codes|themes|classes|categories|labels|topics)(?![a-z])", re.IGNORECASE
)

_CODE = r"[^\W\d_]{0,3}[\W_]*\d[\d\W_]*[a-z]?"  # As in 101, 1.2, A01 or 3b.
_BULLET = r"^(?:[-*•–]|(\d+(?:\.\d+)*)[.)])\s+"
_NAME_AND_DESCRIPTION = r":\s+|\s+[-–—=]\s+"
_BETWEEN_EXAMPLES = re.compile(r'\n|["”]\s*[;,/]?\s*["“]')

_USUAL_ROWS = 300
"""Few frames are longer. A longer table is taken for one only if its headers leave no doubt."""
_FEWEST_IN_A_LIST = 5
"""A file with fewer lines and no sign of being a frame holds the examples of one class."""
_WORDS_IN_A_NAME = 3
"""The mean length up to which a column looks like names, and not like texts."""
_NEARLY_ALL = 0.8
"""If at least this share of the rows each have a class of their own, the others may be slips in a frame."""


@dataclass(frozen=True, slots=True, eq=False)
class _Columns:
    """A table that is read as a frame, and what each of its columns holds."""

    table: pd.DataFrame
    levels: list[str]
    """The columns of names: those of the parents first, and that of the classes last."""
    description: str | None
    examples: str | None

    @classmethod
    def of(cls, table: pd.DataFrame, label: str | None = None, description: str | None = None) -> Self:
        """Find the columns by their headers, or else by their cells. `label` and `description` name known ones."""
        table = table.apply(lambda cells: cells.str.strip())
        free = [name for name in table.columns if name not in (label, description)]
        description = description or next(iter(ending_in(free, _DESCRIPTIONS)), None)
        examples = next(iter(ending_in(free, ["example"])), None)
        free = [name for name in free if name not in (description, examples) and table[name].ne("").any()]
        worded = [name for name in free if not _look_like_codes(table[name])]
        named = [name for name in worded if _rank(name) is not None]
        if not description and not label and len(worded) > 1 and len(named) < 2:
            description = max(worded, key=lambda name: table[name].str.len().mean())
            worded, named = ([name for name in names if name != description] for names in (worded, named))
        elif not description:
            wordy = (name for name in worded if name not in named and _mean_words(table[name]) > _WORDS_IN_A_NAME)
            description = next(wordy, None)
            worded = [name for name in worded if name != description]
        candidates = [name for name in (named or worded) if not _is_parent(name)]
        is_numbered = any(_are_codes(table, name) for name in free if name not in worded)
        if (
            is_numbered
            and description
            and not any(_are_distinct(table[name]) for name in candidates)
            and len(named) < 2
        ):
            candidates = []  # Each code is a class, so the names that repeat beside them are parents.
        if not label and not candidates:
            label, description = _beside_codes(table, free, description)
        elif not label:
            label = max(candidates, key=lambda name: (_is_child(name), table[name].nunique(), -(_rank(name) or 0)))
        if label is None:
            return cls(table, [], description, examples)
        parents = [name for name in named or worded if name != label and _stands_over(table, name, label)]
        return cls(table, [*sorted(parents, key=lambda name: table[name].nunique()), label], description, examples)

    @property
    def unused(self) -> list[str]:
        used = [*self.levels, self.description, self.examples]
        return [name for name in self.table.columns if name not in used and self.table[name].ne("").any()]

    def names(self) -> "pd.Series[str]":
        """Return each row's class with its parent, or "" if it has none. Rows that only head a group are dropped."""
        *parents, label = self.levels
        cells = self.table[self.levels].copy()
        if self.description == DESCRIPTION:
            return cells[label]
        for parent in parents:
            cells[parent] = _filled_down(cells[parent], cells[label])
        names = pd.Series([levels.SEPARATOR.join(map(canonical, filter(None, row))) for row in cells.values], dtype=str)
        names.index = cells.index
        above = {name.rpartition(levels.SEPARATOR)[0] for name in names} - {""} if parents else set()
        return names[~names.isin(above)]


def looks_like_frame(
    document: Document, label: str | None = None, classes: Collection[str] = (), *, alone: bool = True
) -> Literal["yes", "perhaps", "no"]:
    """Tell whether a file is a code frame. With "perhaps", only the user can tell it from a file of examples.

    `label` is the column of classes, if the user has named it, and `classes` are those of the workspace.
    """
    table = document.table
    if len(table.columns) == 1:
        return "no" if document.file_name.stem.strip() in classes else _is_a_list_of_classes(document, alone)
    headers = [*_NAMES, *_PARENTS, *_CHILDREN, *_DESCRIPTIONS]
    if "text" in table or result_columns(table) or not ending_in(table.columns, headers):
        return "no"
    if label is not None and label.strip().casefold() not in table.columns.str.strip().str.casefold():
        return "no"
    columns = _Columns.of(table.head(SAMPLE_ROWS), label and column_called(label, list(table.columns), "label"))
    if not columns.levels or ending_in(columns.unused, TEXT_NAMES):
        return "no"
    *parents, label = columns.levels
    is_described = bool(ending_in(filter(None, [columns.description, label]), _DESCRIPTIONS))
    if not is_described and (columns.description or columns.examples or _rank(label) is None):
        return "no"
    names = columns.names()
    if columns.description:
        rows = pd.DataFrame({"name": names, "description": columns.table[columns.description]}).dropna()
        names = rows.drop_duplicates()["name"]
    lists_several = columns.description != DESCRIPTION and (split_labels(names) or names.str.startswith("[").any())
    if not _are_distinct(names) or lists_several or ending_in([label], HEADING_NAMES):
        return "no"
    # A table of products or customers also has distinct names, beside a column of classes that repeat.
    is_hierarchy = _is_child(label) or any(map(_is_parent, parents))
    has_groups = not is_hierarchy and any(_stands_over(table, name, label) for name in [*parents, *columns.unused])
    is_long = len(table) > _USUAL_ROWS
    if has_groups and not is_long and ending_in([label], _DESCRIPTIONS):
        return "perhaps"
    if (has_groups and is_long) or ((has_groups or is_long) and _rank(label) is None):
        return "no"
    if has_groups and name_words(label)[-1:] == ["name"] and not {*name_words(label)[:-1]} & {*_NAMES}:
        return "perhaps" if is_described or table.columns[0] != label else "no"
    return "perhaps" if _filled(names).duplicated().any() else "yes"


def classes_of(document: Document, label: str | None = None, descriptions: Sequence[str] = ()) -> FileExamples:
    """Read a file as a frame. `label` and `descriptions` name those columns, if the user did."""
    origin, (table, notes) = document.file.origin, _with_first_row(document)
    if len(descriptions) > 1:
        raise OwlError("A frame has one column of descriptions. Name only that with ", Option.TEXT_COLUMN, ".")
    header = list(table.columns)
    if is_list := len(header) == 1:
        columns = _from_list(table[header[0]])
    else:
        description = column_called(descriptions[0], header, "text") if descriptions else None
        columns = _Columns.of(table, label and column_called(label, header, "label"), description)
    if not columns.levels or _filled(names := columns.names()).empty:
        raise OwlError(f"No column of {origin.name} has names of classes. Name one with ", Option.LABEL_COLUMN, ".")
    cells = columns.table.loc[names.index]
    rows = pd.DataFrame({"text": "", "label": names, "description": cells.get(columns.description, "")})
    check_lengths(rows["description"], origin, "description")
    if nameless := list(names.index[(names == "") & cells.ne("").any(axis="columns")]):
        notes.append(origin.left_out(nameless, "no name of a class"))
    rows = rows[names != ""]
    if repeated := list(rows["label"][rows["label"].duplicated()].unique()):
        notes.append(f"{origin.name} has several rows for {listed(repeated)}, whose descriptions were joined.")
        joined = rows.groupby("label")["description"].agg(lambda each: "; ".join(_filled(each).unique()))
        rows["description"] = rows["label"].map(joined)
    if columns.examples:
        rows = rows.assign(text=cells.loc[rows.index, columns.examples].map(_examples_in)).explode("text")
    if columns.unused:
        notes.append(_unused_in_words(columns, origin, is_list))
    how = f"Read {origin.name} as a code frame of {counted(rows['label'].nunique(), 'class')}"
    how += "." if is_list else f", with {in_series(list(_sources(columns)))}."
    rows = rows.astype(str).assign(from_frame=True, may_be_catch_all=columns.description != DESCRIPTION)
    return FileExamples(rows, how, notes)


def _unused_in_words(columns: _Columns, origin: Origin, is_list: bool) -> str:
    """Name the columns that a frame loses. Clients often want their codes back, so say how to keep those."""
    unused = "the numbers before the names" if is_list else listed(columns.unused)
    note = f"Left out of {origin.name}: {unused}, which a class has no place for."
    if any(_look_like_codes(columns.table[name]) for name in columns.unused):
        note += " To have the codes in the results, write each into its name, as in “101 Late delivery”."
    return note


def frame_table(descriptions: Mapping[str, str]) -> pd.DataFrame:
    """Return classes with their descriptions as a frame. A class's parent is part of its name.

    If a name could be misread, the header of the descriptions says that every name is to be read as it is written.
    """
    are_plain = are_unambiguous(descriptions) and all(
        name == canonical(name) and name[0] != "[" for name in descriptions
    )
    return pd.DataFrame(descriptions.items(), columns=["label", "description" if are_plain else DESCRIPTION], dtype=str)


def _is_a_list_of_classes(document: Document, alone: bool) -> Literal["yes", "perhaps", "no"]:
    """Judge a file of one column by its heading, its name and, if it comes `alone`, the length of its lines."""
    table, _ = _with_first_row(document)
    names = _filled(_from_list(table.iloc[:, 0]).names())
    if not alone or names.empty or not _are_distinct(names):
        return "no"
    if _rank(table.columns[0]) is not None:
        return "yes"
    are_short = _mean_words(names.str.rpartition(levels.SEPARATOR)[2]) <= _WORDS_IN_A_NAME
    if _FILE_NAME.search(document.file_name.stem):
        return "yes" if are_short else "perhaps"
    are_names = are_short and not names.str.contains("[.?!。\uff1f\uff01]$").any()
    return "perhaps" if are_names and _FEWEST_IN_A_LIST <= len(names) <= _USUAL_ROWS else "no"


def _with_first_row(document: Document) -> tuple[pd.DataFrame, list[str]]:
    """Return the table and its notes, having settled whether its first line is a header or a class."""
    table, line, notes = document.table, document.file.doubtful_header, list(document.file.notes)
    header = list(table.columns)
    if line is None:
        first = str(table.iloc[0, 0]).strip()
        if header != ["text"] or not _is_a_header(first):  # Plain text is read with no header.
            return table, notes
        return table.iloc[1:].set_axis([first], axis="columns"), [note for note in notes if f"“{first}”" not in note]
    if any(map(_is_a_header, header)):
        return table, notes[:-1]
    has_a_code = any(re.fullmatch(_CODE, name) and _look_like_codes(table[name].str.strip()) for name in header)
    if len(header) > 1 and not has_a_code and all(len(name.split()) < _WORDS_IN_A_NAME for name in header):
        return table, notes
    notes[-1] = Message(f"Read {document.file.origin.at(line)} as a class. If it is a header, use ", Option.HEADER, ".")
    table = pd.concat([pd.DataFrame([header], [line], header, dtype=str), table])
    return table.set_axis([f"column {place + 1}" for place in range(len(header))], axis="columns"), notes


def _from_list(lines: "pd.Series[str]") -> _Columns:
    """Read a typed list, whose lines may be numbered, indented below a parent, or written as `Name: description`."""
    lines = lines[lines.str.strip() != ""]
    indents = lines.str.len() - lines.str.lstrip().str.len()
    is_child = indents > indents.min() + lines.str.startswith(" ")  # One space is more often a slip than an indent.
    names, descriptions = lines.str.strip().str.replace(_BULLET, "", regex=True), pd.Series("", lines.index, dtype=str)
    parts = names.str.extract(f"(?s)(.+?)(?:{_NAME_AND_DESCRIPTION})(.+)")
    # In "Staff - rude" and "Staff - slow", the second part is no description, since it tells the classes apart.
    if parts[0].notna().mean() > 0.5 and not parts[0].dropna().duplicated().any():
        names, descriptions = parts[0].fillna(names), parts[1].fillna("")
    names = names.str.removesuffix(":")
    parents = names.mask(is_child).ffill().where(is_child).fillna("")
    codes = lines.str.strip().str.extract(_BULLET, expand=False).fillna("")
    table = pd.DataFrame({"code": codes, "parent": parents, "name": names, "description": descriptions})
    return _Columns(table, ["parent", "name"], "description", None)


def _beside_codes(table: pd.DataFrame, free: Sequence[str], description: str | None) -> tuple[str | None, str | None]:
    """Return the columns of names and of descriptions, for a table in which only codes stand beside the descriptions.

    Short descriptions beside a column `Code` are the classes' names. In a column such as `label`, the codes are.
    """
    named = [name for name in free if _rank(name) is not None and not _is_parent(name)]
    codes = max(named, key=lambda name: _are_codes(table, name), default=None)
    are_short = description is not None and _mean_words(table[description]) <= 2 * _WORDS_IN_A_NAME
    if codes and are_short and _are_codes(table, codes):
        return description, None
    return codes, description


def _are_codes(table: pd.DataFrame, column: str) -> bool:
    return name_words(column) == ["code"] and _filled(table[column]).is_unique


def _look_like_codes(cells: "pd.Series[str]") -> bool:
    return bool(_filled(cells).str.fullmatch(_CODE).all())


def _are_distinct(cells: "pd.Series[str]") -> bool:
    return _filled(cells).nunique() >= _NEARLY_ALL * len(cells)


def _filled_down(parents: "pd.Series[str]", names: "pd.Series[str]") -> "pd.Series[str]":
    """Give each class its parent, in a column that names a parent only in its first row, as merged cells do.

    Where parents are repeated or have rows of their own, an empty cell means no parent. So it does beside a last
    class “Other”, unless other groups have one too.
    """
    given = _filled(parents)
    if parents.iloc[0] == "" or given.duplicated().any() or given.isin(names[parents == ""]).any():
        return parents
    filled = parents.mask(parents == "").ffill()
    if likely_not_classes(names.iloc[-1:]) and names.eq(names.iloc[-1]).sum() == 1:
        filled.iloc[-1] = parents.iloc[-1]
    return filled


def _stands_over(table: pd.DataFrame, column: str, label: str) -> bool:
    """Tell whether a column holds the parents of the classes in `label`, and not other names for them."""
    if _is_parent(column) or _is_child(label):
        return True
    return 1 < _filled(table[column]).nunique() < _filled(table[label]).nunique()


def _examples_in(cell: str) -> list[str]:
    return [text for part in _BETWEEN_EXAMPLES.split(cell) if (text := part.strip(' \r"“”•'))] or [""]


def _sources(columns: _Columns) -> Iterator[str]:
    *parents, label = columns.levels
    found: dict[str, Sequence[str | None]] = {
        "names": [label],
        "parents": parents,
        "descriptions": [columns.description],
        "examples": [columns.examples],
    }
    return (f"{what} from {listed(names)}" for what, names in found.items() if any(names))


def _rank(header: str) -> int | None:
    """Return how good a sign of class names a header is, 0 being the best, or None if it is none."""
    if _is_parent(header) or _is_child(header):
        return 0
    last = "".join(name_words(header)[-1:])
    return _NAMES.index(last) if last in _NAMES else None


def _is_a_header(cell: str) -> bool:
    """Tell whether a cell has only words that headers use. A class may end in one too, as “Discount code” does."""
    words = name_words(cell)
    return bool(words) and {*words} <= {*_NAMES, *_PARENTS, *_CHILDREN, *_DESCRIPTIONS, "sub", "main"}


def _is_parent(header: str) -> bool:
    return any(word in _PARENTS for word in name_words(header))


def _is_child(header: str) -> bool:
    return any(word in (*_CHILDREN, "sub") for word in name_words(header)) and not _is_parent(header)


def _filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells[cells != ""]


def _mean_words(cells: "pd.Series[str]") -> float:
    """Count the words of a filled cell, on average. In Chinese and Japanese, three characters count as a word."""
    return float(_filled(cells).str.count("[\u3040-\u9fff]{1,3}|[^\\s\u3040-\u9fff]+").mean())
