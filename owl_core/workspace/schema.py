"""The tables of a workspace file. docs/development/file-format.md describes the format.

Any change here needs a migration.

No row of content is ever altered. Each revision *adds* rows and marks others as *removed*, an undo too, so every
state can be read until the history is cleared. `version` is never reused, and `id` is the same in all of a row's.
Only `forgetting.py` rewrites the history.

All SQL in this package must run on SQLite 3.34, which has no `STRICT`, no `RETURNING` and perhaps no JSON.
"""

import sqlite3

APPLICATION_ID = int.from_bytes(b"OWL!")
FORMAT = 3
OLDEST_SQLITE = 3, 34, 0

Columns = dict[str, str]
"""Each column's type. One that ends in a question mark may be null."""

_TEXT: Columns = {"text": "text", "digest": "integer", "vector": "blob", "prepared": "text?"}
_LABEL: Columns = {**_TEXT, "source": "text"}
DECISION: Columns = {
    "file_id": "integer",
    "position": "integer",
    "digest": "integer",
    "class_ids": "text",
    "time": "text",
    "person": "text",
    "sampled": "integer",
    "partial": "integer",
}
CONTENT: dict[str, Columns] = {
    "settings": {"name": "text", "value": "text"},
    "classes": {"name": "text", "description": "text", "name_vector": "blob", "in_frame": "integer"},
    "examples": {"class_id": "integer", **_LABEL},
    "inbox": _TEXT,
    "counter_examples": _LABEL,
    "models": {"contents": "blob"},
    "checks": {"digest": "integer", "class_ids": "text", "guessed_ids": "text"},
    "assistant_labels": {"digest": "integer", "class_ids": "text"},
    "dismissed": {"digest": "integer"},
    "former_classes": {"class_id": "integer", "name": "text", "successor": "integer"},
    "decisions": DECISION,
    "sentiments": {
        "class_id": "integer",
        "text": "text",
        "digest": "integer",
        "prepared": "text?",
        "polarity": "text",
        "source": "text",
        "picked": "integer",
    },
}
OF_KEPT_FILES = "file_rows", "file_arrays", "decisions", "claims"
"""The tables whose rows go with their `file_id`."""


def create(connection: sqlite3.Connection) -> None:
    """Make every table, empty."""

    def table(name: str, /, *keys: str, **columns: str) -> None:
        connection.execute(f"CREATE TABLE {name} ({', '.join([*keys, *map(_typed, columns, columns.values())])})")

    table("revisions", latest="integer", of_contents="integer", of_forgetting="integer?", to_compact="integer?")
    table("marks", "revision INTEGER PRIMARY KEY", mark="integer")
    made = {"description": "text", "time": "text", "source": "text?", "user": "text?"}
    table("changes", "id INTEGER PRIMARY KEY AUTOINCREMENT", **made, follows="integer?", undone="integer?")
    version, id = "version INTEGER PRIMARY KEY AUTOINCREMENT", "id INTEGER AS (coalesce(origin, version))"
    for name, columns in CONTENT.items():
        table(name, version, id, origin="integer?", added="integer", removed="integer?", **columns)
        connection.execute(f"CREATE INDEX {name}_by_id ON {name} (id) WHERE removed IS NULL")
        connection.execute(f"CREATE INDEX {name}_by_addition ON {name} (added)")
        connection.execute(f"CREATE INDEX {name}_by_removal ON {name} (removed) WHERE removed IS NOT NULL")
    connection.execute("CREATE INDEX examples_by_class ON examples (class_id, digest)")
    connection.execute("CREATE INDEX guesses ON examples (class_id, digest) WHERE source = 'proposal'")
    connection.execute("CREATE INDEX examples_of_people ON examples (class_id, digest) WHERE source = 'person'")
    for name in ("checks", "counter_examples", "inbox", "decisions", "sentiments", "assistant_labels"):
        connection.execute(f"CREATE INDEX {name}_by_text ON {name} (digest) WHERE removed IS NULL")
    table("column_choices", "header TEXT PRIMARY KEY", choice="text")
    table("replies", "request TEXT PRIMARY KEY", reply="text")

    about = dict.fromkeys(["name", "columns", "text_columns", "time", "encoder"], "text")
    table("files", "id INTEGER PRIMARY KEY AUTOINCREMENT", **about, size="integer")
    table("file_rows", file_id="integer", position="integer", text="text", cells="text", vector="blob")
    connection.execute("CREATE UNIQUE INDEX file_rows_by_position ON file_rows (file_id, position)")
    table("file_arrays", version, file_id="integer", kind="text", contents="blob")
    connection.execute("CREATE INDEX decisions_by_row ON decisions (file_id, position) WHERE removed IS NULL")
    table("claims", file_id="integer", digest="integer", reviewer="text", until="real")

    of_class = "class_version INTEGER PRIMARY KEY"
    arrays = dict.fromkeys(["mean", "tightness", "outposts", "digests"], "blob")
    table("summaries", of_class, size="integer", wordless="integer", **arrays)
    connection.execute("CREATE INDEX summaries_by_size ON summaries (size)")
    table("details", of_class, cosines="blob", grams="blob", uses="blob", signatures="blob")
    table("totals", scatter="blob", usage="blob")
    table("fit", version, contents="blob")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")


def _typed(name: str, kind: str) -> str:
    stored = kind.removesuffix("?")
    or_null = "" if stored == kind else f" OR {name} IS NULL"
    return f"{name} {stored.upper()} CHECK (typeof({name}) = '{stored}'{or_null})"
