"""Files → the texts and labels to add, with an account of every row that won't be. And back."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import Example
from owl_core.tables.formats import FormatName
from owl_core.tables.names import words
from owl_core.tables.places import Origin, Places
from owl_core.tables.reading import Document, read_document
from owl_core.tables.shapes import Shape, guess_shape, shaped
from owl_core.utils.text import canonical, counted, is_blank

_CATCH_ALLS = {
    *("oos", "ood", "out of scope", "out of domain", "other", "others", "unknown", "none", "none of these"),
    *("none of the above", "n a", "misc", "miscellaneous", "rejected", "unclassified", "unlabeled", "unlabelled"),
}


@dataclass(frozen=True, eq=False)
class LabelledTexts:
    """Texts with their labels, ready for `Classifier.add`. Each knows the line that it came from."""

    _rows: pd.DataFrame = field(repr=False)
    """`text`, `label`, `line`, `aside`, and `file`, which is a place in `_origins`."""
    _origins: tuple[Origin, ...]
    how: tuple[str, ...]
    """Sentences that say where the texts and the labels were found."""
    notes: tuple[str, ...]
    """What reading left out or assumed."""

    @cached_property
    def texts(self) -> list[str]:
        return self._kept["text"].tolist()

    @cached_property
    def labels(self) -> list[str]:
        return self._kept["label"].tolist()

    @property
    def set_aside(self) -> int:
        """The number of rows left out because their label is not a class."""
        return int(self._rows["aside"].sum())

    def without(self, not_classes: Iterable[str]) -> "LabelledTexts":
        """Set aside the rows with these labels."""
        aside = self._rows["label"].isin([label.strip() for label in not_classes])
        return replace(self, _rows=self._rows.assign(aside=self._rows["aside"] | aside))

    def alike_labels(self, classes: Iterable[str] = ()) -> dict[str, str]:
        """Map each label that differs from another only in letter case or spacing to the spelling to keep.

        That is the one among the workspace's `classes`, or else the commonest here.
        """
        seen = dict.fromkeys(classes)
        labels = [label for label, _ in Counter(self.labels).most_common() if label not in seen]
        kept = {_folded(label): label for label in reversed([*seen, *labels])}
        return {label: kept[_folded(label)] for label in labels if kept[_folded(label)] != label}

    def merged(self, classes: Iterable[str] = ()) -> "LabelledTexts":
        """Give the `alike_labels` the spelling to keep."""
        labels = self._rows["label"]
        spelled = labels.map(self.alike_labels(classes)).astype(str).fillna(labels)
        return replace(self, _rows=self._rows.assign(label=spelled))

    def skipped(self, stored: Iterable[Example] = ()) -> pd.DataFrame:
        """Return the rows that add nothing to the `stored` examples: `file`, `line`, `reason`, `text` and `label`."""
        rows = self._skipped(stored)
        names = pd.array([self._origins[place].name for place in rows["file"]], dtype="str")
        return rows.assign(file=names)[["file", "line", "reason", "text", "label"]].reset_index(drop=True)

    def report(self, stored: Iterable[Example] = ()) -> list[str]:
        """Say what is `skipped`, in a sentence for each file and reason."""
        sentences = []
        for _, rows in self._skipped(stored).groupby(["file", "reason"]):
            origin, lines = self._origins[rows["file"].iloc[0]], Places(sorted(rows["line"]))
            sentences.append(
                f"Left out {counted(len(rows), 'row')} of {origin.name}: {rows['reason'].iloc[0]} "
                f"({lines.spelled(origin.unit)})."
            )
        return sentences

    @property
    def _kept(self) -> pd.DataFrame:
        return self._rows[~self._rows["aside"]]

    def _skipped(self, stored: Iterable[Example]) -> pd.DataFrame:
        met = {(canonical(example.text), example.label): "already in the workspace" for example in stored}

        def reason(text: str, label: str, aside: bool) -> str:
            if aside:
                return "not a class"
            if is_blank(text) or is_blank(label):
                return "no text" if is_blank(text) else "no label"
            found = met.get(key := (canonical(text), label), "")
            met.setdefault(key, "a repeat of an earlier row")
            return found

        reasons = map(reason, *(self._rows[name].tolist() for name in ("text", "label", "aside")))
        rows = self._rows.assign(reason=list(reasons))
        return rows[rows["reason"] != ""]


def read_examples(
    *paths: str | Path,
    shape: Shape | None = None,
    text_column: str | Sequence[str] = (),
    label_column: str | None = None,
    format: FormatName | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> LabelledTexts:
    """Read the examples in one file or several. Whatever isn't given is told from each file."""
    documents = [read_document(path, format=format, sheet=sheet, encoding=encoding, header=header) for path in paths]
    return examples_in(documents, shape, [text_column] if isinstance(text_column, str) else text_column, label_column)


def examples_in(
    documents: Sequence[Document], shape: Shape | None, text_columns: Sequence[str], label_column: str | None
) -> LabelledTexts:
    if not documents:
        raise OwlError("There is no file to read. Name at least one.")
    if shape is None and (label_column or (text_columns and len(documents) == 1)):
        shape = "labelled"
    parts = [
        shaped(document, shape or guess_shape(document, len(documents) > 1), text_columns, label_column)
        for document in documents
    ]
    rows = pd.concat(part.rows.assign(file=place, aside=False) for place, part in enumerate(parts))
    return LabelledTexts(
        rows.reset_index(names="line"),
        tuple(document.file.origin for document in documents),
        tuple(dict.fromkeys(part.how for part in parts)),
        tuple(note for part in parts for note in part.notes),
    )


def labelled_table(rows: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return pairs of a text and its label as the table that `owl add` reads."""
    return pd.DataFrame(list(rows), columns=["text", "label"], dtype=str)


def examples_table(examples: Iterable[Example]) -> pd.DataFrame:
    return labelled_table((example.text, example.label) for example in examples)


def likely_not_classes(labels: Iterable[str]) -> list[str]:
    """Return the labels that sound like "none of these". This is a suggestion for the user, who may mean them."""
    return sorted(label for label in {label.strip() for label in labels} if " ".join(words(label)) in _CATCH_ALLS)


def _folded(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).split()).casefold()
