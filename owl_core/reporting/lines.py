"""A report's lines: each class's share, with its count in the coded file."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from owl_core.reporting.report import Line
from owl_core.reporting.shares import Census
from owl_core.tables.labels import names_in
from owl_core.tables.writing import with_unsure_filled
from owl_core.utils.levels import families, family_of


def lines_of(census: Census) -> list[Line]:
    """Return the shares as a report lists them, without counts and typical texts."""
    parents, own = parents_of(census), census.shares()
    rolled_up = census.shares(groups=parents) if parents else own
    lines = []
    for label in sorted(rolled_up, key=lambda label: (label is None, -rolled_up[label].estimate)):
        classes = [] if label is None else parents.get(label, [])
        lines.append(Line(label, rolled_up[label], census.rows_of(classes or label), is_parent=bool(classes)))
        for child in sorted(classes, key=lambda child: -own[child].estimate):
            lines.append(Line(child, own[child], census.rows_of(child), parent=label))
    return lines


def parents_of(census: Census) -> dict[str, list[str]]:
    found = families(label for label in census.labels if label is not None)
    return {name: classes for name, classes in found.items() if classes != [name]}


def with_counts(lines: Sequence[Line], answers: pd.DataFrame, multi_label: bool) -> list[Line]:
    """Give each line the number of rows that have it in the result columns, as a pivot table would count them."""
    plain, filled = (_counts(lines, each, multi_label) for each in (answers, with_unsure_filled(answers, multi_label)))
    return [replace(line, count=a, filled_count=b) for line, a, b in zip(lines, plain, filled, strict=True)]


def _counts(lines: Sequence[Line], answers: pd.DataFrame, multi_label: bool) -> list[int]:
    cells = answers["prediction"].value_counts()
    named = [(names_in(str(cell)) if multi_label else [str(cell)], int(rows)) for cell, rows in cells.items()]

    def count(line: Line) -> int:
        if line.label is None:
            return int((answers["outcome"] == "unknown").sum())
        return sum(rows for names, rows in named if line.label in (map(family_of, names) if line.is_parent else names))

    return [count(line) for line in lines]
