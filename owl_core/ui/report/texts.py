"""The list of texts that opens when a bar, a point or a new subject is clicked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import why
from owl_core.ui.components.controls import page_of, table_height
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.arrays import group_positions
from owl_core.utils.types import Ints


def show(workspace: Workspace, files: Sequence[KeptFile], rows: Ints, key: str) -> None:
    """List a report's rows, in a table for each file, so that a correction reaches its row."""
    rows, starts = rows[page_of(len(rows), key)], np.cumsum([0, *map(len, files)])
    for number, at in group_positions(np.searchsorted(starts, rows, side="right") - 1).items():
        file, positions = files[number], (rows[at] - starts[number]).tolist()
        table = pd.DataFrame({"Text": file.texts(positions)}, positions)
        shown = table.assign(File=file.name) if len(files) > 1 else table
        why.table(workspace, shown, f"{key}-{file.id}", height=table_height(len(table), 6), file=file)
