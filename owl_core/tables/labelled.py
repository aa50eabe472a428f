"""Files of examples, in any shape → the texts and labels to add, with an account of every row that won't be."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.results import Conflict, Example
from owl_core.tables import coding, columns, import_report
from owl_core.tables.choosing import Choice, Remembering, UnclearColumnError, choose_label, choose_texts
from owl_core.tables.columns import LABEL_NAMES, TEXT_NAMES, ending_in, is_familiar, listed
from owl_core.tables.exporting import DESCRIPTION, UNCHECKED
from owl_core.tables.formats import FormatName
from owl_core.tables.formats.text import SUFFIX
from owl_core.tables.labels import (
    class_lists,
    class_names,
    likely_not_classes,
    lists_of_several,
    names_in,
    split_labels,
)
from owl_core.tables.reading import Document, read_document
from owl_core.tables.source import Origin
from owl_core.utils import limits
from owl_core.utils.text import canonical, counted, spelling
from owl_core.utils.types import Labels

_SEVERAL = Message("If a text can have several classes, use ", Option.MULTI_LABEL, ".")
_NOT_A_CLASS = "not a class"
_NOT_CODED = "not coded yet"
_MOST_LEFT_OUT = 0.2
"""The share of rows that may list several classes. Beyond it, the rest would misrepresent the file."""

Shape = Literal["labelled", "column-per-class", "file-per-class"]

_OTHER_SHAPES = Message(
    " If each column is a class, use ", Option.COLUMN_PER_CLASS, ". If each file is, use ", Option.FILE_PER_CLASS, "."
)


@dataclass(frozen=True, slots=True)
class Layout:
    """What the user has said about where the examples are."""

    shape: Shape | None = None
    texts: Sequence[str] = ()
    """The columns to join, or with `column-per-class` the classes to take."""
    label: str | None = None
    single_labels: bool = False
    """Whether each label is one class, even if it seems to be several."""
    classes: Collection[str] = ()
    """Labels that are known to be one class each."""
    multi_label: bool = False


@dataclass(frozen=True, eq=False)
class LabelledTexts:
    """Texts with their labels, ready for `Classifier.add`. Each knows the line that it came from."""

    _rows: pd.DataFrame = field(repr=False)
    """`text`, `label`, `line`, `description` (in an export), `aside` (a reason), `file` (a place in `_origins`) and
    `unchecked`. A text with several classes has a row for each."""
    _origins: tuple[Origin, ...]
    how: tuple[str, ...]
    """Sentences that say where the texts and the labels were found."""
    notes: tuple[str, ...]
    """What reading left out or assumed."""
    choices: tuple[Choice, ...] = ()
    multi_label: bool = False
    """Whether a text may have several classes, and one with an empty label is a counter-example."""

    @cached_property
    def texts(self) -> list[str]:
        return self._kept["text"].tolist()

    @cached_property
    def labels(self) -> list[str]:
        return self._kept["label"].tolist()

    @cached_property
    def label_lists(self) -> Sequence[Labels]:
        """The labels as either kind of workspace takes them."""
        return [[label] if label else [] for label in self.labels] if self.multi_label else self.labels

    @cached_property
    def unchecked(self) -> list[list[str]] | None:
        """For each text, the classes that it wasn't checked for."""
        return self._kept["unchecked"].tolist() if self.multi_label else None

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """What an export says of its classes. One without examples is here even if it has no description."""
        rows = self._exported[self._exported["aside"] == ""]
        rows = rows[(rows["description"] != "") | (rows["text"] == "")].sort_values(
            "description", key=lambda c: c != "", kind="stable"
        )
        return dict(zip(rows["label"], rows["description"], strict=True))

    @property
    def catch_alls(self) -> list[str]:
        """The labels that may mean "none of these". Those of an export are classes."""
        return likely_not_classes(set(self.labels) - set(self._exported["label"]))

    @property
    def set_aside(self) -> int:
        """The number of rows left out because their label is not a class."""
        return int((self._rows["aside"] == _NOT_A_CLASS).sum())

    def without(self, not_classes: Iterable[str]) -> "LabelledTexts":
        """Set aside the rows with these labels."""
        return self._aside(self._rows["label"].isin([label.strip() for label in not_classes]), _NOT_A_CLASS)

    def keeping(self, relabelled: Iterable[Conflict]) -> "LabelledTexts":
        """Set aside the rows of these stored texts, so that they keep their classes. With several, they do anyway."""
        if self.multi_label:
            return self
        texts = [canonical(conflict.text) for conflict in relabelled]
        return self._aside(self._rows["text"].map(canonical).isin(texts), "stored under another class")

    def alike_labels(self, classes: Iterable[str] = ()) -> dict[str, str]:
        """Map each label that differs from another only in letter case, spacing or a `.0` to the name to keep.

        That is the one among the workspace's `classes`, or else the commonest here.
        """
        seen = dict.fromkeys(classes)
        labels = [label for label, _ in Counter(self.labels).most_common() if label not in seen]
        kept = {spelling(label): label for label in reversed([*seen, *labels])}
        return {label: kept[spelling(label)] for label in labels if kept[spelling(label)] != label}

    def merged(self, classes: Iterable[str] = ()) -> "LabelledTexts":
        """Give the `alike_labels` the name to keep."""
        labels, alike = self._rows["label"], self.alike_labels(classes)
        rows = self._rows.assign(label=labels.map(alike).astype(str).fillna(labels))
        if self.multi_label:  # A column under another spelling checks its rows for the class.
            rows["unchecked"] = [
                [alike.get(name, name) for name in names if name not in alike.values()] for names in rows["unchecked"]
            ]
        return replace(self, _rows=rows)

    def skipped(self, stored: Iterable[Example] = ()) -> pd.DataFrame:
        """Return the rows that add nothing to the `stored` examples: `file`, `line`, `reason`, `text` and `label`."""
        return import_report.as_table(self._skipped(stored), self._origins)

    def report(self, stored: Iterable[Example] = ()) -> list[str]:
        """Say what is `skipped`, in a sentence for each file and reason."""
        return import_report.as_sentences(self._skipped(stored), self._origins)

    @property
    def _kept(self) -> pd.DataFrame:
        return self._examples[self._examples["aside"] == ""]

    @property
    def _examples(self) -> pd.DataFrame:
        """All rows but those in which an export only names a class."""
        return self._rows[~self._rows.index.isin(self._exported.index[self._exported["text"] == ""])]

    @property
    def _exported(self) -> pd.DataFrame:
        return self._rows[self._rows["description"].notna() & (self._rows["label"] != "")]

    def _aside(self, rows: "pd.Series[bool]", reason: str) -> "LabelledTexts":
        aside = self._rows["aside"]
        return replace(self, _rows=self._rows.assign(aside=aside.mask(rows & (aside == ""), reason)))

    def _skipped(self, stored: Iterable[Example]) -> pd.DataFrame:
        return import_report.skipped(self._examples, list(stored), self.multi_label)


def read_examples(
    *paths: str | Path,
    shape: Shape | None = None,
    text_column: str | Sequence[str] = (),
    label_column: str | None = None,
    single_labels: bool = False,
    multi_label: bool = False,
    format: FormatName | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> LabelledTexts:
    """Read the examples in one file or several. Whatever isn't given is told from each file."""
    documents = [read_document(path, format=format, sheet=sheet, encoding=encoding, header=header) for path in paths]
    texts = [text_column] if isinstance(text_column, str) else text_column
    return examples_in(documents, Layout(shape, texts, label_column, single_labels, multi_label=multi_label))


def examples_in(documents: Sequence[Document], layout: Layout, workspace: Remembering | None = None) -> LabelledTexts:
    """What the `layout` leaves open is as the `workspace` remembers it, or else told from each file."""
    if not documents:
        raise OwlError("There is no file to read. Name at least one.")
    if layout.shape is None and (layout.label or (layout.texts and len(documents) == 1)):
        layout = replace(layout, shape="labelled")
    parts = [
        _in_shape(document, layout.shape or guess_shape(document, len(documents) > 1, workspace), layout, workspace)
        for document in documents
    ]
    rows = pd.concat(part.rows.assign(file=place) for place, part in enumerate(parts))
    rows = rows.reindex(columns=["text", "label", "description", "file", "aside", "unchecked"])
    if layout.multi_label:
        rows["unchecked"] = [names if isinstance(names, list) else [] for names in rows["unchecked"]]
    choices = tuple(choice for part in parts for choice in part.choices)
    return LabelledTexts(
        rows.assign(aside=rows["aside"].astype(str).fillna("")).reset_index(names="line"),
        tuple(document.file.origin for document in documents),
        tuple(dict.fromkeys([*(part.how for part in parts), *(note for each in choices for note in each.notes)])),
        tuple(note for part in parts for note in part.notes),
        choices,
        layout.multi_label,
    )


def looks_multi_label(document: Document, classes: Collection[str] = ()) -> bool:
    """Tell whether it is worth asking if a text can have several classes."""
    table = document.table
    if UNCHECKED in table or _has_columns_of_classes(table):
        return True
    try:
        texts = choose_texts(table, labelled=True).columns
        found = coding.coding_of(table, texts) or choose_label(table, None, texts)
    except OwlError:
        return False
    cells = table[found.columns[0]].str.strip()
    pairs = pd.DataFrame({"text": columns.joined(table, texts), "label": cells})[cells != ""].drop_duplicates()
    has_a_row_per_class = pairs["text"].duplicated().sum() > max(1, len(pairs) / 20)
    return bool(has_a_row_per_class or lists_of_several(cells, classes).any() or split_labels(cells.unique(), classes))


class _FileExamples(NamedTuple):
    rows: pd.DataFrame
    """`text` and `label`, indexed by line."""
    how: str
    """A sentence that says where they came from."""
    notes: tuple[str, ...]
    choices: tuple[Choice, ...] = ()


def guess_shape(document: Document, one_of_several: bool, workspace: Remembering | None = None) -> Shape:
    table = document.table
    if _label_is_remembered(table, workspace):
        return "labelled"
    if len(table.columns) == 1 and (one_of_several or document.file_name.suffix.lower() == SUFFIX):
        return "file-per-class"
    if one_of_several and len(table.columns) == 2 and ending_in(table.columns, ["id"]):
        return "file-per-class"
    return "column-per-class" if _has_a_class_in_each_column(table) else "labelled"


def _in_shape(document: Document, shape: Shape, layout: Layout, workspace: Remembering | None) -> _FileExamples:
    if shape not in get_args(Shape):
        raise OwlError(f"There is no shape “{shape}”. Choose one of: {', '.join(get_args(Shape))}.")
    if shape == "labelled":
        result = _labelled(document, layout, workspace)
    elif layout.label is not None:
        raise OwlError(
            "With a column or a file for each class, no column has labels. Leave out ", Option.LABEL_COLUMN, "."
        )
    else:
        result = (_by_column if shape == "column-per-class" else _by_file)(document, layout.texts)
    columns.check_lengths(result.rows["text"], document.file.origin)
    columns.check_lengths(result.rows["label"], document.file.origin, "label", limits.CLASS_NAME_CHARACTERS)
    return result


def _labelled(document: Document, layout: Layout, workspace: Remembering | None) -> _FileExamples:
    table, origin, notes = document.table, document.file.origin, document.file.notes
    try:
        texts = choose_texts(table, layout.texts, workspace, labelled=True, label=layout.label)
        found = coding.coding_of(table, texts.columns) if layout.multi_label and not layout.label else None
        if found and not _label_is_remembered(table, workspace):
            label = Choice("label", list(table.columns), found.columns, "table")
        else:
            found, label = None, choose_label(table, layout.label, texts.columns, workspace)
    except OwlError as error:
        is_labelled = layout.label or ending_in(table.columns[1:], (*TEXT_NAMES, *LABEL_NAMES))
        remedies = [] if is_labelled else [_OTHER_SHAPES]
        if not layout.multi_label and looks_multi_label(document):
            remedies = [Message(" ", _SEVERAL)]
        if layout.multi_label and (strays := coding.stray_marks(table, origin, share=0.6)):
            remedies = [Message(f" {strays[0]}. If it is a class, put 1 or 0 there.")]
        if document.file.doubtful_header:
            remedies.append(Message(" If those names are data, use ", Option.NO_HEADER, "."))
        if isinstance(error, UnclearColumnError):
            raise UnclearColumnError(
                error.role, error.candidates, f"{origin.name}: ", error.message, *remedies
            ) from error
        raise OwlError(f"{origin.name}: ", error.message, *remedies) from error
    if layout.multi_label:
        are_marks = coding.is_marks(table[label.columns[0]]) and not ending_in(label.columns, LABEL_NAMES)
        return _several(document, layout, found or coding.Coding(label.columns, are_marks), (texts, label))
    if UNCHECKED in table and DESCRIPTION in table:
        raise OwlError(f"{origin.name} is the export of a multi-label workspace. ", _SEVERAL)
    if not layout.label and _has_columns_of_classes(table):
        notes += (Message(f"Several columns of {origin.name} seem to hold classes. ", _SEVERAL),)
    rows = pd.DataFrame({"text": columns.joined(table, texts.columns), "label": table[label.columns[0]].str.strip()})
    if DESCRIPTION in table and DESCRIPTION not in [*texts.columns, *label.columns]:
        rows["description"] = table[DESCRIPTION].str.strip()
    else:
        several = lists_of_several(rows["label"], layout.classes)
        if 0 < several.mean() <= _MOST_LEFT_OUT:
            rows = rows.assign(
                label=rows["label"].mask(several, ""), aside=several.map({True: "several classes", False: ""})
            )
            notes += (
                Message(f"Some cells of {origin.name} hold several classes, so those rows are left out. ", _SEVERAL),
            )
        rows["label"] = class_names(rows["label"], origin, layout.classes, layout.single_labels, _SEVERAL)
    if texts.columns != ["text"]:
        rows = _one_text_a_row(rows)
    how = f"Read texts from {listed(texts.columns)} and labels from “{label.columns[0]}”."
    return _FileExamples(rows, how, notes, (texts, label))


def _several(document: Document, layout: Layout, found: coding.Coding, choices: tuple[Choice, ...]) -> _FileExamples:
    """Give a text a row for each of its classes, or one with an empty label."""
    table, origin, notes, texts = document.table, document.file.origin, document.file.notes, choices[0].columns
    rows = pd.DataFrame({"text": columns.joined(table, texts), "aside": ""})
    unchecked: list[list[str]] = [[] for _ in rows.index]
    is_export = UNCHECKED in table and DESCRIPTION in table
    if is_export:
        names, unchecked = (list(map(names_in, table[name])) for name in (found.columns[0], UNCHECKED))
        rows["description"] = table[DESCRIPTION].str.strip()
    elif found.are_marks:
        if strays := coding.stray_marks(table[found.columns], origin, share=0):
            raise OwlError(f"{strays[0]}. Put 1 or 0 there.")
        names, empty = coding.marked(table[found.columns])
        present = set(map(coding.class_of, found.columns))
        unchecked = [[*each, *(name for name in layout.classes if name not in present)] for each in empty]
        rows.loc[[len(each) == len(found.columns) for each in empty], "aside"] = _NOT_CODED
        strays = coding.stray_marks(table.drop(columns=[*found.columns, *texts]), origin)
        notes += tuple(f"{stray}, so it isn't read as a class." for stray in strays)
    else:
        cells = pd.concat([table[name] for name in found.columns])
        known = {*layout.classes, *table.get("best_class", ())} - {""}
        lists = class_lists(cells, origin, known, layout.single_labels or len(found.columns) > 1)
        names = [list(dict.fromkeys(chain(*lists[row :: len(rows)]))) for row in range(len(rows))]
    has_none = pd.Series([not each for each in names], rows.index)
    if found.columns[0].startswith("prediction") and "outcome" in table:
        # That OWL rejected a text is no evidence that it has no class.
        is_confirmed = table["checked"].str.lower().isin(coding.YES) if "checked" in table else False
        rows.loc[has_none & ~((table["outcome"] == "accepted") | is_confirmed), "aside"] = "no label"
    elif not is_export and not (found.are_marks and coding.uses_no(table[found.columns])):
        rows.loc[rows.index[len(rows) - coding.uncoded_end(names) :], "aside"] = _NOT_CODED
    if not is_export and (count := int((has_none & (rows["aside"] == "") & (rows["text"].str.strip() != "")).sum())):
        notes += (f"Took {counted(count, 'row')} of {origin.name} with no class as counter-examples.",)
    rows = rows.assign(label=pd.Series([each or [""] for each in names], rows.index))
    rows = rows.assign(unchecked=pd.Series(unchecked, rows.index)).explode("label").astype({"label": str})
    source = "a class from each of" if found.are_marks else "their classes from"
    return _FileExamples(rows, f"Read texts from {listed(texts)} and {source} {listed(found.columns)}.", notes, choices)


def _label_is_remembered(table: pd.DataFrame, workspace: Remembering | None) -> bool:
    return workspace is not None and "label" in workspace.remembered_columns(list(table.columns))


def _has_columns_of_classes(table: pd.DataFrame) -> bool:
    found = coding.coding_of(table)
    return found is not None and len(found.columns) > 1


def _by_column(document: Document, classes: Sequence[str]) -> _FileExamples:
    table = document.table
    names = choose_texts(table, classes).columns if classes else list(table.columns)
    by_class = [
        pd.DataFrame({"text": table[name][table[name].str.strip() != ""], "label": name.strip()}) for name in names
    ]
    notes = _without_doubt(document)
    if empty := [name for name, rows in zip(names, by_class, strict=True) if rows.empty]:
        notes += (f"Left out {listed(empty)} of {document.file.origin.name}, with no texts below.",)
    return _FileExamples(pd.concat(by_class).astype(str), f"Read each column as a class: {listed(names)}.", notes)


def _by_file(document: Document, text_columns: Sequence[str]) -> _FileExamples:
    table, label, notes = document.table, document.file_name.stem.strip(), document.file.notes
    if not label:
        raise OwlError(f"{document.file.origin.name} has no file name to give its class. Save it as a file.")
    texts = columns.joined(table, choose_texts(table, text_columns).columns)
    doubt, (top, *others) = document.file.doubtful_header, table.columns
    # A list seldom has a heading, unless that is its class.
    if doubt and not others and not text_columns and top.strip().casefold() != label.casefold():
        texts = pd.concat([pd.Series([top], [doubt.line], dtype=str), texts])
        read = f"Read {document.file.origin.at(doubt.line)} as a text."
        notes = (*_without_doubt(document), Message(read, " If it names the column, use ", Option.HEADER, "."))
    return _FileExamples(pd.DataFrame({"text": texts, "label": label}), "Named each class after its file.", notes)


def _without_doubt(document: Document) -> tuple[str, ...]:
    doubt = document.file.doubtful_header
    return tuple(note for note in document.file.notes if not doubt or note != doubt.note)


def _has_a_class_in_each_column(table: pd.DataFrame) -> bool:
    """Look for unusual names over lists of distinct phrases. Two lists as long as each other may well be pairs."""
    names = list(table.columns)
    if len(names) < 2 or any(map(is_familiar, names)) or ending_in(names, (*TEXT_NAMES, *LABEL_NAMES)):
        return False
    if any(name.startswith("column ") for name in names):
        return False
    sample, lengths, wordiness = table.head(columns.SAMPLE_ROWS), set(), []
    for name in names:
        cells = sample[name][sample[name].str.strip() != ""]
        has_gaps = not cells.index.equals(sample.index[: len(cells)])
        if cells.empty or has_gaps or cells.nunique() < 0.9 * len(cells):
            return False
        lengths.add(len(cells))
        wordiness.append(cells.str.count(r"[^\W\d_]{2,}").mean())
    return bool(min(wordiness) >= max(2, max(wordiness) / 3)) and (len(lengths) > 1 or len(names) > 2)


def _one_text_a_row(rows: pd.DataFrame) -> pd.DataFrame:
    """Spread out lists of texts, as in `{"label": "billing", "examples": ["…", "…"]}`."""
    if not rows["text"].str.match(r'\[("|\]$)').all():
        return rows
    try:
        lists = [json.loads(cell) or [""] for cell in rows["text"]]
    except (ValueError, RecursionError):
        return rows
    if not all(isinstance(text, str) for texts in lists for text in texts):
        return rows
    return rows.assign(text=pd.Series(lists, rows.index)).explode("text").astype(str)
