"""The file formats. A new one needs its module, and its name in the lists here."""

from pathlib import PurePath
from typing import Literal

from owl_core.errors import OwlError
from owl_core.tables.formats import csv, json, parquet, text, xlsx
from owl_core.tables.formats.base import Format, TableFile
from owl_core.tables.source import Source

__all__ = ["SUFFIXES", "FormatName", "TableFile", "WrittenFormat", "format_of", "named", "suffix_format"]

FormatName = Literal["csv", "tsv", "text", "xlsx", "json", "jsonl", "parquet"]
WrittenFormat = Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]

# Contents are tried in this order.
_FORMATS: dict[FormatName, Format] = {
    "parquet": parquet.FORMAT,
    "xlsx": xlsx.FORMAT,
    "jsonl": json.LINES,
    "json": json.FORMAT,
    "text": text.FORMAT,
    "csv": csv.FORMAT,
    "tsv": csv.TABS,
}
SUFFIXES = (text.SUFFIX, *(suffix for format in _FORMATS.values() for suffix in format.suffixes))


def named(name: FormatName) -> Format:
    if name not in _FORMATS:
        raise OwlError(f"There is no format “{name}”. Choose one of: {', '.join(sorted(_FORMATS))}.")
    return _FORMATS[name]


def suffix_format(file: str | PurePath) -> FormatName | None:
    suffix = PurePath(file).suffix.lower()
    return next((name for name, format in _FORMATS.items() if suffix in format.suffixes), None)


def format_of(source: Source) -> FormatName:
    """Go by the file's suffix, or failing that by its contents."""
    return suffix_format(source.file_name) or next(name for name, each in _FORMATS.items() if each.recognises(source))
