"""What a workspace stores about a kept file: its rows, their answers, and the decisions that people save on them."""

import json
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.model import model_of
from owl_core.results import Decision
from owl_core.review.answers import Answers, basis_of
from owl_core.review.sentiments import FileClauses, HasSentiments, StoredClauses
from owl_core.utils.text import as_label_lists, as_strings, counted, digests, folded
from owl_core.utils.types import Flags, Floats, Ints, Labels, Progress
from owl_core.workspace import Store, decisions, edits, kept
from owl_core.workspace.file import mark_for_compacting
from owl_core.workspace.labels import check_name, stored_labels
from owl_core.workspace.recording import DecidedRow
from owl_core.workspace.rows import from_blobs
from owl_core.workspace.sentiments import Polarities, SentimentLabel, sentiment_labels
from owl_core.workspace.writer import this_moment


class StoredFile(HasSentiments):
    """A file's rows, answers and decisions. Rows are named by their positions, from 0. Threads may share it."""

    def __init__(self, store: Store, entry: kept.Entry) -> None:
        self.store, self.id, self.time, self._size = store, entry.id, entry.time, entry.size
        self._decisions: tuple[int, dict[int, Decision]] = -1, {}
        self._refreshing = threading.Lock()
        self._begin(entry)

    def _begin(self, entry: kept.Entry) -> None:
        """Take the names of one edition of the file, and drop what was read of any other."""
        self.name, self.columns, self.text_columns = entry.name, entry.columns, entry.text_columns
        self._edition = entry.edition
        self._digests: Ints | None = None
        self._erased: list[int] | None = None
        self._answers: Answers | None = None
        self._stored_version: int | None = None
        self._clauses = StoredClauses(self.store, entry, self.texts, self._cache)
        self._unsaved_vectors: dict[str, Floats] = {}
        """By encoder. They can't be saved while the workspace is read-only or has an older format."""

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, rows={len(self)})"

    def delete(self) -> None:
        """Erase the file and its decisions for good. The examples that were learned from it stay."""
        with self.store.writing() as connection:
            kept.delete(connection, self.id)
            mark_for_compacting(connection)
        self.store.compact()

    # What is in it

    def table(self, rows: Iterable[int] | None = None) -> pd.DataFrame:
        """Return these rows, or all, with every cell a string."""
        wanted = None if rows is None else list(rows)
        with self.store.reading():
            return pd.DataFrame(self.cells(wanted), wanted, self.columns, dtype=str)

    def cells(self, rows: Iterable[int] | None = None) -> list[list[str]]:
        with self.store.reading() as connection:
            blank = [""] * len(self._entry(connection).columns)
            return [json.loads(row) or blank for row in kept.column(connection, self.id, "cells", rows)]

    def texts(self, rows: Iterable[int] | None = None) -> list[str]:
        with self.store.reading() as connection:
            return kept.column(connection, self.id, "text", rows)

    def vectors(self, encoder: Encoder, rows: Sequence[int] | None = None, progress: Progress | None = None) -> Floats:
        """Return the vectors of these rows, or of all. They are encoded again if the stored ones are out of date."""
        with self.store.reading() as connection:
            if (entry := self._entry(connection)).encoder == encoder.name and (rows is None or len(rows)):
                self._unsaved_vectors = {}
                return from_blobs(kept.column(connection, self.id, "vector", rows)).reshape(-1, encoder.dimension)
        if (known := self._unsaved_vectors.get(encoder.name)) is not None:
            return known if rows is None else known[list(rows)]
        vectors = encoder.encode(self.texts(rows), progress)
        if rows is None:
            self._unsaved_vectors = {encoder.name: vectors}
            self._cache(entry.edition, lambda to: kept.replace_vectors(to, self.id, encoder.name, vectors))
        return vectors

    @property
    def digests(self) -> Ints:
        with self.store.reading() as connection:
            self._entry(connection)
            if self._digests is None:
                self._digests = np.frombuffer(kept.read_array(connection, self.id, "digests"), "<i8").reshape(len(self))
            return self._digests

    @property
    def is_blank(self) -> Flags:
        return np.asarray(self.digests == digests([""]))

    @property
    def is_erased(self) -> Flags:
        """Whether each row has been forgotten. Such a row keeps its place, and all its cells are empty."""
        with self.store.reading() as connection:
            self._entry(connection)
            if self._erased is None:
                self._erased = kept.erased_rows(connection, self.id) if self.is_blank.any() else []
            return np.isin(np.arange(len(self)), self._erased)

    def containing(self, words: str) -> Ints:
        """Return the rows whose text has these words, in any letter case."""
        wanted = folded(words)
        return np.flatnonzero([wanted in folded(text) for text in self.texts()])

    # Its answers

    @property
    def is_stale(self) -> bool:
        """Whether `latest_answers` lag behind the classes."""
        with self.store.reading():
            answers = self._known_answers()
            return answers is None or answers.basis != basis_of(self.store.snapshot())

    def latest_answers(self) -> Answers:
        """Return the cached answers, which may lag behind the classes. They are computed if none can stand in."""
        with self.store.reading():
            known, state = self._known_answers(), self.store.snapshot()
        return known if known and known.can_stand_in(state) else self.current_answers()

    def refresh(self, progress: Progress | None = None) -> Answers:
        """Bring the answers up to date, and store the fit that quick decisions have left out. That is no change."""
        self.store.catch_up()
        return self.current_answers(progress)

    def current_answers(self, progress: Progress | None = None) -> Answers:
        """Return the answers that the present classes give, computing and caching them if needed."""
        with self._refreshing:
            state, answers = self.store.snapshot(), self._known_answers()
            if answers is None or answers.basis != basis_of(state):
                edition, vectors = self._edition, self.vectors(model_of(state).encoder, None, progress)
                self._answers = answers = Answers.of(state, self.texts(), vectors, progress)
                contents = answers.to_bytes()
                self._cache(edition, lambda to: kept.write_array(to, self.id, "answers", contents))
            return answers

    def answers(self, *, threshold: float | None = None, fresh: bool = True) -> pd.DataFrame:
        """Return each row's result columns and `checked`. A person's decision wins. Unless `fresh`, they may lag."""
        answers = self.current_answers() if fresh else self.latest_answers()
        threshold = self.store.snapshot().settings.threshold if threshold is None else threshold
        table, is_erased = answers.table(threshold, self._decided(answers, threshold)), self.is_erased
        return table.assign(outcome=table["outcome"].mask(is_erased), rejected=table["rejected"] & ~is_erased)

    def _decided(self, answers: Answers, threshold: float) -> dict[int, dict[str, float]]:
        """Return each checked row's classes with probabilities. For a class added after the decision, OWL's is used."""
        found = {row: dict.fromkeys(each.labels, 1.0) for row, each in self.decisions.items()}
        for row, later in self.later_classes().items():
            found[row] |= {name: chance for name, chance in answers.given(row, threshold).items() if name in later}
        return found

    @property
    def clauses(self) -> FileClauses:
        with self.store.reading() as connection:
            self._entry(connection)
            return self._clauses

    # What people decide

    @property
    def decisions(self) -> dict[int, Decision]:
        """The decision on each checked row. One that confirms a single class of a multi-label row is left out."""
        return {row: each for row, each in self._said().items() if not each.partial}

    def later_classes(self) -> dict[int, set[str]]:
        """In a multi-label workspace, return the classes that each decided row was never checked for."""
        state, decided = self.store.snapshot(), self.decisions
        if not state.checks or not (rows := list(decided)):
            return {}
        hashes, names = self.digests[rows], np.array(list(state.memory.position), object)
        is_open = ~state.checks.table(hashes, state.memory.classes) & Judge.of(state).is_checked(hashes)[:, None]
        with_any = np.flatnonzero(is_open.any(axis=1)).tolist()
        return {rows[at]: set(names[is_open[at]]).difference(decided[rows[at]].labels) for at in with_any}

    @property
    def classes(self) -> list[str]:
        return list(self.store.snapshot().memory.position)

    @property
    def multi_label(self) -> bool:
        return self.store.snapshot().settings.multi_label

    def unchecked(self, label: str | None) -> "pd.Series[float]":
        """Return the probability of each unchecked row of a class, or of each unknown row, by the latest answers."""
        is_newer = label is not None and label not in self.latest_answers().classes  # They would give it no row.
        answers = self.answers(fresh=is_newer)
        is_unknown = answers["outcome"] == "unknown"
        belongs = is_unknown if label is None else (answers["best_class"] == label) & ~is_unknown
        chances, state = answers["probability"], self.store.snapshot()
        if state.checks and label is not None and label in state.memory:
            chances = pd.Series(self.latest_answers().chances_of(label))
            belongs |= chances > state.settings.threshold
            belongs &= ~state.checks.table(self.digests, [state.memory[label]])[:, 0]
        return chances[belongs & ~answers["checked"] & ~self.is_blank]

    def confirm(self, rows: Iterable[int], label: str | None, *, by: str = "") -> dict[int, Decision]:
        """Say that rows have a class, or none, and return the decisions made. A row that is decided stays so.

        Where a text may have several, that says nothing of its other classes. So the decision is partial, and the
        text becomes an example of this class alone.
        """
        rows = list(rows)
        asked = self._validated(rows, [label] * len(rows), by, partial=label is not None and self.multi_label)
        return self._save(asked, quick=True, overwrite=False)

    def label(
        self,
        rows: Iterable[int],
        labels: Iterable[Labels | None],
        *,
        by: str = "",
        unchecked: Mapping[int, Collection[str]] | None = None,
    ) -> int:
        """Decide rows, and learn from them, in one change. Return how many were not decided so already.

        A text becomes an example of its class, and leaves any other. With None it becomes a counter-example.
        In a multi-label workspace, `unchecked` lists by row the classes that a decision says nothing about.
        """
        return len(self._save(self._new(rows, labels, by), unchecked, quick=False))

    def note(
        self,
        rows: Iterable[int],
        labels: Iterable[Labels | None],
        *,
        by: str = "",
        sampled: bool = False,
        sentiments: Iterable[Polarities] | None = None,
    ) -> dict[int, Decision]:
        """Decide rows as `label` does, and return the decisions. This is quicker, because `refresh` does the fit.

        `sentiments` labels each row's polarities in the same change, so that `take_back` withdraws them too.
        """
        rows = list(rows)
        said = [] if sentiments is None else sentiment_labels(self.texts(rows), sentiments)
        return self._save(self._validated(rows, labels, by, sampled=sampled), quick=True, polarities=said)

    def label_sentiments(
        self, rows: Iterable[int], polarities: Iterable[Polarities], *, by: str = "", picked: bool = False
    ) -> int:
        """Record what each row thinks of some classes, in one change, and return how many labels are new.

        A label holds for every row with the same text. `picked` says that only wrong answers are being corrected, so
        that the labels aren't taken for a fair sample of the model's errors.
        """
        [person] = as_strings([by], "names")
        return edits.label_sentiments(
            self.store, sentiment_labels(self.texts(rows), polarities, picked), person, self.id
        )

    def take_back(self, made: Mapping[int, Decision]) -> list[int]:
        """Withdraw the decisions that `note` or `confirm` returned, with what was learned from them.

        Later changes stay. Return the rows that were taken back, which leaves out any that were decided again since.
        """
        return decisions.take_back(self.store, model_of(self.store.snapshot()).encoder, self.id, made)

    def _new(self, rows: Iterable[int], labels: Iterable[Labels | None], by: str) -> dict[int, Decision]:
        asked = self._validated(rows, labels, by)
        standing = self._standing_already(asked)
        return {row: each for row, each in asked.items() if row not in standing}

    def _standing_already(self, new: Mapping[int, Decision]) -> set[int]:
        """Return the rows on which these decisions would change nothing, either in the row or for its text."""
        before, later = self.decisions, self.later_classes()
        same = [row for row in new.keys() & before.keys() if set(before[row].labels) == set(new[row].labels)]
        hashes = self.digests
        stored = stored_labels(self.store.snapshot(), hashes[same])
        taught = {
            digest
            for row, digest in zip(same, hashes[same].tolist(), strict=True)
            if digest not in stored or stored[digest].checked == set(new[row].labels or [None])
        }
        return {row for row in same if hashes[row] in taught and not later.get(row)}

    def _save(
        self,
        made: Mapping[int, Decision],
        unchecked: Mapping[int, Collection[str]] | None = None,
        *,
        quick: bool,
        overwrite: bool = True,
        polarities: Sequence[SentimentLabel] = (),
    ) -> dict[int, Decision]:
        encoder, positions = model_of(self.store.snapshot()).encoder, list(made)
        left_open = [(unchecked or {}).get(row, ()) for row in positions]
        rows = list(map(DecidedRow, positions, self.texts(positions), made.values(), left_open))
        vectors = self.vectors(encoder, positions)
        return decisions.save(
            self.store, encoder, self.id, rows, vectors, quick=quick, overwrite=overwrite, polarities=polarities
        )

    def _validated(
        self, rows: Iterable[int], labels: Iterable[Labels | None], by: str, **kind: bool
    ) -> dict[int, Decision]:
        positions = [kept.validated_row(row, len(self)) for row in rows]
        named = as_label_lists(labels if isinstance(labels, str) else ([] if x is None else x for x in labels), True)
        if len(positions) != len(named):
            raise OwlError(f"Got {counted(len(positions), 'row')} but {counted(len(named), 'label')}. Give one a row.")
        for name in {name for names in named for name in names}:
            check_name(name)
        if any(len(names) > 1 for names in named) and not self.multi_label:
            raise OwlError("A text has one class in this workspace. Give each row one, or None.")
        now, [person] = this_moment(), as_strings([by], "names")
        return {row: Decision(tuple(names), now, person, **kind) for row, names in zip(positions, named, strict=True)}

    def _entry(self, connection: sqlite3.Connection) -> kept.Entry:
        """Check that the file still exists, and notice if a text has been forgotten since it was last read."""
        if (entry := kept.entry(connection, self.id)).edition != self._edition:
            self._begin(entry)
        return entry

    def _cache(self, edition: int, write: Callable[[sqlite3.Connection], object]) -> None:
        """Store what was computed from one edition of the file, unless a text has been forgotten meanwhile."""
        self.store.if_possible(lambda to: kept.entry(to, self.id).edition == edition and write(to))

    def _said(self) -> dict[int, Decision]:
        """Return every decision, the partial ones included."""
        with self.store.reading() as connection:
            if (revision := self.store.snapshot().revision) != self._decisions[0]:
                self._decisions = revision, decisions.read(connection, self.id)
            return self._decisions[1]

    def _known_answers(self) -> Answers | None:
        """Return the answers cached in memory, or those in the file if another process has stored newer ones."""
        with self.store.reading() as connection:
            self._entry(connection)
            if (version := kept.array_version(connection, self.id, "answers")) != self._stored_version:
                stored = Answers.from_bytes(kept.read_array(connection, self.id, "answers"), len(self))
                if stored and (self._answers is None or stored.basis[0] >= self._answers.basis[0]):
                    self._answers = stored
                self._stored_version = version
            return self._answers
