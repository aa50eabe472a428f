"""Examples that are listed class by class: in a column for each, or in a file for each."""

from collections.abc import Sequence

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.choosing import choose_texts
from owl_core.tables.columns import LABEL_NAMES, SAMPLE_ROWS, TEXT_NAMES, ending_in, is_familiar, joined, listed
from owl_core.tables.examples import FileExamples
from owl_core.tables.reading import Document


def by_column(document: Document, classes: Sequence[str]) -> FileExamples:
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


def by_file(document: Document, text_columns: Sequence[str]) -> FileExamples:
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


def has_a_class_in_each_column(table: pd.DataFrame) -> bool:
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
