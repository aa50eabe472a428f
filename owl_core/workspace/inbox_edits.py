"""The changes that a user can make to the inbox and the counter-examples. No text is in two places at once."""

from collections.abc import Sequence

import numpy as np

from owl_core.preparation import prepare
from owl_core.utils.text import counted, digests, is_blank
from owl_core.utils.types import Floats, Ints
from owl_core.workspace.rows import as_blob, prepared_column
from owl_core.workspace.store import Store


def collect(store: Store, encoder: str, texts: Sequence[str], vectors: Floats) -> int:
    """Put texts in the inbox, unless they are stored already or were dismissed, and return how many were new."""
    prepared, hashes, added = list(map(prepare, texts)), digests(texts), 0
    with store.change(encoder) as (now, writer):
        known = {*now.counter_examples.digests.tolist(), *hashes[list(now.memory.holders(hashes))].tolist()}
        known.update(writer.ids_by_digest("inbox"), writer.ids_by_digest("dismissed"))
        for text, form, digest, vector in zip(texts, prepared, hashes.tolist(), vectors, strict=True):
            if digest not in known and not is_blank(text):
                columns = {"text": text, "digest": digest, "prepared": prepared_column(text, form)}
                writer.insert("inbox", vector=as_blob(vector), **columns)
                known.add(digest)
                added += 1
        writer.description = f"Put {counted(added, 'rejected text')} in the inbox"
    return added


def dismiss(store: Store, listed: Sequence[str], hidden: Sequence[str], asked: Sequence[str] | None = None) -> None:
    """Take texts out of the inbox for good, or else empty it. Those `hidden`, as a class accepts them, may return."""
    hashes = digests(listed) if asked is None else np.intersect1d(digests(asked), digests([*listed, *hidden]))
    with store.change() as (_, writer):
        writer.retire_texts("inbox", np.append(hashes, digests(hidden)) if asked is None else hashes)
        for digest in (new := set(hashes.tolist()) - writer.ids_by_digest("dismissed").keys()):
            writer.insert("dismissed", digest=digest)
        writer.description = (
            "Empty the inbox" if asked is None else f"Dismiss {counted(len(new), 'text')} from the inbox"
        )


def dismissed(store: Store) -> Ints:
    with store.reading() as connection:
        rows = connection.execute("SELECT digest FROM dismissed WHERE removed IS NULL")
        return np.array([digest for [digest] in rows], np.int64)


def remove_counter_examples(store: Store, texts: Sequence[str]) -> None:
    with store.change() as (_, writer):
        removed = writer.retire_texts("counter_examples", digests(texts))
        writer.description = f"Remove {counted(removed, 'counter-example')}"
