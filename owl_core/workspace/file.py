"""Opening, checking, creating and compacting workspace files. A file that fails a check is left untouched."""

import hashlib
import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict
from functools import cache
from pathlib import Path, PurePath

from owl_core.errors import OwlError
from owl_core.utils.files import write_new, write_whole
from owl_core.workspace import schema
from owl_core.workspace.migrations import MIGRATIONS
from owl_core.workspace.rows import Settings
from owl_core.workspace.schema import APPLICATION_ID, FORMAT, OLDEST_SQLITE

WAIT_FOR_OTHERS = 60  # seconds
_CHECKED_UP_TO = 100 * 2**20  # bytes. Damage in a larger file is found when that part is read.
# SQLite keeps this much of a change in memory. Once it writes any of it to the file, readers wait for the commit.
_CACHE_SPILL_KIB = 256 * 2**10
_NOT_A_WORKSPACE = "is not an OWL workspace. It was left as it is. Choose a .owl file that OWL made, or a new name"
_NOT_WRITABLE = (
    "can't be written. Check that it and its folder aren't read-only, or work on a copy. Nothing was changed"
)
_PROBLEMS = {
    sqlite3.SQLITE_BUSY: "is busy: another program is writing to it. Try again in a moment. Nothing was changed",
    sqlite3.SQLITE_FULL: "can't grow, because the disk is full. Free some space. Nothing was changed",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that its disk is connected and not full",
    sqlite3.SQLITE_NOTADB: _NOT_A_WORKSPACE,
    sqlite3.SQLITE_READONLY_DBMOVED: "was moved, replaced or deleted while open. Open it again. Nothing was changed",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_TOOBIG: "can't hold a text that large. Shorten it. Nothing was changed",
}


class BusyError(OwlError):
    """Another program kept the file locked."""


def damaged(path: Path | None, detail: object) -> OwlError:
    return OwlError(f"The workspace {path} is damaged ({detail}). It was left as it is. Restore it from a copy.")


@contextmanager
def as_owl_errors(path: Path | None) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the cause and the remedy."""
    try:
        yield
    except sqlite3.ProgrammingError as error:
        if "closed" not in str(error):
            raise
        raise OwlError("This workspace has been closed. Open it again.") from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0)
        problem = _PROBLEMS.get(code) or _PROBLEMS.get(code & 0xFF)
        kind = BusyError if code & 0xFF == sqlite3.SQLITE_BUSY else OwlError
        raise (kind(f"{path} {problem}.") if problem else damaged(path, error)) from error


@contextmanager
def as_damage_error(path: Path | None) -> Iterator[None]:
    """Report a stored value of the wrong type or shape as damage to the file."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise damaged(path, "some of its rows make no sense") from error


def in_memory(settings: Settings) -> sqlite3.Connection:
    """Return a new, empty workspace."""
    connection = connect(":memory:")
    connection.execute("PRAGMA page_size = 16384")
    schema.create(connection)
    connection.execute("INSERT INTO revisions (latest, of_contents) VALUES (0, 0)")
    rows = [(name, json.dumps(value)) for name, value in asdict(settings).items()]
    connection.executemany("INSERT INTO settings (added, name, value) VALUES (0, ?, ?)", rows)
    return connection


def from_bytes(contents: bytes) -> sqlite3.Connection:
    """Open a file's contents in memory.

    They go through a temporary file, because a database that SQLite has deserialised can't grow beyond 1 GiB.
    """
    connection, name = connect(":memory:"), Path("“in memory”")
    with as_owl_errors(name), _temporary_path() as path:
        write_whole(path, contents or b"nothing")
        with closing(connect(f"{_uri(path)}?immutable=1")) as stored:
            validated_format(stored, name)
            stored.backup(connection)
        _check_pages(connection, name, len(contents))
    return connection


@contextmanager
def temporary_copy() -> Iterator[tuple[Path, sqlite3.Connection]]:
    """Yield an empty temporary database to copy a workspace into, because SQLite can't serialise 2 GiB in memory."""
    with _temporary_path() as path, as_owl_errors(path), closing(connect(_uri(path))) as connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA synchronous = OFF")
        yield path, connection


@contextmanager
def _temporary_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="owl-") as folder:  # Only its owner can read it.
        yield Path(folder, "copy.owl")


def create(path: Path, settings: Settings) -> None:
    with closing(in_memory(settings)) as empty, temporary_copy() as (draft, connection):
        empty.backup(connection)
        write_new(path, draft.read_bytes(), exist_ok=True)  # Another process may get there first.


def on_disk(path: Path, is_known: Callable[[sqlite3.Connection], bool] | None = None) -> sqlite3.Connection:
    """Open a workspace file and check it for damage. The slow check is skipped if `is_known` recognises the file."""
    _check_exists(path)
    with as_owl_errors(path):
        connection = connect(f"{_uri(path.absolute())}?mode=rw")
        try:
            with _reading(connection):  # No writer can be in the middle of a page.
                known = validated_format(connection, path) == FORMAT and is_known and is_known(connection)
                _check_pages(connection, path, path.stat().st_size, up_to=0 if known else _CHECKED_UP_TO)
            connection.execute(f"PRAGMA cache_spill = -{_CACHE_SPILL_KIB}")
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def read_only_connection(path: Path, patience: float = WAIT_FOR_OTHERS) -> Iterator[sqlite3.Connection]:
    """Yield a separate connection that reads what is committed, without waiting for this process's other threads."""
    with as_owl_errors(path), as_damage_error(path), closing(connect(f"{_uri(path.absolute())}?mode=ro")) as connection:
        connection.execute(f"PRAGMA busy_timeout = {round(1000 * patience)}")
        with _reading(connection):
            yield connection


def mark_for_compacting(connection: sqlite3.Connection) -> None:
    """Record that this transaction erases rows for good, so that the file is compacted even if this process dies."""
    connection.execute("UPDATE revisions SET to_compact = random()")


def needs_compacting(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT to_compact IS NOT NULL FROM revisions").fetchone()[0])


def compact(connection: sqlite3.Connection) -> None:
    """Rebuild a file, so that its unused space holds nothing of deleted rows. Call this outside a transaction."""
    [[mark]] = connection.execute("SELECT to_compact FROM revisions").fetchall()
    connection.execute("VACUUM")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Another tool may have switched on a log.
    # If another process has erased more since, its mark differs and stays.
    connection.execute("UPDATE revisions SET to_compact = NULL WHERE to_compact = ?", [mark])


def _uri(path: PurePath) -> str:
    """Return a path as a URI. SQLite refuses a host there, so a Windows share's server becomes part of the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"


def connect(address: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise OwlError(f"OWL {_needs(OLDEST_SQLITE)}. Use a Python with a newer SQLite, such as conda-forge's or uv's.")
    connection = sqlite3.connect(address, WAIT_FOR_OTHERS, isolation_level=None, check_same_thread=False, uri=True)
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def _needs(version: tuple[int, int, int]) -> str:
    return f"needs SQLite {version[0]}.{version[1]} or newer, and this Python has SQLite {sqlite3.sqlite_version}"


def _check_exists(path: Path) -> None:
    """Check the file without opening it. On POSIX, closing it again would release this process's SQLite locks."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some impossible names)
        raise OwlError(f"There is no workspace at {path}. Check the path, or create one with `owl add`.")
    if not path.is_file() or not os.access(path, os.R_OK):
        raise OwlError(f"{path} can't be opened. Name a workspace file that you can read.")
    if path.stat().st_size == 0:
        raise OwlError(f"{path} is empty, so it {_NOT_A_WORKSPACE}.")


def validated_format(connection: sqlite3.Connection, path: Path | None) -> int:
    """Return a workspace's format, and refuse any other file.

    The schema must be exactly OWL's, so a file from somebody else can't bring SQL in a trigger or a view.
    """
    with nullcontext() if connection.in_transaction else _reading(connection):
        if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise OwlError(f"{path} {_NOT_A_WORKSPACE}.")
        if (found := int(connection.execute("PRAGMA user_version").fetchone()[0])) > FORMAT:
            raise OwlError(f"{path} comes from a newer OWL (format {found}; this one reads {FORMAT}). Upgrade OWL.")
        if found in MIGRATIONS and sqlite3.sqlite_version_info < (needed := MIGRATIONS[found].sqlite):
            raise OwlError(
                f"{path} comes from an older OWL. Reading it {_needs(needed)}. It is unharmed. On a machine with a "
                "newer SQLite, open it and download it, or call `save_copy`: that copy opens here."
            )
        if schema_digest(connection) != _schema_digests().get(found):
            raise damaged(path, "its tables are not those of a workspace")
    return found


def schema_digest(connection: sqlite3.Connection) -> str:
    """Return a hash of the SQL that defines the tables and indices, ignoring its spacing."""
    listing = """
        SELECT type, name, sql FROM sqlite_schema
        WHERE NOT (type = 'table' AND name IN ('sqlite_stat1', 'sqlite_stat4')) ORDER BY name
    """
    words = [[kind, name, re.findall(r"\w+|\S", sql or "")] for kind, name, sql in connection.execute(listing)]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()


@cache
def _schema_digests() -> dict[int, str]:
    with closing(in_memory(Settings())) as empty:
        return {format: migration.schema for format, migration in MIGRATIONS.items()} | {FORMAT: schema_digest(empty)}


@contextmanager
def _reading(connection: sqlite3.Connection) -> Iterator[None]:
    """Read in one transaction, so that no other process can migrate the file between two statements."""
    with connection:
        connection.execute("BEGIN")
        yield


def _check_pages(connection: sqlite3.Connection, path: Path, size: int, up_to: int = _CHECKED_UP_TO) -> None:
    if size % connection.execute("PRAGMA page_size").fetchone()[0]:  # SQLite would fill the last one with zeros.
        raise damaged(path, "its end is missing")
    if size <= up_to and (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise damaged(path, verdict.splitlines()[-1])
