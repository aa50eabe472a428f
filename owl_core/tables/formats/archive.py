"""ZIP files: an archive that holds one table, and the container of an xlsx or ods workbook."""

import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from owl_core.errors import OwlError
from owl_core.tables.columns import listed
from owl_core.tables.source import Source, opened
from owl_core.utils import limits

SUFFIX = ".zip"
DAMAGE = (BadZipFile, zlib.error, EOFError)
"""What `zipfile` raises for a damaged file."""

_ENCRYPTED, _PATCHED = 0x41, 0x20  # Bits of an entry's flags.
_DOCUMENT_PARTS = {"[content_types].xml", "content.xml", "xl/workbook.xml"}
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|(read_?me|licen[cs]e)\.txt$)", re.I)


def recognises(source: Source) -> bool:
    return source.read(4) in (b"PK\x03\x04", b"PK\x05\x06")  # The second starts an empty archive.


def open_zip(source: Source) -> ZipFile:
    """Open a ZIP file whose entries can all be unpacked, each to no more than the size that it declares."""
    try:
        archive = ZipFile(source.file)
    except (NotImplementedError, UnicodeDecodeError) as error:  # An entry's version or name is impossible.
        raise BadZipFile(error) from error
    for entry in archive.infolist():
        if entry.flag_bits & _ENCRYPTED:
            raise OwlError(f"{source.name} is locked with a password. Unpack it, and use the table that it holds.")
        # With the other methods, `zipfile` unpacks a whole block in memory, however large it turns out to be.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or entry.flag_bits & _PATCHED:
            raise OwlError(f"{source.name} is compressed in a way that OWL doesn't read. Unpack it first.")
        if not 0 <= entry.header_offset < source.size:
            raise BadZipFile(f"{entry.filename} starts outside the file.")
    return archive


@contextmanager
def unpacked(source: Source, suffixes: Collection[str]) -> Iterator[Source]:
    """Yield the one table in an archive, which is known by its suffix. Any other source is yielded as it is."""
    with ExitStack() as stack:
        try:
            if recognises(source) and (entry := _only_table(archive := open_zip(source), source.name, suffixes)):
                path = _path(entry)
                name = f"{path.name} in {source.name}"
                limits.check_unpacked(entry.file_size, name)
                if source.whole:
                    limits.check_size(entry.file_size, name)
                with archive.open(entry) as stream:
                    table = stack.enter_context(opened(stream, name, source.options, whole=source.whole))
                source = replace(table, file_name=path)
        except DAMAGE as error:
            if source.file_name.suffix.lower() not in suffixes:  # Otherwise the format that it names refuses it.
                raise OwlError(f"{source.name} is damaged or cut short. Download or export it again.") from error
        yield source


def _only_table(archive: ZipFile, name: str, suffixes: Collection[str]) -> ZipInfo | None:
    """Return None for a workbook or another office document, whose entries are its own parts."""
    files = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    if any(str(_path(entry)).lower() in _DOCUMENT_PARTS for entry in files):
        return None
    tables = [each for each in files if _path(each).suffix.lower() in suffixes and not _NOT_DATA.search(each.filename)]
    if not tables:
        contents = f"no table, only {listed([entry.filename for entry in files])}" if files else "nothing"
        raise OwlError(f"{name} holds {contents}. It needs one table, such as a .csv, .xlsx or .jsonl file.")
    if len(tables) > 1:
        names = listed([entry.filename for entry in tables])
        raise OwlError(f"{name} holds several tables: {names}. Unpack it, and choose the ones to read.")
    return tables[0]


def _path(entry: ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/"))
