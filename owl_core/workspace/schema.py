"""The tables of a workspace file. docs/workspaces.md describes the format. Any change here needs a migration.

No row of content is ever altered. A change *adds* rows and marks others as *removed*, each with its own id, so undoing
it needs no knowledge of what it did. `version` is never reused, and `id` stays the same through a row's versions.
"""

APPLICATION_ID = int.from_bytes(b"OWL!")
FORMAT = 2

_TEXT = "text TEXT NOT NULL, digest INTEGER NOT NULL, vector BLOB NOT NULL, prepared TEXT"
CONTENT = {
    "settings": "name TEXT NOT NULL, value TEXT NOT NULL",
    "classes": "name TEXT NOT NULL, description TEXT NOT NULL, name_vector BLOB NOT NULL",
    "examples": f"class_id INTEGER NOT NULL, {_TEXT}",
    "inbox": _TEXT,
    "counter_examples": _TEXT,
    "models": "contents BLOB NOT NULL",
}

_VERSIONED = """
CREATE TABLE {table} (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    origin INTEGER,
    id INTEGER GENERATED ALWAYS AS (coalesce(origin, version)),
    added INTEGER NOT NULL,
    removed INTEGER,
    {columns}
) STRICT;
CREATE INDEX {table}_by_id ON {table} (id) WHERE removed IS NULL;
CREATE INDEX {table}_by_addition ON {table} (added);
CREATE INDEX {table}_by_removal ON {table} (removed) WHERE removed IS NOT NULL;
"""

SCRIPT = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE revisions (latest INTEGER NOT NULL, of_contents INTEGER NOT NULL) STRICT;
INSERT INTO revisions VALUES (0, 0);
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, description TEXT NOT NULL, time TEXT NOT NULL) STRICT;
{"".join(_VERSIONED.format(table=table, columns=columns) for table, columns in CONTENT.items())}
CREATE INDEX examples_by_class ON examples (class_id, digest);
CREATE TABLE summaries (
    class_version INTEGER PRIMARY KEY,
    size INTEGER NOT NULL,
    wordless INTEGER NOT NULL,
    mean BLOB NOT NULL,
    tightness BLOB NOT NULL,
    outposts BLOB NOT NULL,
    digests BLOB NOT NULL
) STRICT;
CREATE INDEX summaries_by_size ON summaries (size);
CREATE TABLE details (
    class_version INTEGER PRIMARY KEY,
    cosines BLOB NOT NULL,
    grams BLOB NOT NULL,
    uses BLOB NOT NULL,
    signatures BLOB NOT NULL
) STRICT;
CREATE TABLE totals (scatter BLOB NOT NULL, usage BLOB NOT NULL) STRICT;
CREATE TABLE fit (version INTEGER PRIMARY KEY AUTOINCREMENT, contents BLOB NOT NULL) STRICT;
"""
