"""Kept files as users meet them: downloaded, corrected in a spreadsheet, or reviewed row by row."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from owl_core.encoders import Encoder
from owl_core.encoders.language import encoder_for_language
from owl_core.errors import Option, OwlError
from owl_core.evaluation.threshold import RecentRows
from owl_core.model import model_of, use_encoder
from owl_core.review import downloads
from owl_core.review.corrections import Correction, Settlement, corrections
from owl_core.review.reviewing import Review
from owl_core.review.stored_file import StoredFile
from owl_core.tables.cells import as_text
from owl_core.tables.choosing import choose_texts
from owl_core.tables.columns import FIRST_BEST_CLASS, ROW, UNCHECKED, distinct, joined, listed
from owl_core.tables.labels import as_cell
from owl_core.tables.writing import with_assistant_labels, with_results, with_unsure_filled
from owl_core.utils.text import as_strings, as_texts, digests, is_blank
from owl_core.utils.threads import lazy
from owl_core.utils.types import Progress
from owl_core.workspace import Store, adding, edits, kept

_FEWEST_RECENT, _MOST_RECENT = 100, 2000  # A share of so many rows has a standard error of five points, and of one.


class KeptFile(StoredFile):
    """A table that is kept in a workspace, to review and report on. Rows are named by their positions, from 0."""

    @lazy
    def review(self) -> Review:
        """The suggestions and the accuracy estimate that this process's reviewers of the file share."""
        return Review(self)

    def results(
        self,
        *,
        threshold: float | None = None,
        fill_unsure: bool = False,
        masked: bool = False,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Return the file's columns, its present `answers`, who checked them and when, and what `correct` needs.

        With `fill_unsure`, unsure rows have their likeliest class, and the outcome “unsure (filled in)”. With `masked`,
        personal details are masked in the file's cells and column names, and under `checked_by`. If sentiment is on,
        its columns follow, and `progress` is told how many texts have been read for them.
        """
        answers = self.answers(threshold=threshold)
        added = answers.assign(
            checked_by=pd.Series({row: each.person for row, each in self._said().items()}, dtype="str"),
            checked_at=pd.Series({row: each.time.isoformat() for row, each in self.decisions.items()}, dtype="str"),
        )
        if self.multi_label:
            later = {row: as_cell(sorted(names)) for row, names in self.later_classes().items() if names}
            added[UNCHECKED] = pd.Series(later, dtype="str")
        added = with_assistant_labels(added, self.store.snapshot(), self.texts)
        added[ROW], added[FIRST_BEST_CLASS] = answers.index + 1, added["best_class"]
        table, masked_texts = self.table(), None
        if masked:
            table = downloads.masked(table)
            masked_texts = joined(table.set_axis(self.columns, axis="columns"), self.text_columns)
            added["checked_by"] = added["checked_by"].mask(added["checked_by"].str.len() > 0, "[name]")
        results = with_results(table, added, self.multi_label)
        results = with_unsure_filled(results, self.multi_label) if fill_unsure else results
        return self._with_sentiments(results, progress, masked_texts)

    def correct(
        self, table: pd.DataFrame, *, by: str = "", label_column: str | None = None, conflicts: Settlement = "ask"
    ) -> int:
        """Read back `results` that were edited in a spreadsheet, and `label` the rows that were changed or ticked.

        If somebody has decided one of those rows otherwise since the download, a `ConflictError` says who and when.
        With `conflicts="keep"` their decisions stay, and with "overwrite" the spreadsheet wins.
        """
        return self.save_corrections(corrections(table, self, label_column).settled(conflicts), by=by)

    def save_corrections(self, found: Mapping[int, Correction], *, by: str = "") -> int:
        """Save what `Corrections.settled` returned, as one change, and return the number of rows that it decides."""
        with_classes = {row: each for row, each in found.items() if each.labels is not None}
        made = self._new(with_classes, [each.labels for each in with_classes.values()], by)
        said = [label for each in found.values() for label in each.sentiments]
        if made:
            self._save(made, {row: each.unchecked for row, each in found.items()}, quick=False, polarities=said)
        elif not edits.label_sentiments(self.store, said, by, self.id):
            return 0
        return sum(row in made or bool(each.sentiments) for row, each in found.items())


class NoSuchFileError(OwlError, KeyError):
    __str__ = Exception.__str__  # A `KeyError` would quote the message.


class KeptFiles(Mapping[str, KeptFile]):
    """A workspace's kept files by name, oldest first. Each stays one object, with its caches, until `forget`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._files: dict[tuple[int, int], KeptFile] = {}

    def __getitem__(self, name: str) -> KeptFile:
        if name not in (files := self._by_name()):
            alike = difflib.get_close_matches(name, files, n=1)
            others = f"It keeps {listed(files)}." if files else "Keep one first."
            remedy = f"Did you mean “{alike[0]}”?" if alike else others
            raise NoSuchFileError(f"The workspace keeps no file called “{name}”. {remedy}")
        return files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name())

    def __len__(self) -> int:
        return len(self._by_name())

    def recent_rows(self, encoder: Encoder) -> RecentRows | None:
        """Sample the newest file that is long enough to show what the texts to come are like."""
        for file in reversed(self._by_name().values()):
            if len(rows := np.flatnonzero(~file.is_blank)) >= _FEWEST_RECENT:
                sample = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_RECENT]).tolist()
                return RecentRows(file.name, file.texts(sample), file.vectors(encoder, sample))
        return None

    def validated(
        self, table: pd.DataFrame, name: str, text_column: str | Sequence[str]
    ) -> tuple[pd.DataFrame, list[str], list[str]]:
        """Return a table as it would be kept, its text columns and its texts, or refuse it before any long work."""
        if not isinstance(table, pd.DataFrame):
            raise OwlError("A file to keep must be a DataFrame. `tables.read_table` gives one.")
        if table.empty:
            raise OwlError("The file has no rows, so there is nothing to keep. Choose another.")
        with self.store.reading() as connection:
            kept.check_name(connection, *as_strings([name], "names"))
        table = as_text(table.set_axis(distinct(map(str, table.columns)), axis="columns"))
        columns = choose_texts(table, text_column).columns
        if all(map(is_blank, texts := as_texts(joined(table, columns)))):
            raise OwlError(
                f"No row has a text in {listed(columns)}. Name another column with ", Option.TEXT_COLUMN, "."
            )
        return table, columns, texts

    def keep(
        self,
        table: pd.DataFrame,
        name: str,
        text_column: str | Sequence[str] = (),
        vectors: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> KeptFile:
        """Store a table with its vectors. An empty workspace first takes the encoder that the language needs."""
        table, columns, texts = self.validated(table, name, text_column)
        if vectors is None:
            wanted = adding.encoder_for(self.store, texts, ["any"] * len(texts))
            if wanted != self.store.snapshot().settings.encoder:
                use_encoder(self.store, encoder_for_language(wanted).name, None)
        encoder = model_of(self.store.snapshot()).encoder
        encoded = encoder.vectors_of(texts, vectors, progress)
        rows = zip(texts, table.itertuples(index=False, name=None), encoded, strict=True)
        [name], hashes = as_strings([name], "names"), digests(texts).tobytes()
        with self.store.writing() as connection:
            id = kept.insert(connection, name, list(table.columns), columns, encoder.name, rows)
            kept.write_array(connection, id, "digests", hashes)
        return self[name]

    def _by_name(self) -> dict[str, KeptFile]:
        with self.store.reading() as connection:
            entries = {(each.id, each.edition): each for each in kept.entries(connection)}
            self._files = {key: self._files.get(key) or KeptFile(self.store, each) for key, each in entries.items()}
            return {file.name: file for file in self._files.values()}
