"""An upload and a kept file in one shape, so that the same code shows both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from owl_core.review.kept_file import KeptFile
from owl_core.tables import with_predictions
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.uploads import Opened
from owl_core.utils.types import Ints


@dataclass(frozen=True, slots=True)
class Source:
    """Only the answers are at hand. A long file's texts and cells are fetched for the rows in view."""

    origin: Batch | KeptFile
    name: str
    threshold: float | None
    answers: pd.DataFrame
    """As `KeptFile.answers` gives them. They may lag."""
    texts: Callable[[list[int]], list[str]]
    other_cells: Callable[[list[int]], pd.DataFrame]
    containing: Callable[[str], Ints]
    results: Callable[[], pd.DataFrame]
    """Every row with its present answer, for a download."""
    table: pd.DataFrame | None = None
    """Every cell, if they are in memory."""

    @classmethod
    def of_upload(cls, file: Opened, text_columns: list[str], batch: Batch, threshold: float) -> Self:
        return cls(
            batch,
            Path(file.name).stem,
            threshold,
            batch.answers(threshold),
            texts=lambda rows: [batch.texts[at] for at in batch.positions[rows]],
            other_cells=lambda rows: file.table.iloc[rows].drop(columns=text_columns),
            containing=batch.containing,
            results=lambda: with_predictions(
                file.cells(), batch.predictions(threshold), parents=batch.has_levels, multi_label=batch.multi_label
            ),
            table=file.table,
        )

    @classmethod
    def of_kept(cls, file: KeptFile, threshold: float | None) -> Self:
        return cls(
            file,
            file.name,
            threshold,
            file.answers(threshold=threshold, fresh=False),
            texts=file.texts,
            other_cells=lambda rows: file.table(rows).drop(columns=file.text_columns),
            containing=file.containing,
            results=lambda: file.results(threshold=threshold),
        )

    @property
    def kept(self) -> KeptFile | None:
        return self.origin if isinstance(self.origin, KeptFile) else None
