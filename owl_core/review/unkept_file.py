"""A file that is classified in memory and never saved, such as an upload."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from owl_core.decision.judge import Ranking
from owl_core.encoders import Encoder
from owl_core.model import model_of
from owl_core.results import Decision
from owl_core.review.answers import Answers, basis_of
from owl_core.review.sentiments import FileClauses, HasSentiments
from owl_core.review.stored_file import StoredFile
from owl_core.tables.reading import Document
from owl_core.tables.writing import with_assistant_labels, with_results
from owl_core.utils.text import digests, folded
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints, Labels, Progress
from owl_core.workspace import Store, adding, edits
from owl_core.workspace.decisions import present_names
from owl_core.workspace.labels import CLASSLESS, Rows, TextLabels, stored_labels
from owl_core.workspace.sentiments import Polarities, sentiment_labels


class DistinctTexts:
    """A column's texts without their repeats, so that each is encoded only once.

    `positions` gives each row's place in `texts`.
    """

    def __init__(self, column: "pd.Series[str]") -> None:
        self.positions, distinct = pd.factorize(column)
        self.texts: list[str] = distinct.tolist()
        self._vectors: dict[str, Floats] = {}

    def vectors(self, encoder: Encoder, progress: Progress | None = None) -> Floats:
        """Return one vector for each of `texts`. Those of the last encoder are remembered."""
        if encoder.name not in self._vectors:
            self._vectors = {encoder.name: encoder.encode(self.texts, progress)}
        return self._vectors[encoder.name]


class UnkeptFile(HasSentiments):
    """A file in memory with the reading methods of a `KeptFile`, so that the same code can show and count both.

    `typed_table` reads the file again with its own numbers and dates, which `results` keeps.
    """

    def __init__(
        self, store: Store, document: Document, text_columns: list[str], typed_table: Callable[[], pd.DataFrame]
    ) -> None:
        self.store, self.name, self.text_columns = store, document.file_name.stem, text_columns
        self.distinct = DistinctTexts(document.texts(text_columns))
        self.decisions: dict[int, Decision] = {}
        self._table, self._typed_table = document.table.reset_index(drop=True), typed_table
        self._answers: Answers | None = None
        self._corrected: dict[int, tuple[list[str], str]] = {}
        self._clauses = FileClauses(store, len(self), self.texts)

    def __len__(self) -> int:
        return len(self._table)

    def table(self, rows: Iterable[int] | None = None) -> pd.DataFrame:
        return self._table if rows is None else self._table.iloc[list(rows)]

    def texts(self, rows: Iterable[int]) -> list[str]:
        return [self.distinct.texts[at] for at in self.distinct.positions[list(rows)]]

    def vectors(self, encoder: Encoder, rows: Sequence[int]) -> Floats:
        return self.distinct.vectors(encoder)[self.distinct.positions[list(rows)]]

    @lazy
    def digests(self) -> Ints:
        return digests(self.distinct.texts)[self.distinct.positions]

    def containing(self, words: str) -> Ints:
        """Return the rows whose text has these words, in any letter case."""
        wanted, distinct = folded(words), self.distinct
        return np.flatnonzero(np.array([wanted in folded(text) for text in distinct.texts])[distinct.positions])

    def label(self, rows: Sequence[int], labels: Sequence[Labels | None], *, by: str = "") -> None:
        """Store the rows' texts with these classes, and remember who chose them in case the file is kept."""
        state = self.store.snapshot()
        lists = [[] if each is None else each for each in labels]
        given = Rows.validated(self.texts(rows), lists, True, move=True, source="person")
        adding.add(self.store, model_of(state).encoder, given)
        self._corrected |= {row: (list(names), by) for row, names in zip(rows, given.labels, strict=True)}

    @property
    def clauses(self) -> FileClauses:
        return self._clauses

    def label_sentiments(
        self, rows: Iterable[int], polarities: Iterable[Polarities], *, by: str = "", picked: bool = False
    ) -> int:
        return edits.label_sentiments(self.store, sentiment_labels(self.texts(rows), polarities, picked), by)

    def hand_over(self, kept: StoredFile) -> None:
        """Check the corrected rows in the kept copy of this file. A correction that was undone since is left out."""
        self.clauses.hand_over(kept.clauses)
        stored = stored_labels(self.store.snapshot(), digests(self.texts(self._corrected)))
        names = present_names(self.store)
        by_person: dict[str, dict[int, list[str]]] = defaultdict(dict)
        for row, (labels, person) in self._corrected.items():
            present = [names.get(name, name) for name in labels]
            if stored.get(int(kept.digests[row]), TextLabels()).checked == (frozenset(present) or CLASSLESS):
                by_person[person][row] = present
        for person, rows in by_person.items():
            kept.label(rows, rows.values(), by=person)

    def latest_answers(self) -> Answers:
        """Return the answers as they were last worked out, unless they name a class that is gone."""
        known = self._answers
        return known if known and known.can_stand_in(self.store.snapshot()) else self.current_answers()

    def current_answers(self, progress: Progress | None = None) -> Answers:
        """Return the answers of the present classes. Each distinct text is classified once."""
        state, distinct = self.store.snapshot(), self.distinct
        if self._answers is None or self._answers.basis != basis_of(state):
            found = Answers.of(state, distinct.texts, distinct.vectors(model_of(state).encoder), progress)
            self._answers = replace(found, ranking=Ranking._make(each[distinct.positions] for each in found.ranking))
        return self._answers

    def answers(self, *, threshold: float | None = None, fresh: bool = True) -> pd.DataFrame:
        """Return each row's result columns and `checked`, which is always false."""
        answers = self.current_answers() if fresh else self.latest_answers()
        return answers.table(self.store.snapshot().settings.threshold if threshold is None else threshold, {})

    def results(self, *, threshold: float | None = None, progress: Progress | None = None) -> pd.DataFrame:
        """Return the file's columns, followed by the result columns of the latest answers."""
        answers = self.answers(threshold=threshold, fresh=False).drop(columns="checked")
        answers = with_assistant_labels(answers, self.store.snapshot(), lambda: self.texts(range(len(self))))
        results = with_results(self._typed_table(), answers, self.latest_answers().multi_label)
        return self._with_sentiments(results, progress)
