"""CSV and its relatives, in which every cell is text."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd

from owl_core.tables._cells import as_text
from owl_core.tables._decoding import encoding_of
from owl_core.tables._delimited import split_rows
from owl_core.tables._formats._base import Format, TableFile, chunked
from owl_core.tables._guard import guarded, unguarded
from owl_core.tables._layout import lay_out
from owl_core.tables._source import Source


def _read(source: Source) -> TableFile:
    encoding = encoding_of(source, "CSV UTF-8")
    layout = lay_out(split_rows(partial(source.lines, encoding), source.name), source.name)

    def chunks() -> Iterator[pd.DataFrame]:
        for rows in chunked(layout.body(), layout.size, source):
            table = layout.table(rows)
            yield table.map(unguarded).rename(columns=unguarded) if encoding == "utf-8-sig" else table

    return TableFile(layout.size, chunks, layout.notes)


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    for number, table in enumerate(map(as_text, chunks)):
        if for_spreadsheet:
            table = table.map(guarded).rename(columns=guarded)
        mark = codecs.BOM_UTF8 if for_spreadsheet and number == 0 else b""
        yield mark + table.to_csv(index=False, header=number == 0, lineterminator="\r\n").encode()


FORMAT = Format((".csv", ".tsv"), lambda source: True, _read, _write)
