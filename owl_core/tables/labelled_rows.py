"""The rows of a file that count as labelled, once its annotators' answers and votes are applied."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from owl_core.tables.annotations import verdicts
from owl_core.tables.columns import joined
from owl_core.tables.examples import left_out
from owl_core.tables.reading import Document


@dataclass(frozen=True, slots=True, eq=False)
class LabelledRows:
    document: Document
    """The file without the rows that its annotators rejected, skipped or disagreed on."""
    left_out: pd.DataFrame
    """The rows that were left out, in the form of `FileExamples.rows`."""
    undecided: dict[int, list[str]]
    """The classes that the annotators left undecided, by line number."""
    notes: list[str]

    def report(self) -> list[str]:
        """Return notes for the user on the annotators' votes, and on the rows that were left out."""
        origin, by_reason = self.document.file.origin, self.left_out.groupby("aside")
        return [*self.notes, *(left_out(list(rows.index), origin, str(reason)) for reason, rows in by_reason)]


def labelled_rows(document: Document, text_columns: Sequence[str], label_columns: Sequence[str]) -> LabelledRows:
    """Apply the annotators' answers to a file's labels, and set aside the rows that don't count as labelled.

    A file that no annotation tool wrote keeps all its rows, unchanged.
    """
    table, texts = document.table, joined(document.table, text_columns)
    reasons: dict[int, str] = {}
    undecided, notes = defaultdict[int, list[str]](list), list[str]()
    for column in label_columns:
        if found := verdicts(document.table, texts, column, document.file.origin):
            cells = {line: _cell(verdict.classes) for line, verdict in found.by_line.items()}
            table = table.assign(**{column: pd.Series(cells, dtype=str)})
            notes += found.notes
            for line, verdict in found.by_line.items():
                if verdict.aside:
                    reasons[line] = verdict.aside
                elif verdict.undecided:
                    undecided[line] += verdict.undecided
    aside = pd.DataFrame({"text": texts.loc[list(reasons)], "label": "", "aside": list(reasons.values())}, dtype=str)
    kept = replace(document, table=table.drop(index=list(reasons)))
    return LabelledRows(kept, aside, dict(undecided), list(dict.fromkeys(notes)))


def _cell(classes: Sequence[str]) -> str:
    """Write classes as a JSON list, so that a comma in a name can't split it. A single word stays as it is."""
    is_plain = len(classes) <= 1 and all(map(str.isalnum, classes))
    return "".join(classes) if is_plain else json.dumps(classes, ensure_ascii=False)
