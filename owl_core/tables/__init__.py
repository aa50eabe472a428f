"""Read and write users' files as tables.

A table is a DataFrame in which every cell is a string. A long file is read and written in chunks, which are DataFrames
whose cells keep the types that they had in the file. `reading` opens a file and `writing` saves one, each through a
module of `formats`. Only the names in `__all__` are public.
"""

from owl_core.tables.cells import as_text
from owl_core.tables.choosing import UnclearColumnError, texts_in
from owl_core.tables.examples import LabelledTexts
from owl_core.tables.formats import TableFile
from owl_core.tables.labelled import read_examples, read_frame
from owl_core.tables.reading import open_table, read_table, reading_notes
from owl_core.tables.writing import (
    with_class_columns,
    with_predictions,
    with_sentiments,
    with_unsure_filled,
    write_table,
)

__all__ = [
    "LabelledTexts",
    "TableFile",
    "UnclearColumnError",
    "as_text",
    "open_table",
    "read_examples",
    "read_frame",
    "read_table",
    "reading_notes",
    "texts_in",
    "with_class_columns",
    "with_predictions",
    "with_sentiments",
    "with_unsure_filled",
    "write_table",
]
