"""Which columns the user chose, by role, in a table with certain column names. It is outside the history."""

import json
import sqlite3
from collections.abc import Sequence


def read(connection: sqlite3.Connection, header: Sequence[str]) -> dict[str, list[str]]:
    listing = "SELECT choice FROM column_choices WHERE header = ?"
    [choice] = connection.execute(listing, [json.dumps(sorted(header))]).fetchone() or ["{}"]
    return {role: list(names) for role, names in dict(json.loads(choice)).items()}


def write(connection: sqlite3.Connection, header: Sequence[str], choice: dict[str, list[str]]) -> None:
    connection.execute("REPLACE INTO column_choices VALUES (?, ?)", [json.dumps(sorted(header)), json.dumps(choice)])
