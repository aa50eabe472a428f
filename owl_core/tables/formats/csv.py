"""CSV and its relatives, in which every cell is text."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from owl_core.tables.cells import as_text
from owl_core.tables.decoding import encoding_of
from owl_core.tables.delimited import split_rows
from owl_core.tables.formats.base import Format, TableFile, laid_out
from owl_core.tables.guard import guarded, unguarded
from owl_core.tables.places import Origin
from owl_core.tables.source import Source


def _read(source: Source) -> TableFile:
    encoding = encoding_of(source, "CSV UTF-8")
    rows, notes = split_rows(source, encoding)
    file = laid_out(rows, Origin(source.name), source)

    def without_guards() -> Iterator[pd.DataFrame]:
        return (table.map(unguarded).rename(columns=unguarded) for table in file.chunks())

    return replace(file, chunks=without_guards if encoding == "utf-8-sig" else file.chunks, notes=notes + file.notes)


def _write(delimiter: str, chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    for number, table in enumerate(map(as_text, chunks)):
        if for_spreadsheet:
            table = table.map(guarded).rename(columns=guarded)
        mark = codecs.BOM_UTF8 if for_spreadsheet and number == 0 else b""
        yield mark + table.to_csv(sep=delimiter, index=False, header=number == 0, lineterminator="\r\n").encode()


FORMAT = Format((".csv",), lambda source: True, _read, partial(_write, ","))
TABS = replace(FORMAT, suffixes=(".tsv", ".tab"), write=partial(_write, "\t"))
