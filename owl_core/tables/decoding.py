"""Which encoding a file is in, among those that spreadsheets and editors save. Every byte has its say."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.source import Source

_OPENING_BYTES = 1 << 20
_UTF16_SAMPLE_BYTES = 256
_NOT_FOR_FILES = {"punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
_ACCENTS = re.compile("[À-ÿ]+")
_MARKS = {  # UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook under another name, or a zip archive",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or another Office file",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1\x15": "a Parquet file under another name",
    b"<!DOCTYPE html": "a web page",
    b"<html": "a web page",
    b"<?xml ": "an XML document",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "a workspace or another database",
}


def encoding_of(source: Source, saved_as: str) -> str:
    """Follow the byte order mark, or else the user. With neither, choose UTF-8, or else Windows-1252.

    `saved_as` is the remedy to name.
    """
    name, remedy = source.name, Message(f"Save it as “{saved_as}”, or name its encoding with ", Option.ENCODING, ".")
    for signature, kind in _OTHER_FORMATS.items():
        if source.read(len(signature)) == signature:
            raise OwlError(f"{name} is {kind}, not a table in text. Use a table saved as xlsx or as “{saved_as}”.")
    known = marked_encoding(source) or _named(source.options.encoding) or _unmarked_utf16(source)
    if not known and (at := _first_zero(source)) is not None:
        raise OwlError(f"{name} holds binary data, not text, first on line {_line(source, at, 'latin-1')}. ", remedy)
    encoding = known or ("utf-8" if _is_mostly_utf8(source) else "cp1252")
    if (at := _first_damage(source, encoding)) is not None:
        line = _line(source, at, encoding)
        raise OwlError(f"Line {line} of {name} is damaged, or in another encoding than the rest. ", remedy)
    if not known and encoding == "cp1252" and _is_another_script(codecs.iterdecode(source.blocks(), encoding)):
        raise OwlError(f"{name} is in an old encoding for another alphabet, such as windows-1251. ", remedy)
    return encoding


def opening(source: Source) -> str:
    """Return the start of a file as text, well enough to tell its format."""
    return source.read(_OPENING_BYTES).decode(marked_encoding(source) or _unmarked_utf16(source) or "utf-8", "replace")


def marked_encoding(source: Source) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if source.read(len(mark)) == mark), None)


def _named(encoding: str | None) -> str | None:
    if encoding is None:
        return None
    name = None
    with suppress(LookupError, ValueError):
        "a".encode(encoding, "replace")  # Unlike a look-up, this refuses codecs that aren't for text, such as zlib.
        name = codecs.lookup(encoding).name
    if name is None or name in _NOT_FOR_FILES:
        raise OwlError(f"There is no encoding “{encoding}” for files. Give --encoding a name such as windows-1250.")
    return {"utf-16": "utf-16-le", "utf-32": "utf-32-le", "utf-8-sig": "utf-8"}.get(name, name)  # It has no mark.


def _unmarked_utf16(source: Source) -> str | None:
    """Some database tools write no mark. In Latin letters, every other byte is then zero."""
    start = source.read(_UTF16_SAMPLE_BYTES)
    for encoding, low, high in (("utf-16-le", start[::2], start[1::2]), ("utf-16-be", start[1::2], start[::2])):
        if 0 not in low and 2 * high.count(0) > len(high) >= 4:
            return encoding
    return None


def _first_zero(source: Source) -> int | None:
    start = 0
    for block in source.blocks():
        if b"\0" in block:
            return start + block.index(0)
        start += len(block)
    return None


def _first_damage(source: Source, encoding: str) -> int | None:
    decoder, end = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for block in source.blocks():
            end += len(block)
            decoder.decode(block, final=end == source.size)
    except UnicodeDecodeError as error:
        return end - len(error.object) + error.start
    return None


def _is_another_script(lines: Iterable[str]) -> bool:
    """Western words have an accent here and there. Cyrillic or Greek, misread as Western, is nothing but accents."""
    accents = in_long_runs = 0
    for run in (len(run) for line in lines for run in _ACCENTS.findall(line)):
        accents += run
        in_long_runs += run if run >= 4 else 0
    return 2 * in_long_runs > accents >= 10


def _is_mostly_utf8(source: Source) -> bool:
    """Weigh sound characters against stray bytes, so that one stray byte doesn't garble every accent in the file."""
    stray_bytes, beyond_ascii = source.size, 0
    for sound in codecs.iterdecode(source.blocks(), "utf-8", errors="ignore"):
        stray_bytes -= len(sound.encode())
        beyond_ascii += len(sound) - len(sound.encode("ascii", errors="ignore"))
    return stray_bytes <= beyond_ascii


def _line(source: Source, byte: int, encoding: str) -> int:
    """Return the number of the line that a byte is on."""
    return 1 + sum(line.endswith(("\r", "\n")) for line in replace(source, size=byte).lines(encoding, "replace"))
