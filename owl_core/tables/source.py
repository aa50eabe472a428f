"""Open a file, an upload or a pipe so that it can be read many times, and detect its character encoding."""

import codecs
import io
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any, Literal, NamedTuple

from owl_core.errors import Message, Option, OwlError
from owl_core.utils import limits
from owl_core.utils.text import counted

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NOT_FOR_FILES = {"punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}
# With few accents to go by, these would be preferred to Windows-1252.
_RARE = ("mac-latin2", "mac-iceland", "mac-turkish", "mac-greek", "mac-cyrillic", "cp1258")
_LETTERS = re.compile(r"[a-zA-Z]{0,12}[^\0-\x7f][^\0-@]{0,12}")
_BLOCK_BYTES = 1 << 16
_ENCODING_SAMPLE_BYTES = 32 << 20  # A streamed file's encoding is detected from this much of it.
_SAMPLE_BYTES = 1 << 20
_RUNS_QUOTED = 20

_DAMAGE = "\udfff"  # Marks undecodable bytes. No decoder ever yields a lone surrogate itself.
codecs.register_error("owl-damage", lambda error: (_DAMAGE, getattr(error, "end", 0)))


class Encoding(NamedTuple):
    name: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Options:
    """The reading options that the user gave. Those that are None are detected from the file."""

    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Source:
    """An open file. Only its first `size` bytes are read, so that rows appended meanwhile are never half read."""

    file: IO[bytes]
    size: int
    name: str
    """The name to use in messages."""
    file_name: PurePath
    """The file's own name, which is empty for a stream that has none."""
    options: Options
    whole: bool
    """Whether the file will be held in memory whole, in which case the limits on size apply."""

    def read(self, count: int, start: int = 0) -> bytes:
        try:
            self.file.seek(start)
            return self.file.read(max(0, min(count, self.size - start)))
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def blocks(self) -> Iterator[bytes]:
        return (self.read(_BLOCK_BYTES, start) for start in range(0, self.size, _BLOCK_BYTES))

    @cached_property
    def encoding(self) -> Encoding:
        """The encoding that a byte order mark gives, or else the one that the user named, or else chardet's guess."""
        from chardet import EncodingEra, detect

        named, sample = self.options.encoding, self.size if self.whole else min(self.size, _ENCODING_SAMPLE_BYTES)
        most = max(1, sample) if named is None else len(codecs.BOM_UTF32)
        data, eras = self.read(most + 1), EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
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
        told = f"{self.name} isn't UTF-8, and was read as {guess}, which gives “{'”, “'.join(list(words)[:5])}”."
        return Encoding(guess, (Message(told, " If these letters are wrong, use ", Option.ENCODING, "."),))

    def opening(self) -> str:
        """Return the start of the file as text, for detecting its format."""
        return self.read(_SAMPLE_BYTES).decode(self.encoding.name, "replace")

    def lines(self, longest: int = limits.ROW_CHARACTERS) -> Iterator[str]:
        """Yield each line with its original line ending: LF, CRLF or CR."""
        stated = self.options.encoding or self.encoding.name in ("utf-8-sig", "utf-16")
        with io.TextIOWrapper(io.BufferedReader(_Cursor(self)), self.encoding.name, "owl-damage", newline="") as text:
            for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), start=1):
                if len(line) > longest:
                    cause = f"Line {number} of {self.name} has more than {longest:,} characters."
                    raise OwlError(f"{cause} Put each row on a line of its own.")
                if _DAMAGE in line or ("\0" in line and not stated):
                    cause = (
                        f"Line {number} of {self.name} is damaged, binary data, or in another encoding than the rest."
                    )
                    raise OwlError(cause, " Save it as xlsx or UTF-8, or name its encoding with ", Option.ENCODING, ".")
                yield line

    def check_rows(self, count: int) -> None:
        if self.whole:
            limits.check_rows(count, self.name)


@contextmanager
def opened(
    origin: str | Path | bytes | IO[bytes], name: str | None, options: Options, *, whole: bool
) -> Iterator[Source]:
    """Open a source. A stream can be read only once, so it is copied to a nameless temporary file."""
    origin = Path(origin) if isinstance(origin, str) else origin
    if isinstance(origin, Path):
        name, file_name = name or str(origin), PurePath(origin)
    else:
        name, file_name = name or "the input", PurePath(name if name and "." in name else "")
    with ExitStack() as stack:
        file: IO[bytes]
        if isinstance(origin, bytes):
            file = io.BytesIO(origin)
        else:
            file = stack.enter_context(_open(origin.expanduser(), name)) if isinstance(origin, Path) else origin
            if file is origin or not file.seekable():
                file = _spool(file, name, stack, whole)
        size = file.seek(0, io.SEEK_END)
        if whole:
            limits.check_size(size, name)
        yield Source(file, size, name, file_name, options, whole)


class _Cursor(io.RawIOBase):
    """A reader with a position of its own, so that one pass over a source never disturbs another."""

    def __init__(self, source: Source) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer), self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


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


def _open(path: Path, name: str) -> IO[bytes]:
    try:
        if path.is_dir():
            raise OwlError(f"{name} is a folder. Name a file in it.")
        return path.open("rb")
    except FileNotFoundError as error:
        raise OwlError(f"There is no file {name}. Check its name and its folder.") from error
    except OSError as error:
        raise _unreadable(name, error) from error


def _spool(stream: IO[bytes], name: str, stack: ExitStack, whole: bool) -> IO[bytes]:
    try:
        with ExitStack() as attempt:
            copy = attempt.enter_context(tempfile.TemporaryFile())
            while block := stream.read(_BLOCK_BYTES):
                copy.write(block)
                if whole:
                    limits.check_size(copy.tell(), name)
            copy.flush()
            stack.push(attempt.pop_all())
    except OSError as error:
        raise OwlError(
            f"A temporary copy of {name} can't be made: {error.strerror}. Name a file, or set TMPDIR to a roomy folder."
        ) from error
    return copy


def _unreadable(name: str, error: OSError) -> OwlError:
    return OwlError(f"{name} can't be read: {error.strerror}. Check that you may open it.")


@dataclass(frozen=True, slots=True)
class Origin:
    """How messages refer to a file: its name, and whether it has lines, rows or items."""

    name: str
    unit: Literal["line", "row", "item"] = "line"

    def at(self, number: int) -> str:
        """Name a place in the file, as in `line 7 of a.csv`."""
        return f"{self.unit} {number} of {self.name}"

    def places(self, numbers: Iterable[int]) -> str:
        """Name several places without the file, as in `lines 2, 5-9`."""
        return Places(sorted(numbers)).in_words(self.unit)

    def left_out(self, numbers: Collection[int], reason: str) -> str:
        """Return a sentence that says which rows were left out, and why."""
        return f"Left out {counted(len(numbers), 'row')} of {self.name}: {reason} ({self.places(numbers)})."


class Places:
    """Counts row numbers, and keeps the first few ranges to quote in a message. Add them in rising order."""

    def __init__(self, numbers: Iterable[int] = ()) -> None:
        self.count = self._unquoted = 0
        self._runs: list[list[int]] = []
        for number in numbers:
            self.add(number)

    def add(self, number: int) -> None:
        self.count += 1
        if self._runs and number - self._runs[-1][1] <= 1:
            self._runs[-1][1] = number
        elif len(self._runs) < _RUNS_QUOTED:
            self._runs.append([number, number])
        else:
            self._unquoted += 1

    def in_words(self, unit: str) -> str:
        """Describe the rows, as in `line 2` or `lines 2, 5-9 and 40 more`."""
        runs = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in self._runs)
        more = f" and {self._unquoted:,} more" if self._unquoted else ""
        return f"{unit}{'' if runs.isdigit() else 's'} {runs}{more}"
