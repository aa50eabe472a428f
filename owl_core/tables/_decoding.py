"""Bytes → text, in the encodings that spreadsheets and editors save."""

import codecs
import re

from owl_core.errors import OwlError

_REMEDY = "Save it as “CSV UTF-8” and try again."
_MARKS = {  # UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook or another Office file",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "a workspace or another database",
}


def decode(data: bytes, name: str) -> str:
    """Follow the byte order mark. With none, read UTF-8, or else Windows-1252."""
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise OwlError(f"{name} is {kind}, not a CSV file. Use a table saved as “CSV UTF-8”.")
    marked = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)
    if not marked and b"\0" in data:
        line = _last_line(data[: data.index(0)], "latin-1")
        raise OwlError(f"{name} holds binary data, not text, first on line {line}. {_REMEDY}")
    encoding = marked or ("utf-8" if _is_mostly_utf8(data) else "cp1252")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _last_line(error.object[: error.start], encoding)
        raise OwlError(f"Line {line} of {name} is damaged, or in another encoding than the rest. {_REMEDY}") from error
    if encoding == "cp1252" and _is_another_script(text):
        raise OwlError(f"{name} is in an old encoding for another alphabet, which can't be told for sure. {_REMEDY}")
    return text


def _is_another_script(text: str) -> bool:
    """Western words have an accent here and there. Cyrillic or Greek, misread as Western, is nothing but accents."""
    runs = [len(run) for run in re.findall(r"[À-ÿ]+", text)]
    return 2 * sum(run for run in runs if run >= 4) > sum(runs) >= 10


def _is_mostly_utf8(data: bytes) -> bool:
    """Weigh sound characters against stray bytes, so that one stray byte doesn't garble every accent in the file."""
    sound = data.decode("utf-8", errors="ignore")
    stray_bytes = len(data) - len(sound.encode())
    return stray_bytes <= len(sound) - len(sound.encode("ascii", errors="ignore"))


def _last_line(data: bytes, encoding: str) -> int:
    return 1 + len(re.findall(r"\r\n|\r|\n", data.decode(encoding, errors="replace")))
