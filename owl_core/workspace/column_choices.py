"""Remembering which columns hold the texts and the labels, for the next table that has the same header."""

import json
from collections.abc import Mapping, Sequence

from owl_core.workspace.store import Store


def read(store: Store, header: Sequence[str]) -> dict[str, list[str]]:
    listing = "SELECT choice FROM column_choices WHERE header = ?"
    with store.reading() as connection:
        [choice] = connection.execute(listing, [json.dumps(sorted(header))]).fetchone() or ["{}"]
        return {role: list(names) for role, names in dict(json.loads(choice)).items()}


def remember(store: Store, header: Sequence[str], choice: Mapping[str, Sequence[str]]) -> None:
    known = read(store, header)
    if (merged := known | {role: list(names) for role, names in choice.items()}) != known:
        row = json.dumps(sorted(header)), json.dumps(merged)
        store.if_possible(lambda connection: connection.execute("REPLACE INTO column_choices VALUES (?, ?)", row))
