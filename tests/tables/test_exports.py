"""Files in the layouts of survey, ticket and labelling tools."""

import csv
import io
import json

import pytest
import xlsxwriter

from owl_core import OwlError
from owl_core.tables import read_table, reading_notes

ANSWERS = [["1", "The lid was cracked", "damage"], ["2", "No reply, again", "support"]]
QUALTRICS = [["ResponseId", "Q1", "Q2"], ["Response ID", "What happened?", "Area"]]
IMPORT_IDS = [json.dumps({"ImportId": name}) for name in ("_recordId", "QID1_TEXT", "QID2")]
SURVEYMONKEY = [["Respondent ID", "What happened?", "Area"], ["", "Open-Ended Response", "Response"]]
FOOTER = [[], ["My Cases"], ["Copyright (c) 2000-2025 salesforce.com, inc. All rights reserved."], ["Acme"]]
LABELLED = {"text": ["It broke", "Late and broken", "Hello"], "label": ["007", '["007", "no"]', ""]}
CHOICES = dict(zip(LABELLED["text"], [["007"], ["007", "no"], []], strict=True))


def as_csv(rows) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows) -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def labelled(data: str, name: str | None = None):
    return read_table(data.encode(), name)[["text", "label"]].to_dict("list")


@pytest.mark.parametrize("saved", [as_csv, as_xlsx])
@pytest.mark.parametrize(
    ("above", "below", "noted"),
    [
        ([*QUALTRICS, IMPORT_IDS], [], "s 2-3 of"),
        (QUALTRICS, [], " 2 of"),
        (SURVEYMONKEY, [], " 2 of"),
        ([["Case Number", "Description", "Type"]], FOOTER, "footer"),
        ([["Case Number", "Description", "Type"]], [["Total", "Count", "2"], [], *FOOTER[2:]], "footer"),
        (
            [["Case Number", "Description", "Type"]],
            [["Total", "Sum", "$9.50"], ["", "Count", "2"], *FOOTER[2:]],
            "footer",
        ),
    ],
)
def test_only_the_answers_of_an_export_are_rows(above, below, noted, saved):
    table = read_table(saved([*above, *ANSWERS, *below]))
    [note] = reading_notes(table)
    assert [list(table), *table.to_numpy().tolist()] == [above[0], *ANSWERS]
    assert noted in note


@pytest.mark.parametrize("saved", [as_csv, as_xlsx])
def test_the_columns_of_one_question_and_repeated_names_are_told_apart(saved):
    survey = [["Respondent ID", "Which?", "", ""], ["", "Price", "Speed", "Comments"], ["1", "Price", "", "Dear"]]
    assert list(read_table(saved(survey))) == ["Respondent ID", "Which?: Price", "Which?: Speed", "Which?: Comments"]
    jira = [["Summary", "Comment", "Comment"], ["Crash", "Seen", "Mended"]]
    assert read_table(saved(jira)).to_dict("records") == [
        {"Summary": "Crash", "Comment": "Seen", "Comment (2)": "Mended"}
    ]


def test_a_last_ticket_about_a_total_is_a_row():
    rows = [["Subject", "Description"], ["Late", "Where is it?"], ["Total", "The sum is 2 too high"]]
    assert read_table(as_csv([*rows, *FOOTER[2:]])).to_numpy().tolist() == rows[1:]


def test_a_ticket_that_quotes_the_footer_is_a_row():
    rows = [["text", "label"], ["a", "x"], ["b", "y"], [FOOTER[2][0], "legal"]]
    assert len(read_table(as_csv(rows))) == 3


@pytest.mark.parametrize("name", ["in.txt", "in.train", None])
def test_fasttext(name):
    assert labelled("__label__007 It broke\r\n\n__label__007\tLate and broken __label__no\nHello", name) == LABELLED


def test_doccano():
    rows = [{"id": 1, "text": text, "label": labels, "Comments": []} for text, labels in CHOICES.items()]
    assert labelled("\n".join(map(json.dumps, rows))) == labelled(json.dumps(rows)) == LABELLED


def test_label_studio_in_full_and_short_form():
    def annotation(choices, **more):
        return {"result": [{"from_name": "area", "value": {"choices": choices}}], **more}

    full = [
        {"id": 1, "data": {"text": text}, "annotations": [annotation(labels), annotation(["x"], was_cancelled=True)]}
        for text, labels in CHOICES.items()
    ]
    answers = [{"area": "007"}, {"area": {"choices": ["007", "no"]}}, {}]
    short = [
        {"text": text, "id": 1, **answer, "annotator": 1, "annotation_id": 1}
        for text, answer in zip(CHOICES, answers, strict=True)
    ]
    assert labelled(json.dumps(full)) == labelled(json.dumps(short)) == LABELLED


def test_rasa_gives_the_intents_examples_without_their_entity_marks():
    data = """nlu:
- intent: no
  examples: |
    - not to [Oslo](city)
    - not [today]{"entity": "day"}: [really]
- synonym: Oslo
  examples: |
    - Christiania
- intent: 007
  examples:
  - text: |
      yes
"""
    expected = {"text": ["not to Oslo", "not today: [really]", "yes"], "label": ["no", "no", "007"]}
    assert labelled(data, "nlu.yml") == labelled(data) == expected


@pytest.mark.parametrize("data", ["a: [", "- a", "stories: []", "nlu:\n- intent: a", "!!python/object/apply:exit [1]"])
def test_other_yaml_is_refused(data):
    with pytest.raises(OwlError, match="Rasa's layout"):
        read_table(data.encode(), "in.yaml")
