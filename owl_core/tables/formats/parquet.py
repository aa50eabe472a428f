"""Read and write Parquet. Columns are passed on as Arrow arrays, so they keep their types."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from owl_core.errors import OwlError
from owl_core.tables.cells import texts
from owl_core.tables.columns import distinct
from owl_core.tables.formats.base import CHUNK_ROWS, Format, TableFile
from owl_core.tables.source import Origin, Source
from owl_core.utils import limits

_MARK = b"PAR1"
_BUFFER_BYTES = 1 << 16  # With no buffer, a row group is read whole, and it may be the entire file.
_ROW_GROUP_BYTES = 1 << 20  # Encoding a group takes several times its size, and smaller ones swell the footer.


def _recognises(source: Source) -> bool:
    return source.read(len(_MARK)) == _MARK and b"\0" in source.read(_BUFFER_BYTES)


def _read(source: Source) -> TableFile:
    import pyarrow.parquet as pq

    with _refusing_damage(source):
        file = pq.ParquetFile(
            source.file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        limits.check_columns(len(file.schema_arrow), source.name)
        source.check_rows(file.metadata.num_rows)
        _check_unpacked(source, file.metadata)
        names = distinct(file.schema_arrow.names)
    if not names or not file.metadata.num_rows:
        raise OwlError(f"{source.name} has no rows. It needs one text a row.")

    def chunks() -> Iterator[pd.DataFrame]:
        row = 1
        with _refusing_damage(source):
            for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
                columns = dict(zip(names, map(pd.arrays.ArrowExtensionArray, batch.columns), strict=True))
                yield pd.DataFrame(columns, range(row, row := row + batch.num_rows))
        if row - 1 != file.metadata.num_rows:
            raise _damaged(source)

    return TableFile(file.metadata.num_rows, chunks, Origin(source.name, "row"))


def _check_unpacked(source: Source, metadata: Any) -> None:
    """Refuse a file that would take too much memory: all of it if it is read whole, or else one chunk."""
    total = 0.0
    for place in range(metadata.num_row_groups):
        group = metadata.row_group(place)
        columns = [group.column(column) for column in range(group.num_columns)]
        size = sum(max(column.total_uncompressed_size, limits.CELL_BYTES * column.num_values) for column in columns)
        total = total + size if source.whole else size * CHUNK_ROWS / max(group.num_rows, CHUNK_ROWS)
        limits.check_unpacked(total, source.name)
        for repeated in _repeated_bytes(source, metadata, place, columns):
            limits.check_unpacked(total := total + repeated, source.name)
            if not source.whole:
                break


def _repeated_bytes(source: Source, metadata: Any, group: int, columns: list[Any]) -> Iterator[int]:
    """Yield the size in bytes of each chunk's strings once they are decoded.

    Dictionary encoding stores a string once however often it occurs, so the file's size doesn't show this.
    """
    import pyarrow.parquet as pq

    names = [
        metadata.schema.column(place).path
        for place, column in enumerate(columns)
        if column.physical_type == "BYTE_ARRAY" and not any("DELTA" in name for name in column.encodings)
        if column.has_dictionary_page
    ]
    file = pq.ParquetFile(source.file, metadata=metadata, read_dictionary=names, buffer_size=_BUFFER_BYTES)
    for batch in file.iter_batches(CHUNK_ROWS, [group], names, use_threads=False) if names else ():
        yield sum(map(_decoded_bytes, batch.columns))


def _decoded_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_decoded_bytes, array.flatten()))
    return _decoded_bytes(array.values) if pa.types.is_nested(array.type) else 0


@contextmanager
def _refusing_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise OwlError(
            f"{source.name} uses a part of Parquet that can't be read ({error}). Export it as CSV."
        ) from error
    except (pa.ArrowInvalid, OSError, UnicodeError) as error:  # Arrow reports a page that it can't decode as OSError.
        raise _damaged(source) from error


def _damaged(source: Source) -> OwlError:
    return OwlError(f"{source.name} is damaged, cut short, or not a Parquet file. Export it again.")


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    tables = (pa.table([_array(column) for _, column in chunk.items()], list(map(str, chunk))) for chunk in chunks)
    first, written, group = next(tables), io.BytesIO(), []
    with pq.ParquetWriter(written, first.schema) as writer:
        for table in chain([first], tables):
            group.append(table)
            if sum(each.nbytes for each in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                yield written.getvalue()
                written.truncate(written.seek(0))
                group.clear()
        if group:
            writer.write_table(pa.concat_tables(group))
    yield written.getvalue()


def _array(column: "pd.Series[Any]") -> Any:
    """Convert a column to an Arrow array. One from JSON becomes text, since its type may change from row to row."""
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        return pa.array(texts(column)).cast(pa.string())
    return pa.array(column)


FORMAT = Format((".parquet", ".pq"), _recognises, _read, _write, is_text=False)
