"""Read the training data of fastText, Rasa, doccano and Label Studio as texts and labels.

A text with several labels gets them as a JSON list.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from owl_core.errors import OwlError
from owl_core.tables.annotations import ANNOTATIONS, disagreement_notes, disputed_column, is_unanimous, vote
from owl_core.tables.cells import as_json, as_string
from owl_core.tables.columns import TEXT_NAMES, distinct, ending_in
from owl_core.tables.formats.base import Format, Record, TableFile, table_of
from owl_core.tables.labels import chosen_in
from owl_core.tables.source import Origin, Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_RASA_ENTITY = re.compile(r"\[([^\[\]]+)\](\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")
_RASA_REMEDY = "YAML needs Rasa's layout: a list under “nlu”, each item with an “intent” and its “examples”."

_Answers = dict[str, list[object]]
"""The classes that one annotator chose for each question."""


def _label(labels: Iterable[object]) -> str:
    names = list(dict.fromkeys(map(as_string, labels)))
    return as_json(names) if len(names) > 1 else "".join(names)


def _read_fasttext(source: Source) -> TableFile:
    def records() -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(source.lines(), start=1):
            if not line.isspace():
                text, labels = _FASTTEXT_LABEL.sub("", line).strip(), _FASTTEXT_LABEL.findall(line)
                yield number, {"text": text, "label": _label(labels)}

    return table_of(records, Origin(source.name), source, "It needs lines such as “__label__billing Charged twice”.")


def _read_rasa(source: Source) -> TableFile:
    import yaml

    try:  # This loader builds only strings, lists and mappings, so the intents `no` and `007` stay as written.
        documents = list(yaml.load_all("".join(source.lines()), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        at = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise OwlError(f"{source.name} isn't YAML{at}. {_RASA_REMEDY}") from error

    def records() -> Iterator[Record]:
        try:
            for item in (item for each in documents for item in each.get("nlu", ()) if "intent" in item):
                if isinstance(examples := item["examples"], str):
                    examples = re.findall(r"(?m)^\s*-(.*)", examples)
                for example in examples:
                    text = example if isinstance(example, str) else example["text"]
                    yield {"text": _RASA_ENTITY.sub(r"\1", text).strip(), "label": item["intent"].strip()}
        except (AttributeError, KeyError, TypeError) as error:
            raise OwlError(f"{source.name} can't be read as a table. {_RASA_REMEDY}") from error

    return table_of(lambda: enumerate(records(), start=1), Origin(source.name, "item"), source, _RASA_REMEDY)


def from_doccano(record: Record) -> Record:
    """Convert a doccano record to a text and a label. Other records, and those that label spans, are unchanged."""
    match record:
        case {"text": str(), "label": [*labels], "Comments": _} if all(isinstance(each, str) for each in labels):
            return record | {"label": _label(labels)}
        case {"id": _, "data": str(text), "label": [*labels], **rest} if not rest:
            return from_doccano({"id": record["id"], "text": text, "label": labels, "Comments": []})
    return record


def from_label_studio(records: list[Record], origin: Origin) -> tuple[list[Record], list[str]]:
    """Convert Label Studio tasks to rows, and return them with notes. Other records stay as they are.

    Each question gets a column, which is called `label` if there is only one. The annotators of a task vote, and the
    notes say where they disagreed.
    """
    tasks = list(map(_task, records))
    questions = dict.fromkeys(question for task in tasks for answers in task.annotations for question in answers)
    rows: list[Record] = [{} for _ in tasks]
    divided: set[int] = set()
    for question in questions:
        column = question if len(questions) > 1 else "label"
        for number, (task, row) in enumerate(zip(tasks, rows, strict=True), start=1):
            answers = [list(map(as_string, each.get(question, ()))) for each in task.annotations]
            verdict = vote(answers)
            row[column] = _label(verdict.classes)
            if verdict.undecided:
                row[disputed_column(column)] = as_json(verdict.undecided)
            if not is_unanimous(answers):
                divided.add(number)
    if questions and not all(task.annotations for task in tasks):
        rows = [row | {ANNOTATIONS: len(task.annotations)} for task, row in zip(tasks, rows, strict=True)]
    rows = [
        dict(zip(distinct(task.fields, row), task.fields.values(), strict=True)) | row
        for task, row in zip(tasks, rows, strict=True)
    ]
    return rows, disagreement_notes(divided, origin)


class _Task(NamedTuple):
    fields: Record
    annotations: list[_Answers]


def _task(record: Record) -> _Task:
    match record:
        case {"data": dict(data), "annotations": [*annotations]}:
            kept = [each for each in annotations if isinstance(each, dict) and not each.get("was_cancelled")]
            kept = [each for each in kept if each.get("ground_truth")] or kept
            return _Task({"id": record.get("id")} | data, list(map(_answers, kept)))
        case {"id": _, "annotator": _, "annotation_id": _}:  # The short form, whose answers stand between these keys.
            keys, answers = list(record), _Answers()
            for question in keys[keys.index("id") + 1 : keys.index("annotator")]:
                if (names := chosen_in(record[question])) is not None:
                    answers[question] = names
                elif isinstance(record[question], str) and not ending_in([question], TEXT_NAMES):
                    answers[question] = [record[question]]
            return _Task({key: value for key, value in record.items() if key not in answers}, [answers])
    return _Task(record, [])


def _answers(annotation: Record) -> _Answers:
    answers: _Answers = {}
    for result in annotation["result"] if isinstance(annotation.get("result"), list) else ():
        match result:
            case {"from_name": str(question), "value": value} if (names := chosen_in(value)) is not None:
                answers.setdefault(question, []).extend(names)
    return answers


FASTTEXT = Format(
    (), lambda source: bool(_FASTTEXT_LABEL.search(source.opening().lstrip().partition("\n")[0])), _read_fasttext
)
RASA = Format((".yml", ".yaml"), lambda source: bool(re.search(r"(?m)^nlu:\s*-", source.opening())), _read_rasa)
