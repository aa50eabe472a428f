"""Other tools' training data → texts and labels. A text with several labels gets them as a JSON list."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from owl_core.errors import OwlError
from owl_core.tables.cells import as_json, as_string
from owl_core.tables.columns import TEXT_NAMES, distinct
from owl_core.tables.formats.base import Format, Record, TableFile, table_of
from owl_core.tables.source import Origin, Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_RASA_ENTITY = re.compile(r"\[([^\[\]]+)\](\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")
_RASA_REMEDY = "YAML needs Rasa's layout: a list under “nlu”, each item with an “intent” and its “examples”."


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
    """Return any other record as it is, and also one whose labels are spans of its text."""
    match record:
        case {"text": str(), "label": [*labels], "Comments": _} if all(isinstance(each, str) for each in labels):
            return record | {"label": _label(labels)}
        case {"id": _, "data": str(text), "label": [*labels], **rest} if not rest:
            return from_doccano({"id": record["id"], "text": text, "label": labels, "Comments": []})
    return record


def from_label_studio(records: list[Record]) -> list[Record]:
    """Give each question a column, which is `label` if there is only one. Other records stay as they are."""
    tasks = list(map(_task, records))
    questions = list(dict.fromkeys(question for _, answers in tasks for question in answers))
    columns = {question: question if len(questions) > 1 else "label" for question in questions}
    return [
        dict(zip(distinct(data, columns.values()), data.values(), strict=True))
        | {column: _label(answers.get(question, ())) for question, column in columns.items()}
        for data, answers in tasks
    ]


def _task(record: Record) -> tuple[Record, dict[str, list[Any]]]:
    """Return a task's own fields, and the choices that people made for each question."""
    answers: dict[str, list[Any]] = {}
    match record:
        case {"data": dict(data), "annotations": [*annotations]}:
            kept = (each for each in annotations if isinstance(each, dict) and not each.get("was_cancelled"))
            for result in chain(*(each["result"] for each in kept if isinstance(each.get("result"), list))):
                match result:
                    case {"from_name": str(question), "value": {"choices": [*choices]}}:
                        answers.setdefault(question, []).extend(choices)
            return {"id": record.get("id")} | data, answers
        case {"id": _, "annotator": _, "annotation_id": _}:  # The short form, whose answers stand between these keys.
            keys = list(record)
            for question in keys[keys.index("id") + 1 : keys.index("annotator")]:
                match record[question]:
                    case {"choices": [*choices]}:
                        answers[question] = choices
                    case str(choice) if question not in TEXT_NAMES:
                        answers[question] = [choice]
    return {key: value for key, value in record.items() if key not in answers}, answers


FASTTEXT = Format(
    (), lambda source: bool(_FASTTEXT_LABEL.search(source.opening().lstrip().partition("\n")[0])), _read_fasttext
)
RASA = Format((".yml", ".yaml"), lambda source: bool(re.search(r"(?m)^nlu:\s*-", source.opening())), _read_rasa)
