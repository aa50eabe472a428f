"""Parquet, whose columns travel as Arrow arrays and so keep their types."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables._cells import texts
from owl_core.tables._formats._base import CHUNK_ROWS, Format, TableFile
from owl_core.tables._names import distinct
from owl_core.tables._source import Source

_MARK = b"PAR1"
_BUFFER_BYTES = 1 << 16  # With no buffer, a row group is read whole, and it may be the entire file.
_ROW_GROUP_BYTES = 1 << 20  # Encoding a group takes several times its size, and smaller ones swell the footer.


def _recognises(source: Source) -> bool:
    return source.read(len(_MARK)) == _MARK and b"\0" in source.read(_BUFFER_BYTES)


def _read(source: Source) -> TableFile:
    import pyarrow.parquet as pq

    with _in_plain_words(source):
        file = pq.ParquetFile(source.file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names = distinct(file.schema_arrow.names)
    if not names or not file.metadata.num_rows:
        raise OwlError(f"{source.name} has no rows. It needs one text a row.")

    def chunks() -> Iterator[pd.DataFrame]:
        with _in_plain_words(source):
            for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
                yield pd.DataFrame(dict(zip(names, map(pd.arrays.ArrowExtensionArray, batch.columns), strict=True)))

    return TableFile(file.metadata.num_rows, chunks)


@contextmanager
def _in_plain_words(source: Source) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise OwlError(f"{source.name} is damaged, cut short, or not a Parquet file. Export it again.") from error


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.table([_array(column) for _, column in chunk.items()], list(map(str, chunk))) for chunk in chunks)
    first, written, group = next(tables), io.BytesIO(), []
    with pq.ParquetWriter(written, first.schema) as writer:
        size = 0
        for table in chain([first], tables):
            group.append(table)
            size += table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                yield written.getvalue()
                written.truncate(written.seek(0))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
    yield written.getvalue()


def _array(column: "pd.Series[Any]") -> Any:
    """A JSON column may change its type from row to row, which Parquet can't, so it is stored as text."""
    import pyarrow as pa

    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        return pa.array(texts(column)).cast(pa.string())
    return pa.array(column)


FORMAT = Format((".parquet", ".pq"), _recognises, _read, _write)
