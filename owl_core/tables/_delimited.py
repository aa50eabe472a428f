"""Text → rows, for CSV and its relatives."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from owl_core.errors import OwlError
from owl_core.tables._rows import Row, Rows, top_row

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


def split_rows(lines: Callable[[], Iterator[str]], name: str) -> Rows:
    """Split a file into rows of cells, empty ones included. Each call of `lines` starts from the top."""
    if hint := _EXCEL_HINT.match(next(lines(), "")):
        # The empty line in the hint's place keeps the line numbers true.
        return lambda: _parse(chain(["\n"], islice(lines(), 1, None)), _Dialect(hint["delimiter"]), name, strict=True)
    dialect = _detect(lines)
    return lambda: _parse(lines(), dialect, name, strict=True)


def _detect(lines: Callable[[], Iterator[str]]) -> _Dialect:
    """Choose the delimiter by the header, since texts are full of commas. If none splits it, there is one column.

    `csv.Sniffer` counts characters in every line, and so takes commas or letters in prose for the delimiter.
    """
    fits: dict[_Dialect, tuple[bool, float, int]] = {}
    for delimiter in _DELIMITERS:
        sample = [row for row in islice(_parse(lines(), _Dialect(delimiter)), _SAMPLE_ROWS) if not row.is_empty]
        if not sample or len((top := top_row(sample.__iter__)).cells) == 1:
            continue
        padded = top.has_familiar_name and all(cell.startswith(" ") for cell in top.cells[1:])
        share_as_wide = sum(len(row.cells) == len(top.cells) for row in sample) / len(sample)
        fits[_Dialect(delimiter, padded)] = (top.has_familiar_name, share_as_wide, len(top.cells))
    return max(fits, key=fits.__getitem__, default=_Dialect(_NO_DELIMITER))


def _parse(lines: Iterable[str], dialect: _Dialect, name: str = "", *, strict: bool = False) -> Iterator[Row]:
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
