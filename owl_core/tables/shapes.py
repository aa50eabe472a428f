"""The shapes in which people keep their examples → one text and one label a row."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables import columns
from owl_core.tables.formats.text import SUFFIX
from owl_core.tables.layout import doubt_about_header
from owl_core.tables.names import LABEL_NAMES, TEXT_NAMES, best_named, is_familiar, listed
from owl_core.tables.reading import Document
from owl_core.utils import limits

Shape = Literal["labelled", "column-per-class", "file-per-class"]

_OTHER_SHAPES = Message(
    " If each column is a class, use ", Option.COLUMN_PER_CLASS, ". If each file is, use ", Option.FILE_PER_CLASS, "."
)


@dataclass(frozen=True, slots=True, eq=False)
class Shaped:
    rows: pd.DataFrame
    """`text` and `label`, indexed by line."""
    how: str
    """A sentence that says where they came from."""
    notes: tuple[str, ...]


def guess_shape(document: Document, one_of_several: bool) -> Shape:
    table = document.table
    if len(table.columns) == 1 and (one_of_several or document.file_name.suffix.lower() == SUFFIX):
        return "file-per-class"
    if one_of_several and len(table.columns) == 2 and best_named(list(table.columns), ["id"]):
        return "file-per-class"
    return "column-per-class" if _has_a_class_in_each_column(table) else "labelled"


def shaped(document: Document, shape: Shape, text_columns: Sequence[str], label_column: str | None) -> Shaped:
    """With `column-per-class`, `text_columns` are the classes to take, and by default all are."""
    if shape not in get_args(Shape):
        raise OwlError(f"There is no shape “{shape}”. Choose one of: {', '.join(get_args(Shape))}.")
    if shape == "labelled":
        result = _labelled(document, text_columns, label_column)
    elif label_column is not None:
        raise OwlError(f"With --shape {shape} there is no column of labels. Leave out ", Option.LABEL_COLUMN, ".")
    else:
        result = (_by_column if shape == "column-per-class" else _by_file)(document, text_columns)
    columns.check_lengths(result.rows["text"], document.file.origin)
    columns.check_lengths(result.rows["label"], document.file.origin, "label", limits.CLASS_NAME_CHARACTERS)
    return result


def _labelled(document: Document, text_columns: Sequence[str], label_column: str | None) -> Shaped:
    table = document.table
    try:
        texts = columns.text_columns(table, text_columns)
        label = columns.label_column(table, label_column, texts)
    except OwlError as error:
        remedies = [] if label_column else [_OTHER_SHAPES]
        if document.file.doubtful_header:
            remedies.append(Message(" If those names are data, use ", Option.NO_HEADER, "."))
        raise OwlError(f"{document.file.origin.name}: ", error.message, *remedies) from error
    rows = pd.DataFrame({"text": columns.joined(table, texts), "label": table[label].str.strip()})
    if texts != ["text"]:
        rows = _one_text_a_row(rows)
    return Shaped(rows, f"Read texts from {listed(texts)} and labels from “{label}”.", document.file.notes)


def _by_column(document: Document, classes: Sequence[str]) -> Shaped:
    table = document.table
    names = columns.text_columns(table, classes) if classes else list(table.columns)
    by_class = [
        pd.DataFrame({"text": table[name][table[name].str.strip() != ""], "label": name.strip()}) for name in names
    ]
    notes = _without_doubt(document)
    if empty := [name for name, rows in zip(names, by_class, strict=True) if rows.empty]:
        notes += (f"Left out {listed(empty)} of {document.file.origin.name}, with no texts below.",)
    return Shaped(pd.concat(by_class).astype(str), f"Read each column as a class: {listed(names)}.", notes)


def _by_file(document: Document, text_columns: Sequence[str]) -> Shaped:
    table, label, notes = document.table, document.file_name.stem.strip(), document.file.notes
    if not label:
        raise OwlError(f"{document.file.origin.name} has no file name to give its class. Save it as a file.")
    texts = columns.joined(table, columns.text_columns(table, text_columns))
    line, (top, *others) = document.file.doubtful_header, table.columns
    # A list seldom has a heading, unless that is its class.
    if line and not others and not text_columns and top.strip().casefold() != label.casefold():
        texts = pd.concat([pd.Series([top], [line], dtype=str), texts])
        read = f"Read {document.file.origin.at(line)} as a text."
        notes = (*_without_doubt(document), Message(read, " If it names the column, use ", Option.HEADER, "."))
    return Shaped(pd.DataFrame({"text": texts, "label": label}), "Named each class after its file.", notes)


def _without_doubt(document: Document) -> tuple[str, ...]:
    file = document.file
    doubt = file.doubtful_header and doubt_about_header(file.origin, file.doubtful_header, list(document.table.columns))
    return tuple(note for note in file.notes if note != doubt)


def _has_a_class_in_each_column(table: pd.DataFrame) -> bool:
    """Look for unusual names over lists of distinct phrases. Two lists as long as each other may well be pairs."""
    names = list(table.columns)
    if len(names) < 2 or any(map(is_familiar, names)) or best_named(names, (*TEXT_NAMES, *LABEL_NAMES)):
        return False
    if any(name.startswith("column ") for name in names):
        return False
    sample, lengths, wordiness = table.head(columns.SAMPLE_ROWS), set(), []
    for name in names:
        cells = sample[name][sample[name].str.strip() != ""]
        has_gaps = not cells.index.equals(sample.index[: len(cells)])
        if cells.empty or has_gaps or cells.nunique() < 0.9 * len(cells):
            return False
        lengths.add(len(cells))
        wordiness.append(cells.str.count(r"[^\W\d_]{2,}").mean())
    return bool(min(wordiness) >= max(2, max(wordiness) / 3)) and (len(lengths) > 1 or len(names) > 2)


def _one_text_a_row(rows: pd.DataFrame) -> pd.DataFrame:
    """Spread out lists of texts, as in `{"label": "billing", "examples": ["…", "…"]}`."""
    if not rows["text"].str.match(r'\[("|\]$)').all():
        return rows
    try:
        lists = [json.loads(cell) or [""] for cell in rows["text"]]
    except (ValueError, RecursionError):
        return rows
    if not all(isinstance(text, str) for texts in lists for text in texts):
        return rows
    return rows.assign(text=pd.Series(lists, rows.index)).explode("text").astype(str)
