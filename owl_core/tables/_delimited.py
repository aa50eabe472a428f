"""Text → rows, for CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from owl_core.errors import OwlError
from owl_core.tables._rows import Row, top_row

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # Unicode keeps this code point out of texts, so each row stays in one piece.
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\r\n])"?[,;\t|]*(\r\n|\r|\n)', re.IGNORECASE)
_SAMPLE_ROWS = 200

csv.field_size_limit(2**31 - 1)  # The default refuses a text of more than 131,072 characters.


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter, as in a typed `text, label`."""


def split_rows(text: str, name: str) -> list[Row]:
    """Split a file into rows of cells, empty ones included."""
    if hint := _EXCEL_HINT.match(text):
        text = "\n" + text[hint.end() :]  # The empty line keeps the line numbers true.
    dialect = _Dialect(hint["delimiter"]) if hint else _detect(text)
    return list(_parse(text, dialect, name, strict=True))


def _detect(text: str) -> _Dialect:
    """Choose the delimiter by the header, since texts are full of commas. If none splits it, there is one column.

    `csv.Sniffer` counts characters in every line, and so takes commas or letters in prose for the delimiter.
    """
    fits: dict[_Dialect, tuple[bool, float, int]] = {}
    for delimiter in _DELIMITERS:
        sample = [row for row in islice(_parse(text, _Dialect(delimiter)), _SAMPLE_ROWS) if row.filled]
        if not sample or len((top := top_row(sample)).cells) == 1:
            continue
        padded = top.has_familiar_name and all(cell.startswith(" ") for cell in top.cells[1:])
        share_as_wide = sum(len(row.cells) == len(top.cells) for row in sample) / len(sample)
        fits[_Dialect(delimiter, padded)] = (top.has_familiar_name, share_as_wide, len(top.cells))
    return max(fits, key=fits.__getitem__, default=_Dialect(_NO_DELIMITER))


def _parse(text: str, dialect: _Dialect, name: str = "", *, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise OwlError(
            f"The row on line {line} of {name} opens a quote that isn't closed at the end of its cell. "
            'Put the whole cell in quotes and double each quote inside it, as in "She said ""no"" twice".'
        ) from error
