"""Drawing the rows of a kept file whose sentiments a person should check next."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from owl_core.results import Sentiment, lacks_sentiment
from owl_core.review.stored_file import StoredFile

_ROWS_AT_ONCE = 16  # A screenful and a few spare, so that nobody waits for the model to read the whole file.


class UncheckedRow(NamedTuple):
    position: int
    text: str
    sentiments: dict[str, Sentiment]


def unchecked_sentiments(
    file: StoredFile, label: str | None = None, skipped: Collection[tuple[int, str]] = ()
) -> Iterator[UncheckedRow]:
    """Yield each text once, with the sentiments that nobody has checked, of one class or of all that it has.

    The order is random, so that the checks are a fair sample of the model's errors, and is the same each time.
    `skipped` has pairs of a row and a class to leave out.
    """
    state, digests = file.store.snapshot(), file.digests
    rows = np.random.default_rng(file.id).permutation(len(file))
    rows = rows[np.sort(np.unique(digests[rows], return_index=True)[1])]
    classes = file.predicted(file.answers(fresh=False))
    asked = (
        (row, [name for name in classes[row] if label in (None, name) and (row, name) not in skipped])
        for row in rows.tolist()
    )
    unchecked = ((row, [name for name in names if not state.sentiment_of(digests[row], name)]) for row, names in asked)
    waiting = (each for each in unchecked if each[1])
    while batch := dict(islice(waiting, _ROWS_AT_ONCE)):
        found = zip(batch, file.texts(batch), file.sentiments(batch, batch.values()), strict=True)
        yield from (UncheckedRow(row, text, own) for row, text, own in found if not lacks_sentiment(own))
