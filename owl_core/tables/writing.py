"""Writing tables: the columns that OWL adds as results, and the files that hold them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import LEAST_LISTED, OUTCOMES, Prediction, Sentiment
from owl_core.tables.columns import (
    ANSWERS,
    ASSISTANT_LABEL,
    CHECKED_SUFFIX,
    CLASS_COLUMN,
    FILLED,
    FIRST_PREDICTION,
    FIRST_SENTIMENT,
    SENTIMENT,
    SENTIMENT_CHECKED,
    SENTIMENT_COLUMN,
    SENTIMENT_PHRASE,
    distinct,
)
from owl_core.tables.formats import FormatName, named, suffix_format
from owl_core.tables.labels import NO_CLASS, as_cell, names_in
from owl_core.utils.files import write_pieces
from owl_core.utils.levels import parent_of
from owl_core.utils.text import digests
from owl_core.utils.types import Floats, Ints
from owl_core.workspace import Snapshot
from owl_core.workspace.labels import assistant_labels


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: str | Path,
    format: FormatName | None = None,
    verbatim: bool = False,
) -> None:
    """Write a table, or its chunks, to a file. If writing fails, no partial file is left.

    The format is `format` if given, or else the one that the path's suffix names, or else CSV.

    CSV gets a byte order mark, which keeps its accents in Excel, and an apostrophe before a text that would run as a
    formula. With `verbatim` it gets neither. `read_table` gives back the same cells from both.
    """
    write_pieces(Path(path), to_pieces(table, format or suffix_format(path) or "csv", verbatim))


def to_bytes(table: pd.DataFrame, format: FormatName, verbatim: bool = False) -> bytes:
    """Return what `write_table` would write."""
    return b"".join(to_pieces(table, format, verbatim))


def to_pieces(table: pd.DataFrame | Iterable[pd.DataFrame], format: FormatName, verbatim: bool) -> Iterator[bytes]:
    """Yield a file's bytes as its chunks arrive. There must be at least one, and all must have the same columns."""
    if (write := named(format).write) is None:
        raise OwlError(f"A table can't be written as “{format}”. Choose “csv” or “xlsx”.")
    return write([table] if isinstance(table, pd.DataFrame) else table, not verbatim)


def result_table(
    classes: Sequence[str],
    candidates: Ints,
    chances: Floats,
    unknown: Floats,
    parent_chances: Floats | None,
    threshold: float | Floats,
    multi_label: bool,
) -> pd.DataFrame:
    """Build the result columns of many rows at once. The columns that hold names are categorical.

    `candidates` and `chances` are `rows × k`, likeliest first: positions in `classes`, or −1 for none, and their
    probabilities. `unknown` is each row's probability of having no class. `parent_chances` is that of its likeliest
    class together with its siblings, and adds the column `parent_class`. `threshold` is one number, or one a row.
    """
    names, best = pd.Index(list(classes), dtype="str"), candidates[:, 0]
    is_given = chances.astype(np.float64) > np.reshape(threshold, (-1, 1))
    is_given[:, 1:] &= chances[:, 1:] > LEAST_LISTED
    given = np.where(is_given, candidates, -1)[:, : is_given.sum(axis=1).max(initial=1)]
    rejected, is_unknown = ~is_given[:, 0], (unknown >= 0.5) | (best < 0)
    columns = {
        "prediction": _joined_names(classes, given) if multi_label else pd.Categorical.from_codes(given[:, 0], names),
        "best_class": pd.Categorical.from_codes(best, names),
        "probability": chances[:, 0].astype(np.float64),
        "rejected": rejected,
        "outcome": pd.Categorical.from_codes(rejected * (1 + is_unknown), pd.Index(OUTCOMES)),
    }
    if parent_chances is not None:
        has_parent = ~rejected | (~is_unknown & (parent_chances.astype(np.float64) > threshold))
        parents = pd.Categorical(pd.array([parent_of(name) for name in classes], dtype="str"))
        columns["parent_class"] = parents.take(np.where(has_parent, best, -1), allow_fill=True)
    return pd.DataFrame(columns)


def with_results(table: pd.DataFrame, results: pd.DataFrame, multi_label: bool) -> pd.DataFrame:
    """Append a `result_table` to the input columns, in the form in which results are written to a file.

    Multi-label results gain `first_prediction`, a copy by which OWL can later see which rows were edited.
    """
    added = results.round({"probability": 4}).astype(dict.fromkeys(results.select_dtypes("category"), "str"))
    if multi_label:
        added.insert(len(ANSWERS) + ("parent_class" in added), FIRST_PREDICTION, added["prediction"])
    inputs = table.set_axis(distinct(table.columns, reserved=added.columns), axis="columns")
    return inputs.assign(**{name: added[name].array for name in added.columns})


def with_predictions(
    table: pd.DataFrame, predictions: Sequence[Prediction], *, parents: bool = False, multi_label: bool = False
) -> pd.DataFrame:
    """Return the input columns, then `prediction`, `best_class`, `probability`, `rejected` and `outcome`.

    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    `parents` adds `parent_class`, for classes in two levels. With `multi_label`, `prediction` has all of a text's
    classes, and `first_prediction` a copy.
    """
    if len(predictions) != len(table):
        raise OwlError(f"Got {len(table):,} rows but {len(predictions):,} predictions. Give one prediction a row.")
    most_others = max((len(each.others) for each in predictions), default=0)
    shape, multi_label = (len(predictions), 1 + most_others), multi_label or most_others > 0
    positions: dict[str, int] = {}
    candidates, chances = np.full(shape, -1), np.zeros(shape)
    for row, each in enumerate(predictions):
        for rank, (label, chance) in enumerate([(each.best_label, each.probability), *each.others]):
            candidates[row, rank] = -1 if label is None else positions.setdefault(label, len(positions))
            chances[row, rank] = chance
    unknown = np.array([each.unknown_probability for each in predictions])
    parent_chances = np.array([each.parent_probability for each in predictions]) if parents else None
    thresholds = np.array([each.threshold for each in predictions])
    results = result_table(list(positions), candidates, chances, unknown, parent_chances, thresholds, multi_label)
    return with_results(table, results, multi_label)


def with_assistant_labels(table: pd.DataFrame, state: Snapshot, texts: Callable[[], Iterable[str]]) -> pd.DataFrame:
    """Add the column `assistant_label` if the assistant has labelled any text. `texts` returns each row's text."""
    if not (given := assistant_labels(state)):
        return table
    join = as_cell if state.settings.multi_label else "".join
    cells = {digest: join(names) or NO_CLASS for digest, names in given.items()}
    column = pd.Series(digests(texts()), table.index).map(cells).astype("str")
    others = table.set_axis(distinct(table.columns, reserved=[ASSISTANT_LABEL]), axis="columns")
    return others.assign(**{ASSISTANT_LABEL: column})


def with_unsure_filled(results: pd.DataFrame, multi_label: bool = False) -> pd.DataFrame:
    """Give each unsure row its likeliest class under `prediction`, and the `outcome` “unsure (filled in)”.

    Unknown rows stay without a class. When the table is read back, the filled cells are not taken for a person's edits.
    """
    is_unsure, best = results["outcome"] == "unsure", results["best_class"].astype("str")
    cells = {"prediction": best, "outcome": pd.Series(FILLED, results.index)}
    if multi_label:
        cells["prediction"] = cells[FIRST_PREDICTION] = best.map(lambda name: as_cell([name]), na_action="ignore")
    if "parent_class" in results.loc[:, "outcome":]:  # A column of that name before the results is the input's own.
        cells["parent_class"] = best.map(parent_of, na_action="ignore")
    filled = {name: results[name].astype("str").mask(is_unsure, cells[name]) for name in cells if name in results}
    return results.assign(**filled, rejected=results["rejected"] & ~is_unsure)


def with_class_columns(results: pd.DataFrame, classes: Iterable[str]) -> pd.DataFrame:
    """Replace `prediction` with a column of 0 and 1 for each class, called `prediction: NAME`.

    An input column that is named so becomes `input prediction: NAME`.
    """
    classes = list(classes)
    cells = results["prediction"].fillna("")
    names = {cell: names_in(cell, classes) for cell in cells.unique()}
    marks = {
        CLASS_COLUMN + label: cells.isin([cell for cell in names if label in names[cell]]).astype("int64")
        for label in classes
    }
    others = results.drop(columns="prediction")
    renamed = (f"input {name}" if str(name).startswith(CLASS_COLUMN) else name for name in others.columns)
    others = others.set_axis(distinct(renamed), axis="columns")
    return pd.concat([others, pd.DataFrame(marks, index=results.index)], axis="columns")


def with_sentiments(
    results: pd.DataFrame, sentiments: Sequence[Mapping[str, Sentiment]], classes: Iterable[str] | None = None
) -> pd.DataFrame:
    """Append `sentiment`, `sentiment_phrase`, `sentiment_checked` and `first_sentiment` to a table of results.

    `sentiments` has an entry for each row, as `Classifier.sentiments` returns them. Where a text may have several
    classes, pass the workspace's `classes`. Each of them then gets a column `sentiment: NAME` in place of `sentiment`.
    """
    if len(sentiments) != len(results):
        raise OwlError(f"Got {len(results):,} rows but the sentiments of {len(sentiments):,}. Give those of each row.")
    rows = [{label: each for label, each in row.items() if each.polarity} for row in sentiments]
    if classes is None:
        if any(len(row) > 1 for row in rows):
            raise OwlError("Some rows have the sentiments of several classes. Pass the workspace's `classes`.")
        answers = pd.DataFrame({SENTIMENT: [next((each.polarity for each in row.values()), None) for row in rows]})
        phrases = ["".join(each.phrase for each in row.values()) for row in rows]
    else:
        polarities = [{label: each.polarity for label, each in row.items()} for row in rows]
        answers = pd.DataFrame(polarities, columns=list(classes)).add_prefix(SENTIMENT_COLUMN)
        phrases = [" | ".join(f"{label}: {each.phrase}" for label, each in row.items()) for row in rows]
    copies = [
        as_cell(f"{label}: {each.polarity}{CHECKED_SUFFIX if each.checked else ''}" for label, each in row.items())
        for row in rows
    ]
    details = {
        SENTIMENT_PHRASE: pd.array([phrase or None for phrase in phrases], dtype="str"),
        SENTIMENT_CHECKED: pd.Series(
            [bool(row) and all(each.checked for each in row.values()) for row in rows], None, bool
        ),
        FIRST_SENTIMENT: pd.array([copy or None for copy in copies], dtype="str"),
    }
    added = answers.astype("str").join(pd.DataFrame(details)).set_axis(results.index)
    inputs = results.set_axis(distinct(results.columns, reserved=added.columns), axis="columns")
    return pd.concat([inputs, added], axis="columns")


def _joined_names(classes: Sequence[str], given: Ints) -> pd.Categorical:
    """Join the names of each row's classes into one cell. For speed, each distinct list is joined only once."""
    lists, list_of_row = np.unique(given, axis=0, return_inverse=True)
    cells = [as_cell([classes[at] for at in each if at >= 0]) or None for each in lists.tolist()]
    return pd.Categorical(pd.array(cells, dtype="str")).take(list_of_row.ravel())
