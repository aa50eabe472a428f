"""The formats, one module each. A new one needs its module, and its name in the two lists here."""

from pathlib import PurePath
from typing import Literal

from owl_core.errors import OwlError
from owl_core.tables._formats import _csv, _jsonl, _parquet
from owl_core.tables._formats._base import Format, TableFile
from owl_core.tables._source import Source

__all__ = ["FormatName", "TableFile", "format_of", "named", "suffix_format"]

FormatName = Literal["csv", "jsonl", "parquet"]

# Contents are tried in this order. CSV takes whatever is left.
_FORMATS: dict[FormatName, Format] = {"parquet": _parquet.FORMAT, "jsonl": _jsonl.FORMAT, "csv": _csv.FORMAT}


def named(name: FormatName) -> Format:
    if name not in _FORMATS:
        raise OwlError(f"There is no format “{name}”. Choose one of: {', '.join(sorted(_FORMATS))}.")
    return _FORMATS[name]


def suffix_format(file: str | PurePath) -> FormatName | None:
    suffix = PurePath(file).suffix.lower()
    return next((name for name, format in _FORMATS.items() if suffix in format.suffixes), None)


def format_of(source: Source, file: str | PurePath) -> FormatName:
    """Go by the file's suffix, or failing that by its contents."""
    return suffix_format(file) or next(name for name, format in _FORMATS.items() if format.recognises(source))
