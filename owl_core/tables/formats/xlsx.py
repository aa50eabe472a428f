"""Excel workbooks. The libraries are loaded only when one is read or written."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.formats.base import Format, TableFile, laid_out
from owl_core.tables.names import listed
from owl_core.tables.places import Origin
from owl_core.tables.source import Source


def sheets_in(source: Source) -> list[str]:
    """Return the names of the sheets to choose from: those that show, and have something in them."""
    from owl_core.tables.excel.reading import Workbook

    return Workbook(source).filled_sheets()


def _read(source: Source) -> TableFile:
    from owl_core.tables.excel.reading import Workbook

    workbook, wanted = Workbook(source), source.options.sheet
    if wanted is None:
        found = workbook.filled_sheets()
        if not found:
            raise OwlError(f"{source.name} is empty. It needs a row of column names, and then one text a row.")
        if len(found) > 1:
            raise OwlError(f"{source.name} has several sheets: {listed(found)}. Choose one with --sheet.")
    else:
        found = [name for name in workbook.sheets if name.strip().casefold() == wanted.strip().casefold()]
        if not found:
            raise OwlError(f"{source.name} has no sheet “{wanted}”. Give --sheet one of: {listed(workbook.sheets)}.")
    rows, notes = workbook.read(wanted if wanted in found else found[0])
    file = laid_out(rows.__iter__, Origin(source.name, "row"), source, dtype=object)
    return replace(file, notes=notes + file.notes)


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    from owl_core.tables.excel.writing import workbook_of

    yield workbook_of(chunks)


FORMAT = Format((".xlsx", ".xlsm"), lambda source: source.read(4) == b"PK\x03\x04", _read, _write)
