"""Reading files of examples: which shape each has, and which of its cells are texts and labels."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Unpack, get_args

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables import frames, multi_label, sentiments
from owl_core.tables.annotations import labelled_rows
from owl_core.tables.choosing import Choice, UnclearColumnError, choose_label, choose_texts, remembered_columns
from owl_core.tables.columns import (
    COUNTER_EXAMPLE,
    DESCRIPTION,
    FROM_FRAME,
    LABEL_NAMES,
    SAMPLE_ROWS,
    SENTIMENT_ONLY,
    TEXT_NAMES,
    UNCHECKED,
    check_lengths,
    ending_in,
    is_familiar,
    joined,
    listed,
)
from owl_core.tables.examples import FileExamples, LabelledTexts
from owl_core.tables.formats import FormatName
from owl_core.tables.formats.csv import TEXT_SUFFIX
from owl_core.tables.guesses import are_assistants, are_guesses, picked_lines
from owl_core.tables.labels import NO_CLASS, class_names, lists_of_several, says_yes, split_labels
from owl_core.tables.multi_label import BlankRows
from owl_core.tables.reading import Document, Reading, read_document
from owl_core.utils import limits
from owl_core.workspace import Store

_SEVERAL = Message("If a text can have several classes, use ", Option.MULTI_LABEL, ".")
_IF_A_FRAME = Message(" If each row is a class, use ", Option.FRAME, ".")
_MOST_LEFT_OUT = 0.2
"""A single-label import leaves out rows that list several classes, up to this share of the file.

Beyond it, the remaining rows would misrepresent the file.
"""
_MOST_FRAME_COLUMNS = 4
"""A code, a parent, a name and a description. No wider table is suggested to be a frame."""

Shape = Literal["labelled", "column-per-class", "file-per-class", "frame"]


@dataclass(frozen=True, slots=True)
class Layout:
    """What the user has said about where the examples are."""

    shape: Shape | None = None
    texts: Sequence[str] = ()
    """The columns to join, with `column-per-class` the classes to take, and with `frame` the descriptions."""
    label: str | None = None
    single_labels: bool = False
    """Whether each label is one class, even if it seems to be several."""
    classes: Collection[str] = ()
    """Labels that are known to be one class each."""
    multi_label: bool = False
    blank_rows: BlankRows | None = None


def read_examples(
    *paths: str | Path,
    shape: Shape | None = None,
    text_column: str | Sequence[str] = (),
    label_column: str | None = None,
    single_labels: bool = False,
    multi_label: bool = False,
    blank_rows: BlankRows | None = None,
    format: FormatName | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> LabelledTexts:
    """Read the examples in one file or several. Options that aren't given are detected from each file.

    The classes of a code frame are in the result's `descriptions`.
    """
    documents = [read_document(path, format=format, sheet=sheet, encoding=encoding, header=header) for path in paths]
    texts = [text_column] if isinstance(text_column, str) else text_column
    layout = Layout(shape, texts, label_column, single_labels, multi_label=multi_label, blank_rows=blank_rows)
    return examples_in(documents, layout)


def read_frame(path: str | Path, *, label_column: str | None = None, **reading: Unpack[Reading]) -> dict[str, str]:
    """Read a file as a code frame, and return each class's description, which may be empty, by its name."""
    return examples_in([read_document(path, **reading)], Layout("frame", label=label_column)).descriptions


def examples_in(documents: Sequence[Document], layout: Layout, store: Store | None = None) -> LabelledTexts:
    """Take the examples from files that have been read.

    Columns that `layout` doesn't name are those that the workspace's `store` remembers, or else they are detected.
    """
    if not documents:
        raise OwlError("There is no file to read. Name at least one.")
    if layout.blank_rows not in (None, *get_args(BlankRows)):
        raise OwlError(f"Blank rows can't be read as “{layout.blank_rows}”. Choose “not-coded” or “no-class”.")
    if layout.blank_rows == "no-class" and not layout.multi_label:
        raise OwlError(f"With one class a text, blank rows are left out. Label them “{NO_CLASS}” instead. ", _SEVERAL)
    parts = []
    for document in documents:
        if not (shape := layout.shape or guess_shape(document, len(documents) > 1, layout, store)):
            examples = Option.FILE_PER_CLASS if len(document.table.columns) == 1 else Option.LABELLED
            doubt = f"It isn't clear whether {document.file.origin.name} lists classes or example texts."
            raise OwlError(doubt, _IF_A_FRAME, " If each is an example, use ", examples, ".")
        parts.append(_in_shape(document, shape, layout, store))
    return LabelledTexts.of(parts, [document.file.origin for document in documents], layout.multi_label)


def looks_multi_label(document: Document, classes: Collection[str] = ()) -> Literal["cells", "columns", "rows"] | None:
    """Tell how a file seems to give a text several classes, or return None if it doesn't.

    The classes may be listed in one cell, spread over several columns, or given in repeated rows.
    """
    table = document.table
    if UNCHECKED in table:
        return "cells"
    if _has_columns_of_classes(table):
        return "columns"
    try:
        texts = choose_texts(table, labelled=True).columns
        found = multi_label.coding_of(table, texts) or choose_label(table, None, texts)
        table = labelled_rows(document, texts, found.columns).document.table
    except OwlError:
        return None
    cells = table[found.columns[0]].str.strip()
    if lists_of_several(cells, classes).any() or split_labels(cells.unique(), classes):
        return "cells"
    pairs = pd.DataFrame({"text": joined(table, texts), "label": cells})[cells != ""].drop_duplicates()
    return "rows" if pairs["text"].duplicated().sum() > max(1, len(pairs) / 20) else None


def guess_shape(document: Document, one_of_several: bool, layout: Layout, store: Store | None) -> Shape | None:
    """Detect a file's shape, or return None if only the user can tell whether it is a code frame."""
    table = document.table
    if (layout.texts and not one_of_several) or remembered_columns(store, list(table.columns), "label"):
        return "labelled"
    if not layout.texts:
        is_frame = frames.looks_like_frame(document, layout.label, layout.classes, alone=not one_of_several)
        if is_frame != "no":
            return "frame" if is_frame == "yes" else None
    if layout.label:
        return "labelled"
    if len(table.columns) == 1 and (one_of_several or document.file_name.suffix.lower() == TEXT_SUFFIX):
        return "file-per-class"
    if one_of_several and len(table.columns) == 2 and ending_in(table.columns, ["id"]):
        return "file-per-class"
    return "column-per-class" if _has_a_class_in_each_column(table) else "labelled"


def _in_shape(document: Document, shape: Shape, layout: Layout, store: Store | None) -> FileExamples:
    if shape not in get_args(Shape):
        raise OwlError(f"There is no shape “{shape}”. Choose one of: {', '.join(get_args(Shape))}.")
    if shape == "labelled":
        result = _labelled(document, layout, store)
    elif shape == "frame":
        result = frames.classes_of(document, layout.label, layout.texts)
    elif layout.label is not None:
        raise OwlError(
            "With a column or a file for each class, no column has labels. Leave out ", Option.LABEL_COLUMN, "."
        )
    else:
        result = (_by_column if shape == "column-per-class" else _by_file)(document, layout.texts)
    check_lengths(result.rows["text"], document.file.origin)
    check_lengths(result.rows["label"], document.file.origin, "label", limits.CLASS_NAME_CHARACTERS)
    return result


def _labelled(document: Document, layout: Layout, store: Store | None) -> FileExamples:
    table = document.table
    try:
        texts = choose_texts(table, layout.texts, store, labelled=True, label=layout.label)
        may_be_coded = (
            layout.multi_label and not layout.label and not remembered_columns(store, list(table.columns), "label")
        )
        if found := multi_label.coding_of(table, texts.columns) if may_be_coded else None:
            label = Choice("label", list(table.columns), found.columns, "table")
        else:
            label = choose_label(table, layout.label, texts.columns, store)
    except OwlError as error:
        message = Message(f"{document.file.origin.name}: ", error.message, *_remedies(document, layout))
        if isinstance(error, UnclearColumnError):
            raise UnclearColumnError(error.role, error.candidates, message) from error
        raise OwlError(message) from error
    kept = labelled_rows(document, texts.columns, label.columns)
    table = kept.document.table
    kept = replace(kept, document=replace(kept.document, table=table[~says_yes(table, SENTIMENT_ONLY)]))
    if layout.multi_label:
        found = found or multi_label.one_column(kept.document.table, label.columns[0])
        examples = multi_label.examples_of(
            kept.document, texts.columns, found, layout.classes, layout.single_labels, layout.blank_rows
        )
        if kept.undecided:
            unchecked = zip(examples.rows.index, examples.rows["unchecked"], strict=True)
            examples.rows["unchecked"] = [[*names, *kept.undecided.get(line, ())] for line, names in unchecked]
    else:
        examples = _with_one_class(kept.document, layout, texts.columns, label.columns[0])
    rows = examples.rows.join(says_yes(table, FROM_FRAME).rename("from_frame"))
    is_checked = ~rows["guess"] & (rows["aside"] == "") & ((rows["label"] != "") | layout.multi_label)
    rows["picked"] = is_checked & rows.index.isin(picked_lines(table, label.columns[0], rows.index[is_checked]))
    rows = pd.concat([rows, kept.left_out]).sort_index(kind="stable") if len(kept.left_out) else rows
    read = [*texts.columns, *label.columns]
    said, notes = sentiments.labels_in(table, examples.rows, joined(table, texts.columns), read, document.file.origin)
    return FileExamples(rows, examples.how, [*examples.notes, *kept.notes, *notes], (texts, label), said)


def _remedies(document: Document, layout: Layout) -> Iterator[str]:
    """Suggest other ways to read a file whose columns couldn't be detected."""
    table = document.table
    if not layout.multi_label and looks_multi_label(document):
        yield Message(" ", _SEVERAL)
    elif layout.multi_label and (odd_cells := multi_label.stray_marks(table, document.file.origin, share=0.6)):
        yield f" {odd_cells[0]}. If it is a class, put 1 or 0 there."
    elif not layout.label and not ending_in(table.columns[1:], (*TEXT_NAMES, *LABEL_NAMES)):
        yield Message(" If each column is a class, use ", Option.COLUMN_PER_CLASS, ".")
        yield Message(" If each file is, use ", Option.FILE_PER_CLASS, ".")
    if table.iloc[:, -1].is_unique and len(table.columns) <= _MOST_FRAME_COLUMNS:
        yield _IF_A_FRAME
    if document.file.doubtful_header:
        yield Message(" If those names are data, use ", Option.NO_HEADER, ".")


def _with_one_class(document: Document, layout: Layout, texts: list[str], label: str) -> FileExamples:
    table, origin, notes = document.table, document.file.origin, list(document.file.notes)
    if UNCHECKED in table and DESCRIPTION in table:
        raise OwlError(f"{origin.name} is the export of a multi-label workspace. ", _SEVERAL)
    if not layout.label and _has_columns_of_classes(table):
        notes.append(Message(f"Several columns of {origin.name} seem to hold classes. ", _SEVERAL))
    rows = pd.DataFrame({"text": joined(table, texts), "label": table[label].str.strip(), "aside": ""})
    if DESCRIPTION in table and DESCRIPTION not in [*texts, label]:
        rows["description"] = table[DESCRIPTION].str.strip()
    else:
        several = lists_of_several(rows["label"], layout.classes)
        if 0 < several.mean() <= _MOST_LEFT_OUT:
            rows.loc[several, ["label", "aside"]] = ["", "several classes"]
            left_out = f"Some cells of {origin.name} hold several classes, so those rows are left out. "
            notes.append(Message(left_out, _SEVERAL))
        rows["label"] = class_names(rows["label"], origin, layout.classes, layout.single_labels, _SEVERAL)
    rows["guess"] = are_guesses(table, label, ([name] for name in rows["label"]), origin)
    rows["by_assistant"] = are_assistants(table, rows["label"])
    rows["is_none"] = says_yes(table, COUNTER_EXAMPLE) & (rows["label"] == "")
    how = f"Read texts from {listed(texts)} and labels from “{label}”."
    return FileExamples(rows if texts == ["text"] else _one_text_a_row(rows), how, notes)


def _has_columns_of_classes(table: pd.DataFrame) -> bool:
    found = multi_label.coding_of(table)
    return found is not None and len(found.columns) > 1


def _one_text_a_row(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each text its own row, where cells hold lists as in `{"label": "billing", "examples": ["…", "…"]}`."""
    if not rows["text"].str.match(r'\[("|\]$)').all():
        return rows
    try:
        lists = [json.loads(cell) or [""] for cell in rows["text"]]
    except (ValueError, RecursionError):
        return rows
    if not all(isinstance(text, str) for texts in lists for text in texts):
        return rows
    return rows.assign(text=pd.Series(lists, rows.index)).explode("text").astype({"text": str})


def _by_column(document: Document, classes: Sequence[str]) -> FileExamples:
    """Read a table in which each column is a class, with its examples below its name."""
    table = document.table
    names = choose_texts(table, classes).columns if classes else list(table.columns)
    by_class = [
        pd.DataFrame({"text": table[name][table[name].str.strip() != ""], "label": name.strip()}) for name in names
    ]
    notes = document.file.notes[:-1] if document.file.doubtful_header else document.file.notes
    if empty := [name for name, rows in zip(names, by_class, strict=True) if rows.empty]:
        notes += (f"Left out {listed(empty)} of {document.file.origin.name}, with no texts below.",)
    return FileExamples(pd.concat(by_class).astype(str), f"Read each column as a class: {listed(names)}.", notes)


def _by_file(document: Document, text_columns: Sequence[str]) -> FileExamples:
    """Read a file of examples that all belong to the class that the file is named after."""
    table, label, notes = document.table, document.file_name.stem.strip(), document.file.notes
    if not label:
        raise OwlError(f"{document.file.origin.name} has no file name to give its class. Save it as a file.")
    texts = joined(table, choose_texts(table, text_columns).columns)
    doubt, (top, *others) = document.file.doubtful_header, table.columns
    # A list seldom has a heading, unless that is its class.
    if doubt and not others and not text_columns and top.strip().casefold() != label.casefold():
        texts = pd.concat([pd.Series([top], [doubt], dtype=str), texts])
        read = f"Read {document.file.origin.at(doubt)} as a text."
        notes = (*notes[:-1], Message(read, " If it names the column, use ", Option.HEADER, "."))
    return FileExamples(pd.DataFrame({"text": texts, "label": label}), "Named each class after its file.", notes)


def _has_a_class_in_each_column(table: pd.DataFrame) -> bool:
    """Tell whether each column seems to list the examples of one class.

    The columns must have unusual names and hold distinct phrases. Two columns of equal length don't count, since they
    may be pairs, such as questions and answers.
    """
    names = list(table.columns)
    if len(names) < 2 or any(map(is_familiar, names)) or ending_in(names, (*TEXT_NAMES, *LABEL_NAMES)):
        return False
    if any(name.startswith("column ") for name in names):
        return False
    sample, lengths, wordiness = table.head(SAMPLE_ROWS), set(), []
    for name in names:
        cells = sample[name][sample[name].str.strip() != ""]
        has_gaps = not cells.index.equals(sample.index[: len(cells)])
        if cells.empty or has_gaps or cells.nunique() < 0.9 * len(cells):
            return False
        lengths.add(len(cells))
        wordiness.append(cells.str.count(r"[^\W\d_]{2,}").mean())
    return bool(min(wordiness) >= max(2, max(wordiness) / 3)) and (len(lengths) > 1 or len(names) > 2)
