"""The sentiments of a file's rows, and which of them a person should check next.

Reading the clauses is the costly stage. It runs once, and a kept file stores its result.
"""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from owl_core.encoders import Encoder
from owl_core.model import model_of
from owl_core.preparation.masking import masked_phrase
from owl_core.results import Sentiment, lacks_sentiment
from owl_core.sentiment import Clauses, SentimentModel
from owl_core.tables.labels import names_in
from owl_core.tables.writing import with_sentiments
from owl_core.utils.arrays import first_positions
from owl_core.utils.threads import as_problem
from owl_core.utils.types import Labels, Progress
from owl_core.workspace import Store, kept

if TYPE_CHECKING:
    from owl_core.review.stored_file import StoredFile

_ROWS_AT_ONCE = 16  # A screenful and a few spare, so that nobody waits for the model to read the whole file.

Texts = Callable[[Iterable[int]], list[str]]
"""Returns the texts of some rows."""
Cache = Callable[[int, Callable[[sqlite3.Connection], object]], None]
"""Writes what was computed from an edition of a kept file, if that is still the file's edition."""


class HasSentiments(ABC):
    """The sentiments of a file's rows, whether the file is kept or not."""

    store: Store

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def answers(self, *, threshold: float | None = None, fresh: bool = True) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def clauses(self) -> "FileClauses":
        """The costly stage of the sentiments, which can be started in the background and asked if it is ready."""

    def sentiments(
        self,
        rows: Iterable[int] | None = None,
        labels: Iterable[Labels | None] | None = None,
        *,
        progress: Progress | None = None,
    ) -> list[dict[str, Sentiment]]:
        """Return the sentiment of each class of these rows, or of all. `labels` asks about other classes."""
        wanted = None if rows is None else [kept.validated_row(row, len(self)) for row in rows]
        if labels is None:
            answers = self.answers(fresh=wanted is None)
            labels = self.predicted(answers if wanted is None else answers.iloc[wanted])
        return self.clauses.sentiments(wanted, labels, progress)

    def predicted(self, results: pd.DataFrame) -> list[list[str]]:
        """Return the classes under `prediction` in each row."""
        state, cells = self.store.snapshot(), results["prediction"].astype("str").fillna("")
        known = state.memory.position
        names = {cell: names_in(cell, known) if state.settings.multi_label else [cell] for cell in cells.unique()}
        return [[name for name in names[cell] if name in known] for cell in cells]

    def _with_sentiments(
        self, results: pd.DataFrame, progress: Progress | None, masked_texts: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Add the columns of sentiments to the file's results, if the workspace's switch is on."""
        if not (state := self.store.snapshot()).settings.sentiment:
            return results
        found = self.sentiments(None, self.predicted(results), progress=progress)
        if masked_texts is not None:
            found = [
                {label: replace(each, phrase=masked_phrase(each.phrase, text)) for label, each in row.items()}
                for row, text in zip(found, masked_texts, strict=True)
            ]
        return with_sentiments(results, found, state.memory.position if state.settings.multi_label else None)


class FileClauses:
    """The clauses of a file's rows, as the sentiment model has read them. Threads may share it."""

    def __init__(self, store: Store, size: int, texts: Texts) -> None:
        self._store, self._size, self._texts = store, size, texts
        self._clauses: Clauses | None = None
        self._computing, self._working = threading.Lock(), threading.Lock()
        self.progress = 0, size
        """How many texts have been read, and of how many."""
        self.problem: str | None = None
        """Why the last attempt in the background failed, if it did."""

    @property
    def is_ready(self) -> bool:
        """Whether the sentiments of every row can be had without running the model on them."""
        return self._known(self._encoder) is not None

    def start(self) -> None:
        """Read the rows in the background, unless they are ready or being read."""
        if not self.is_ready and self._working.acquire(blocking=False):
            threading.Thread(target=self._work, name="reading sentiments", daemon=True).start()

    def compute(self, progress: Progress | None = None) -> Clauses:
        """Return the clauses of every row. If they aren't ready, read them, or wait for the thread that is."""

        def report(done: int, total: int) -> None:
            self.progress = done, total
            if progress:
                progress(done, total)

        with self._computing:
            if (clauses := self._known(encoder := self._encoder)) is None:
                positions, distinct = pd.factorize(pd.Series(self._texts(range(self._size)), dtype=object))
                self._clauses = clauses = Clauses.of(distinct.tolist(), encoder, report).take(positions)
                self._save(clauses)
            return clauses

    def sentiments(
        self, rows: Sequence[int] | None, labels: Iterable[Labels | None], progress: Progress | None = None
    ) -> list[dict[str, Sentiment]]:
        """Return the sentiments of some rows for their `labels`. Only asking for all rows waits for the whole file."""
        model = SentimentModel.of(self._store.snapshot())
        classes = model.validated_labels(labels, self._size if rows is None else len(rows))
        if rows is None:
            clauses = self.compute(progress)
        elif known := self._known(model.encoder):
            clauses = known.take(rows)
        else:
            clauses = Clauses.of(self._texts(rows), model.encoder, progress)
        return model.sentiments(clauses, classes)

    def hand_over(self, other: "FileClauses") -> None:
        """Give the clauses, if they are ready, to a kept copy of the same texts, so that it needn't read them again."""
        if (known := self._known(self._encoder)) and known.texts == other._texts(range(other._size)):
            other._clauses = known
            other._save(known)

    @property
    def _encoder(self) -> Encoder:
        return model_of(self._store.snapshot()).encoder

    def _known(self, encoder: Encoder) -> Clauses | None:
        return self._clauses if self._clauses and self._clauses.encoder == encoder.name else None

    def _save(self, clauses: Clauses) -> None:
        """A file that isn't kept has nowhere to store them."""

    def _work(self) -> None:
        try:
            self.compute()
            self.problem = None
        except Exception as error:  # The progress bar waits for either the clauses or a problem.
            self.problem = str(as_problem(error))
        finally:
            self._working.release()


class StoredClauses(FileClauses):
    """The clauses of one edition of a kept file, which are stored with it for other processes and later sessions."""

    def __init__(self, store: Store, entry: kept.Entry, texts: Texts, cache: Cache) -> None:
        super().__init__(store, entry.size, texts)
        self._entry, self._cache = entry, cache
        self._tried: tuple[int, str] | None = None
        """The version of the stored clauses that was read last, and the encoder that it was read for."""

    def _known(self, encoder: Encoder) -> Clauses | None:
        with self._store.reading() as connection:
            version = kept.array_version(connection, self._entry.id, "clauses")
            if super()._known(encoder) is None and version and (version, encoder.name) != self._tried:
                contents = kept.read_array(connection, self._entry.id, "clauses")
                self._clauses = Clauses.from_bytes(contents, self._texts(range(self._size)), encoder.name)
                self._tried = version, encoder.name
            return super()._known(encoder)

    def _save(self, clauses: Clauses) -> None:
        contents = clauses.to_bytes()
        self._cache(self._entry.edition, lambda to: kept.write_array(to, self._entry.id, "clauses", contents))


class UncheckedRow(NamedTuple):
    position: int
    text: str
    sentiments: dict[str, Sentiment]


def unchecked_sentiments(
    file: "StoredFile", label: str | None = None, skipped: Collection[tuple[int, str]] = ()
) -> Iterator[UncheckedRow]:
    """Yield each text once, with the sentiments that nobody has checked, of one class or of all that it has.

    The order is random, so that the checks are a fair sample of the model's errors, and is the same each time.
    `skipped` has pairs of a row and a class to leave out.
    """
    state, digests = file.store.snapshot(), file.digests
    rows = np.random.default_rng(file.id).permutation(len(file))
    rows = rows[first_positions(digests[rows])]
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
