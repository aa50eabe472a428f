"""Storing which classes each text was checked for, and switching a workspace between one class a text and several."""

import json
from collections.abc import Collection, Iterable, Mapping

from owl_core.errors import OwlError
from owl_core.utils.text import counted
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer


def write(writer: Writer, class_ids: Mapping[int, Iterable[int]]) -> None:
    """Replace the checks of the texts with these digests."""
    listing = "SELECT id FROM checks WHERE digest = ? AND removed IS NULL"
    for digest, ids in class_ids.items():
        writer.retire("checks", [id for [id] in writer.connection.execute(listing, [digest])])
        writer.insert("checks", digest=digest, class_ids=json.dumps(sorted(ids)))


def merge(now: Snapshot, writer: Writer, parts: Collection[int], whole: int) -> None:
    """Update the checks after a merge. A text is checked for the merged class only if it was for each of its parts."""
    if now.checks:
        known = now.checks.class_ids.items()
        after = {digest: ids | {whole} if ids.issuperset(parts) else ids - {whole} for digest, ids in known}
        write(writer, {digest: ids for digest, ids in after.items() if ids != now.checks.of(digest)})


def switch(store: Store, multi_label: bool) -> None:
    """Allow several classes for a text, or only one. A single-label example counts as checked for every class."""
    with store.change() as (now, writer):
        if multi_label == now.settings.multi_label:
            return
        hashes = [digest for seen in now.memory.classes for digest in seen.digests[: seen.examples].tolist()]
        if multi_label:
            every_class = [seen.id for seen in now.memory.classes]
            write(writer, dict.fromkeys([*hashes, *now.counter_examples.digests.tolist()], every_class))
        elif extra := len(hashes) - len(set(hashes)):
            raise OwlError(
                f"Some texts have several classes, with {counted(extra, 'label')} too many for one class a text. "
                "Remove those, or stay multi-label. Nothing was changed."
            )
        else:
            writer.retire_all("checks")
        writer.set("multi_label", multi_label)
        writer.description = "Allow several classes for a text" if multi_label else "Give each text one class"
