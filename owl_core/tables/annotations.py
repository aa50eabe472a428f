"""Interpret the exports of Prodigy, Label Studio and spaCy: rejected rows, and votes among annotators.

Reading a table keeps all its rows, since any of them can be classified. This module tells which of them count as
labelled, for adding examples and for evaluating.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.columns import joined
from owl_core.tables.labels import class_lists, lowered
from owl_core.tables.source import Origin
from owl_core.utils.text import counted

if TYPE_CHECKING:
    from owl_core.tables.reading import Document

ANNOTATIONS = "total_annotations"
"""The column that counts a Label Studio task's annotations."""

_REJECTED = "rejected by the annotator"
_PRODIGY_REASONS = {"reject": _REJECTED, "ignore": "ignored by the annotator"}
_STUDIO_COLUMNS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_NOT_ANNOTATED = "not annotated yet"
_DISAGREEMENT = "the annotators disagree"
_REPEAT = "counted as a vote with an earlier row"


class Verdict(NamedTuple):
    """The classes that the annotators, taken together, gave one text."""

    classes: Sequence[str] = ()
    undecided: Sequence[str] = ()
    """The classes that the text is neither known to have nor known to lack."""
    aside: str = ""
    """Why the row doesn't count as labelled, if it doesn't."""


class _Verdicts(NamedTuple):
    by_line: dict[int, Verdict]
    notes: list[str]


def vote(answers: Sequence[Collection[str]]) -> Verdict:
    """Give a text the classes that more than half of its annotators chose. An empty answer is a vote for no class."""
    votes = Counter(name for answer in answers for name in dict.fromkeys(answer))
    classes = [name for name, count in votes.items() if 2 * count > len(answers)]
    if classes or 2 * sum(not answer for answer in answers) > len(answers):
        return Verdict(classes, [name for name, count in votes.items() if 2 * count == len(answers)])
    return Verdict([], list(votes), _DISAGREEMENT if answers else _NOT_ANNOTATED)


def is_unanimous(answers: Sequence[Collection[str]]) -> bool:
    return len(set(map(frozenset, answers))) <= 1


def disagreement_notes(lines: Collection[int], origin: Origin) -> list[str]:
    """Return a note that names the lines on which the annotators disagreed, if there are any."""
    note = (
        f"The annotators disagree on {counted(len(lines), 'text')} of {origin.name} ({origin.places(lines)}). "
        "A text gets only the classes that more than half of them chose."
    )
    return [note] if lines else []


def disputed_column(label: str) -> str:
    """Name the column that lists the classes on which a Label Studio task's annotators are divided."""
    return f"{label} disputed"


def label_column(table: pd.DataFrame) -> str | None:
    """Return the column that holds the labels in a Prodigy or spaCy export, or None for any other table."""
    if "accept" in table and _is_prodigy(table):
        return "accept"
    return "cats" if "cats" in table and "label" not in table and _has_scores(table["cats"]) else None


def bookkeeping_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that an annotation tool keeps for itself, which hold no classes."""
    if _is_prodigy(table):
        return [name for name in table.columns if name in ("answer", "options") or name.startswith("_")]
    own = [
        *(_STUDIO_COLUMNS if _has_a_row_per_annotation(table) else ()),
        ANNOTATIONS,
        *(disputed_column(name) for name in table.columns if _has_disputes(table, name)),
    ]
    return [name for name in table.columns if name in own]


@dataclass(frozen=True, slots=True, eq=False)
class LabelledRows:
    document: "Document"
    """The file without the rows that its annotators rejected, skipped or disagreed on."""
    left_out: pd.DataFrame
    """The rows that were left out, in the form of `FileExamples.rows`."""
    undecided: dict[int, list[str]]
    """The classes that the annotators left undecided, by line number."""
    notes: list[str]

    def report(self) -> list[str]:
        """Return notes for the user on the annotators' votes, and on the rows that were left out."""
        origin, by_reason = self.document.file.origin, self.left_out.groupby("aside")
        return [*self.notes, *(origin.left_out(rows.index, str(reason)) for reason, rows in by_reason)]


def labelled_rows(document: "Document", text_columns: Sequence[str], label_columns: Sequence[str]) -> LabelledRows:
    """Apply the annotators' answers to a file's labels, and set aside the rows that don't count as labelled."""
    table, texts = document.table, joined(document.table, text_columns)
    reasons: dict[int, str] = {}
    undecided, notes = defaultdict[int, list[str]](list), list[str]()
    for column in label_columns:
        if found := _verdicts(document.table, texts, column, document.file.origin):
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
    is_plain = len(classes) == 1 and classes[0].isalnum()
    return classes[0] if is_plain else json.dumps(classes, ensure_ascii=False)


def _verdicts(table: pd.DataFrame, texts: "pd.Series[str]", label: str, origin: Origin) -> _Verdicts | None:
    """Work out each row's classes from the annotators' answers in the `label` column.

    Return None if no annotation tool wrote the table, so that its labels can be taken as they are.
    """
    if label in bookkeeping_columns(table):
        return None
    if label == "cats" and _has_scores(table[label]):
        return _from_spacy(table[label], origin)
    if label in ("label", "accept") and _is_prodigy(table):
        return _from_prodigy(table, texts, label, origin)
    if _has_a_row_per_annotation(table):
        annotated = table[table["annotation_id"] != ""]
        tasks = zip(annotated["id"], texts[annotated.index], strict=True)
        found = _by_majority(_chosen(annotated[label], origin), list(tasks), origin)
        return _Verdicts(dict.fromkeys(table.index, vote([])) | found.by_line, found.notes)
    if _has_disputes(table, label) or _has_open_tasks(table, label):
        return _Verdicts(dict(zip(table.index, _from_studio_tasks(table, label, origin), strict=True)), [])
    return None


def _is_prodigy(table: pd.DataFrame) -> bool:
    """Recognise a Prodigy export by its `_input_hash` column, or by answers that are all accept, reject or ignore."""
    if "answer" not in table or not ("label" in table or "accept" in table):
        return False
    answers = set(lowered(table["answer"]).unique()) - {""}
    return "_input_hash" in table or (bool(answers) and answers <= {"accept", *_PRODIGY_REASONS})


def _has_a_row_per_annotation(table: pd.DataFrame) -> bool:
    """Recognise Label Studio's CSV and JSON-MIN exports."""
    return {"id", "annotator", "annotation_id"} <= set(table.columns)


def _has_disputes(table: pd.DataFrame, label: str) -> bool:
    """Recognise the lists of disputed classes that reading Label Studio's full export adds."""
    if not {"id", disputed_column(label)} <= set(table.columns):
        return False
    cells = set(table[disputed_column(label)]) - {""}
    return bool(cells) and all(cell.startswith('["') for cell in cells)


def _has_open_tasks(table: pd.DataFrame, label: str) -> bool:
    """Recognise the counts that reading Label Studio's full export adds when some tasks have no annotation."""
    if not {"id", ANNOTATIONS} <= set(table.columns):
        return False
    return set(table.loc[table[ANNOTATIONS] == "0", label]) == {""}


def _has_scores(cells: "pd.Series[str]") -> bool:
    return bool(cells.str.startswith("{").any())


def _chosen(cells: "pd.Series[str]", origin: Origin) -> dict[int, list[str]]:
    """Return each line's classes. These tools write several as a list, so any other cell is one name."""
    return dict(zip(cells.index, class_lists(cells, origin, (), single=True), strict=True))


def _from_prodigy(table: pd.DataFrame, texts: "pd.Series[str]", label: str, origin: Origin) -> _Verdicts:
    """Work out each row's classes in a Prodigy export.

    If the annotator was asked whether one label fits, a rejection is a vote against that label. A rejected
    multiple-choice question is not counted as a vote.
    """
    is_choice, answer = label == "accept", lowered(table["answer"])
    is_against = False if is_choice else (answer == "reject") & ~table[label].str.strip().isin(["", "[]"])
    voting = table[(answer == "accept") | is_against]
    options = list(map(_offered, voting["options"] if is_choice and "options" in table else [""] * len(voting)))
    chosen = _chosen(voting[label], origin)
    answers = {
        line: [offered.get(name, name) for name in chosen[line]] if given == "accept" else []
        for line, offered, given in zip(voting.index, options, answer[voting.index], strict=True)
    }
    asked = [frozenset(offered.values()) for offered in options] if is_choice else list(voting[label])
    questions = zip(texts[voting.index], asked, strict=True)
    found = _by_majority(answers, list(questions), origin)
    by_line = {}
    for line, given in zip(table.index, answer, strict=True):
        verdict = found.by_line.get(line, Verdict(aside=_PRODIGY_REASONS.get(given, _NOT_ANNOTATED)))
        is_rejected = not (is_choice or verdict.classes or verdict.aside) and chosen[line]
        by_line[line] = Verdict(aside=_REJECTED) if is_rejected else verdict
    return _Verdicts(by_line, found.notes)


def _offered(options: str) -> dict[str, str]:
    """Map the id of each Prodigy option to its class name. An option with a numeric id is named by its text."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {
            str(each["id"]): str(each.get("text", each["id"]) if isinstance(each["id"], int) else each["id"])
            for each in json.loads(options)
        }
    return {}


def _by_majority(answers: dict[int, list[str]], questions: Sequence[Hashable], origin: Origin) -> _Verdicts:
    """Hold a vote among the lines that answer the same question. The first of them gets the result."""
    lines = defaultdict(list)
    for line, question in zip(answers, questions, strict=True):
        lines[question].append(line)
    by_line, divided = dict.fromkeys(answers, Verdict(aside=_REPEAT)), []
    for group in lines.values():
        given = [answers[line] for line in group]
        by_line[group[0]] = vote(given)
        if not is_unanimous(given):
            divided.append(group[0])
    return _Verdicts(by_line, disagreement_notes(divided, origin))


def _from_studio_tasks(table: pd.DataFrame, label: str, origin: Origin) -> Iterator[Verdict]:
    """Read the results of the votes that were held when a full JSON export became a table."""
    cells = table.reindex(columns=[label, disputed_column(label), ANNOTATIONS], fill_value="")
    chosen, disputed = _chosen(cells[label], origin), _chosen(cells[disputed_column(label)], origin)
    for line, annotations in zip(cells.index, cells[ANNOTATIONS], strict=True):
        aside = _NOT_ANNOTATED if annotations == "0" else _DISAGREEMENT if disputed[line] else ""
        yield Verdict(chosen[line], disputed[line], "" if chosen[line] else aside)


def _from_spacy(cells: "pd.Series[str]", origin: Origin) -> _Verdicts:
    """Read each row's classes from spaCy's `cats`. As in spaCy, a class that they don't mention is undecided."""
    scores = {line: _scores(cell, origin.at(line)) for line, cell in zip(cells.index, cells, strict=True)}
    classes = dict.fromkeys(chain(*scores.values()))
    by_line = {
        line: Verdict(
            [name for name, score in cats.items() if score > 0.5],
            [name for name in classes if cats.get(name, 0.5) == 0.5],
            "" if cats else _NOT_ANNOTATED,
        )
        for line, cats in scores.items()
    }
    graded = [line for line, cats in scores.items() if not {*cats.values()} <= {0, 1}]
    note = (
        f"{origin.name} has scores other than 0 and 1 ({origin.places(graded)}). "
        "A text gets the classes whose score is above 0.5."
    )
    return _Verdicts(by_line, [note] if graded else [])


def _scores(cell: str, place: str) -> dict[str, float]:
    try:
        return {name.strip(): float(score) for name, score in json.loads(cell or "{}").items() if score is not None}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        remedy = 'Give each class a number, as in {"Food": 1, "Staff": 0}.'
        raise OwlError(f"The “cats” at {place} can't be read. {remedy}") from error
