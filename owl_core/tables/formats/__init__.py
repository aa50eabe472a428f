"""The file formats. A new one needs its module, and its name in the lists here."""

from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from owl_core.errors import OwlError
from owl_core.tables.formats import csv, json, parquet, training_data, workbook, xlsx
from owl_core.tables.formats.base import Format, TableFile
from owl_core.tables.source import Source

__all__ = ["SUFFIXES", "FormatName", "TableFile", "WrittenFormat", "named", "read_file", "suffix_format"]

FormatName = Literal["csv", "tsv", "text", "xlsx", "xls", "ods", "json", "jsonl", "parquet", "fasttext", "rasa"]
WrittenFormat = Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]

# Contents are tried in this order.
_FORMATS: dict[FormatName, Format] = {
    "parquet": parquet.FORMAT,
    "xlsx": Format((".xlsx", ".xlsm"), workbook.recognises, workbook.read, xlsx.write, is_text=False),
    "xls": Format((".xls",), workbook.recognises, workbook.read, is_text=False),
    "ods": Format((".ods",), workbook.recognises, workbook.read, is_text=False),
    "jsonl": json.LINES,
    "json": json.FORMAT,
    "fasttext": training_data.FASTTEXT,
    "rasa": training_data.RASA,
    "text": csv.PLAIN_TEXT,
    "csv": csv.FORMAT,
    "tsv": csv.TABS,
}
_NOT_TEXT = (b"\x1f\x8b", b"PAR1\x15", b"<!DOCTYPE html", b"<html", b"<?xml ", b"%PDF-")
SUFFIXES = (csv.TEXT_SUFFIX, *(suffix for format in _FORMATS.values() for suffix in format.suffixes))


def named(name: FormatName) -> Format:
    if name not in _FORMATS:
        raise OwlError(f"There is no format “{name}”. Choose one of: {', '.join(sorted(_FORMATS))}.")
    return _FORMATS[name]


def suffix_format(file: str | PurePath) -> FormatName | None:
    suffix = PurePath(file).suffix.lower()
    return next((name for name, format in _FORMATS.items() if suffix in format.suffixes), None)


def read_file(source: Source, name: FormatName | None) -> TableFile:
    """Read a file in the format called `name`. Without a name, detect the format by the suffix or else the contents."""
    if source.read(64).startswith(b"SQLite format 3\0"):
        raise OwlError(f"{source.name} is a workspace or another database, not a table. Check the order of the files.")
    name = name or suffix_format(source.file_name)
    format = named(name) if name else next(each for each in _FORMATS.values() if each.recognises(source))
    if format.is_text and (workbook.recognises(source) or source.read(64).startswith(_NOT_TEXT)):
        raise OwlError(
            f"{source.name} isn't a table in text. If it is an Excel workbook or a Parquet file, give it that suffix. "
            "If it is an archive, unpack it. Otherwise save its table as xlsx or as “CSV UTF-8”."
        )
    file = format.read(source)
    return replace(file, notes=source.encoding.notes + file.notes) if format.is_text else file
