"""Reading and writing the files that people bring. A table is a DataFrame whose every cell is a string.

A file of any length is read and written in chunks: DataFrames whose cells keep the types that the file gave them.
"""

from owl_core.tables._cells import as_text
from owl_core.tables._columns import guess_label_column, guess_text_column, label_column, text_column
from owl_core.tables._formats import FormatName, TableFile
from owl_core.tables._labelled import LabelledTexts, examples_table, labelled_table, labelled_texts, likely_not_classes
from owl_core.tables._reading import open_table, read_table, reading_notes
from owl_core.tables._results import RESULT_COLUMNS, with_predictions, with_typed_predictions
from owl_core.tables._writing import to_csv, to_pieces, write_csv, write_table

__all__ = [
    "RESULT_COLUMNS",
    "FormatName",
    "LabelledTexts",
    "TableFile",
    "as_text",
    "examples_table",
    "guess_label_column",
    "guess_text_column",
    "label_column",
    "labelled_table",
    "labelled_texts",
    "likely_not_classes",
    "open_table",
    "read_table",
    "reading_notes",
    "text_column",
    "to_csv",
    "to_pieces",
    "with_predictions",
    "with_typed_predictions",
    "write_csv",
    "write_table",
]
