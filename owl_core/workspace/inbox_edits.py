"""The changes that a user can make to the inbox and the counter-examples. No text is in two places at once."""

from collections.abc import Sequence

from owl_core.memory.classes import UnlabelledTable
from owl_core.preparation import prepare
from owl_core.utils.text import counted, digests, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace.edits import drop_examples
from owl_core.workspace.rows import as_blob, prepared_column
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer


def collect(store: Store, encoder: str, texts: Sequence[str], vectors: Floats) -> int:
    """Put texts in the inbox, unless they are stored already, and return how many were new."""
    prepared = list(map(prepare, texts))
    with store.change(encoder) as (now, writer):
        hashes = digests(texts)
        settled = {*now.counter_examples.digests.tolist(), *hashes[list(now.memory.holders(hashes))].tolist()}
        added = _put(writer, "inbox", texts, prepared, vectors, settled)
        writer.description = f"Put {counted(added, 'rejected text')} in the inbox"
    return added


def dismiss(store: Store, texts: Sequence[str] | None) -> None:
    with store.change() as (_, writer):
        if texts is None:
            writer.retire_all("inbox")
            writer.description = "Empty the inbox"
        else:
            writer.description = (
                f"Dismiss {counted(writer.retire_texts('inbox', digests(texts)), 'text')} from the inbox"
            )


def add_counter_examples(store: Store, encoder: str, texts: Sequence[str], vectors: Floats) -> None:
    """Store texts as belonging to no class. They leave the inbox, and any class that had them."""
    prepared = list(map(prepare, texts))
    with store.change(encoder) as (now, writer):
        hashes = digests(texts)
        writer.retire_texts("inbox", hashes)
        drop_examples(now.memory, writer, hashes)
        added = _put(writer, "counter_examples", texts, prepared, vectors, set())
        writer.description = f"Confirm {counted(added, 'text')} as belonging to no class"


def remove_counter_examples(store: Store, texts: Sequence[str]) -> None:
    with store.change() as (_, writer):
        writer.description = (
            f"Remove {counted(writer.retire_texts('counter_examples', digests(texts)), 'counter-example')}"
        )


def _put(
    writer: Writer,
    table: UnlabelledTable,
    texts: Sequence[str],
    prepared: Sequence[str],
    vectors: Floats,
    left_out: set[int],
) -> int:
    known, added = left_out | set(writer.ids_by_digest(table)), 0
    for text, form, digest, vector in zip(texts, prepared, digests(texts).tolist(), vectors, strict=True):
        if digest not in known and not is_blank(text):
            writer.insert(table, text=text, digest=digest, vector=as_blob(vector), prepared=prepared_column(text, form))
            known.add(digest)
            added += 1
    return added
