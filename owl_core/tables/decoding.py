"""Which encoding a file is in."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from owl_core.errors import Message, Option, OwlError

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NOT_FOR_FILES = {"punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
# With few accents to go by, these would be preferred to Windows-1252.
_RARE = ("mac-latin2", "mac-iceland", "mac-turkish", "mac-greek", "mac-cyrillic", "cp1258")
_LETTERS = re.compile(r"[a-zA-Z]{0,12}[^\0-\x7f][^\0-@]{0,12}")


class Encoding(NamedTuple):
    name: str
    notes: tuple[str, ...] = ()


def encoding_of(read: Callable[[int], bytes], most: int, named: str | None, name: str) -> Encoding:
    """Return a file's character encoding.

    A byte order mark comes first, then the encoding that the user `named`, and then chardet's guess from the first
    `most` bytes.
    """
    from chardet import EncodingEra, detect

    most = max(1, most) if named is None else len(codecs.BOM_UTF32)
    data, eras = read(most + 1), EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
    found = detect(
        data, encoding_era=eras, max_bytes=most, prefer_superset=False, compat_names=False, exclude_encodings=_RARE
    )
    guess = found["encoding"] or "ascii"
    if guess not in _MARKED and named is not None:
        return Encoding(_codec_name(named))
    if guess.startswith(("utf", "iso2022")):
        return Encoding(guess)
    if guess == "ascii" or _is_damaged_utf8(data):
        return Encoding("utf-8")
    words = dict.fromkeys(match[0] for match in islice(_LETTERS.finditer(data.decode(guess, "ignore")), 100))
    told = f"{name} isn't UTF-8, and was read as {guess}, which gives “{'”, “'.join(list(words)[:5])}”."
    return Encoding(guess, (Message(told, " If these letters are wrong, use ", Option.ENCODING, "."),))


def _codec_name(encoding: str) -> str:
    with suppress(LookupError, ValueError):
        "a".encode(encoding, "replace")  # Unlike a look-up, this refuses codecs that aren't for text, such as zlib.
        if (name := codecs.lookup(encoding).name) not in _NOT_FOR_FILES:
            return {"utf-16": "utf-16-le", "utf-32": "utf-32-le", "utf-8-sig": "utf-8"}.get(name, name)  # No mark.
    raise OwlError(f"There is no encoding “{encoding}”. Give ", Option.ENCODING, " a name such as windows-1250.")


def _is_damaged_utf8(data: bytes) -> bool:
    """Tell whether the data is UTF-8 apart from a few invalid bytes.

    One such byte makes chardet rule out UTF-8, and take a German file for Thai. It is better to read the file as UTF-8,
    and to report the damaged line.
    """
    sound = data.decode("utf-8", "ignore")
    return len(data) - len(sound.encode()) <= len(sound) - len(sound.encode("ascii", "ignore"))
