"""Reading and writing the files that people bring. A table is a DataFrame whose every cell is a string."""

from owl_core.tables._columns import guess_label_column, guess_text_column, label_column, text_column
from owl_core.tables._labelled import LabelledTexts, examples_table, labelled_table, labelled_texts, likely_not_classes
from owl_core.tables._reading import read_table, reading_notes
from owl_core.tables._results import RESULT_COLUMNS, with_predictions
from owl_core.tables._writing import to_csv, write_csv

__all__ = [
    "RESULT_COLUMNS",
    "LabelledTexts",
    "examples_table",
    "guess_label_column",
    "guess_text_column",
    "label_column",
    "labelled_table",
    "labelled_texts",
    "likely_not_classes",
    "read_table",
    "reading_notes",
    "text_column",
    "to_csv",
    "with_predictions",
    "write_csv",
]
