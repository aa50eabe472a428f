import json
import random

import pandas as pd
import pytest

from owl_core import OwlError
from owl_core.tables.labelled import Layout, examples_in, looks_multi_label
from owl_core.tables.labels import names_in
from owl_core.tables.reading import read_document, read_table
from owl_core.tables.writing import to_bytes


def saved(records, format="json"):
    return json.dumps(records).encode() if format == "json" else to_bytes(pd.DataFrame(records), format)


def read(records, format="json", **layout):
    return examples_in([read_document(saved(records, format), f"in.{format}")], Layout(**layout))


def pairs(rows):
    return list(zip(rows.texts, rows.labels, strict=True))


def reasons(rows):
    return dict(rows.skipped()[["text", "reason"]].to_numpy().tolist())


# Prodigy


def binary(text, label, answer):
    return {"text": text, "label": label, "_input_hash": 1, "answer": answer}


def choice(text, chosen, answer="accept", options=(("Bill", "Bill"), ("Post", "Post"))):
    offered = [{"id": id, "text": shown} for id, shown in options]
    return {"text": text, "options": offered, "accept": chosen, "answer": answer}


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_prodigys_rejected_and_ignored_rows_are_no_examples(format, multi_label):
    answers = [("Too dear", "Bill", "accept"), ("Late", "Bill", "reject"), ("qwe", "Post", "ignore")]
    records = [binary(*each) for each in [*answers, ("Late", "Post", "accept")]]
    rows = read(records, format, multi_label=multi_label)
    assert pairs(rows) == [("Too dear", "Bill"), ("Late", "Post")]
    assert reasons(rows) == {"Late": "rejected by the annotator", "qwe": "ignored by the annotator"}
    assert len(read_table(saved(records, format), f"in.{format}")) == 4  # They can still be classified.


def test_prodigys_annotators_vote_on_a_label():
    votes = {"For": ["reject", "accept", "accept"], "Against": ["accept", "reject", "reject"]}
    votes["Tied"] = ["accept", "reject", "ignore"]
    rows = read([binary(text, "Bill", answer) for text, answers in votes.items() for answer in answers])
    assert pairs(rows) == [("For", "Bill")]
    assert "disagree on 3 texts of in.json (items 1, 4, 7)" in rows.notes[0]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("ids", [("Bill", "Post"), (0, 1)])
def test_annotators_vote_whatever_the_order_of_their_options(ids, multi_label):
    options = list(zip(ids, ["Bill", "Post"], strict=True))
    records = [choice("Tied", [ids[0]], options=options), choice("Tied", [ids[1]], options=options[::-1])]
    rows = read([*records, choice("Dear", [ids[0]], options=options)], multi_label=multi_label)
    assert pairs(rows) == [("Dear", "Bill")]
    assert "disagree on 1 text" in rows.notes[0]


def test_other_options_are_another_question():
    records = [choice("Dear", ["Bill"]), choice("Dear", ["App"], options=[("App", "App"), ("Web", "Web")])]
    assert read(records, multi_label=True).labels == ["Bill", "App"]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("label", ["", " ", None, []])
def test_a_rejected_row_without_a_label_is_left_out(label, multi_label):
    rows = read([binary("Odd", label, "reject"), binary("Dear", "Bill", "accept")], multi_label=multi_label)
    assert pairs(rows) == [("Dear", "Bill")]
    assert reasons(rows) == {"Odd": "rejected by the annotator"}


def test_only_an_accepted_empty_choice_is_a_counter_example():
    records = [choice("Hello", []), choice("qwe", [], "ignore"), choice("Odd", ["Bill"], "reject")]
    rows = read([*records, choice("Dear and late", ["Bill", "Post"])], multi_label=True)
    assert pairs(rows) == [("Hello", ""), ("Dear and late", "Bill"), ("Dear and late", "Post")]
    assert reasons(rows) == {"qwe": "ignored by the annotator", "Odd": "rejected by the annotator"}


def test_numbered_options_are_named_as_the_annotator_saw_them():
    options = [(0, "Bills, fees"), (1, "Post")]
    rows = read([choice("Dear", [0], options=options), choice("Late", [1], options=options)])
    assert rows.labels == ["Bills, fees", "Post"]


def test_an_edited_answer_lets_no_rejected_row_in():
    rows = read([binary("Dear", "Bill", "Accept "), binary("Late", "Bill", "REJECT"), binary("Odd", "Bill", "maybe")])
    assert rows.texts == ["Dear"]
    assert reasons(rows) == {"Late": "rejected by the annotator", "Odd": "not annotated yet"}


def test_a_column_of_other_answers_leaves_out_nothing():
    records = {"text": ["May I?", "When?"], "label": ["Request", "Question"], "answer": ["reject", "Tomorrow"]}
    assert read(records).labels == ["Request", "Question"]
    assert read([binary("a", "x", "accept"), binary("b", "x", "reject")], label="answer").labels == ["accept", "reject"]


# spaCy


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_spacys_cats_are_classes_and_a_missing_one_is_not_checked(format):
    cats = {"Hello": {"Bill": 0, "Post": 0}, "Both": {"Bill": 1.0, "Post": True}, "Dear": {"Bill": 0.9}, "New": {}}
    rows = read([{"text": text, "cats": each} for text, each in cats.items()], format, multi_label=True)
    assert pairs(rows) == [("Hello", ""), ("Both", "Bill"), ("Both", "Post"), ("Dear", "Bill")]
    assert rows.unchecked == [[], ["Post"], ["Bill"], ["Post"]]
    assert reasons(rows) == {"New": "not annotated yet"}
    assert "scores other than 0 and 1" in rows.notes[-1]


def test_exclusive_cats_need_no_option_and_others_are_noticed():
    records = [{"text": "Dear", "cats": {"Bill": 1, "Post": 0}}, {"text": "Late", "cats": {"Bill": 0, "Post": 1}}]
    assert read(records).labels == ["Bill", "Post"]
    assert not looks_multi_label(read_document(saved(records), "in.json"))
    records.append({"text": "Both", "cats": {"Bill": 1, "Post": 1}})
    assert looks_multi_label(read_document(saved(records), "in.json"))


def test_a_cat_without_a_number_is_named():
    with pytest.raises(OwlError, match=r"item 1 of in\.json.*a number"):
        read([{"text": "Dear", "cats": {"Bill": "high"}}])


# Label Studio

VOTES = {
    "Majority": [["Post"], ["Bill"], ["Bill"]],
    "Tie": [["Bill"], ["Post"]],
    "Three ways": [["Bill"], ["Post"], ["App"]],
    "New": [],
    "Agreed": [["Post"], ["Post"]],
}


def task(text, values, **more):
    annotations = [{"result": [{"from_name": "area", "value": value}]} for value in values]
    return {"id": text, "data": {"text": text}, "annotations": annotations, **more}


def export(votes, form):
    """Return the records of one of Label Studio's exports, with their format."""
    if form == "full":
        return [task(text, [{"choices": each} for each in answers]) for text, answers in votes.items()], "json"
    records = []
    for id, (text, answers) in enumerate(votes.items()):
        for annotator, names in enumerate(answers):
            answer = {"choices": names} if len(names) > 1 else "".join(names)
            records.append({"text": text, "id": id, "area": answer, "annotator": annotator, "annotation_id": id})
        if not answers:
            records.append({"text": text, "id": id, "area": "", "annotator": "", "annotation_id": ""})
    return records, {"short": "json", "csv": "csv"}[form]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("form", ["full", "short", "csv"])
def test_label_studios_annotators_vote(form, multi_label):
    rows = read(*export(VOTES, form), multi_label=multi_label)
    assert pairs(rows) == [("Majority", "Bill"), ("Agreed", "Post")]
    left_out = {*rows.skipped()[["text", "reason"]].itertuples(index=False, name=None)}
    assert left_out >= {("Tie", "the annotators disagree"), ("Three ways", "the annotators disagree")}
    assert ("New", "not annotated yet") in left_out
    assert "disagree on 3 texts" in rows.notes[0]


@pytest.mark.parametrize("form", ["full", "short", "csv"])
def test_a_class_that_half_of_the_annotators_chose_is_not_checked(form):
    votes = {"Hello": [[], [], ["App"]], "Half": [["Bill", "Post"], ["Bill"]], "Both": [["Bill", "Post"]]}
    rows = read(*export(votes, form), multi_label=True)
    assert pairs(rows) == [("Hello", ""), ("Half", "Bill"), ("Both", "Bill"), ("Both", "Post")]
    assert rows.unchecked == [[], ["Post"], ["Post"], ["Bill"]]


def test_the_annotation_marked_as_ground_truth_decides():
    record = task("Dear", [{"choices": [name]} for name in ["Post", "Post", "Bill"]])
    record["annotations"][2]["ground_truth"] = True
    assert read([record]).labels == ["Bill"]


def test_a_taxonomys_path_is_a_class_with_levels():
    value = {"taxonomy": [["Order", "Late"], ["App"]]}
    short = [{"text": "a", "id": 1, "topic": [value], "annotator": 1, "annotation_id": 1}]
    for records, format in [([task("a", [value])], "json"), (short, "json"), (short, "csv")]:
        assert read(records, format, multi_label=True).labels == ["Order > Late", "App"]


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_short_form_is_read_when_the_data_has_its_own_id(multi_label):
    answers = [("Too dear for me", "Bill"), ("It came late", "Post")]
    records = [
        {"id": id, "Comment": text, "shop": f"s{id}", "topic": name, "annotator": 1, "annotation_id": id}
        | {"created_at": "today", "lead_time": 2.5}
        for id, (text, name) in enumerate(answers)
    ]
    assert pairs(read(records, multi_label=multi_label)) == answers


def test_annotators_vote_on_each_of_several_yes_or_no_questions():
    marks = [("yes", "yes"), ("yes", "no"), ("no", "no")]
    records = [
        {"text": "Dear", "id": 7, "Bill": bill, "Post": post, "annotator": who, "annotation_id": who}
        for who, (bill, post) in enumerate(marks)
    ]
    assert read(records, "csv", multi_label=True).labels == ["Bill"]


@pytest.mark.parametrize("ids", [{}, {"id": [1, 2]}])
@pytest.mark.parametrize(
    "column",
    [
        {"total_annotations": [2, 1]},
        {"total_annotations": [0, 1]},
        {"label disputed": ["no", "yes"]},
        {"label disputed": ["", ""]},
    ],
)
def test_a_columns_name_alone_makes_no_label_studio_export(column, ids):
    records = ids | {"text": ["Dear and late", "Slow"], "label": ["Bill|Post", "App"]} | column
    assert read(records, "csv", multi_label=True, label="label").labels == ["Bill", "Post", "App"]


# Options with commas, as online forms join them

OPTIONS = ["Bills, fees and refunds", "Post", "Cars, Vans, Bikes", "Shops (London, Leeds)", "Post, abroad", "App"]


def form(answers, **layout):
    records = [{"text": f"Answer {row}", "label": ", ".join(names)} for row, names in enumerate(answers)]
    return read(records, "csv", multi_label=True, **layout)


@pytest.mark.parametrize("seed", range(5))
def test_options_keep_their_commas(seed):
    chance = random.Random(seed)
    answers = [sorted(chance.sample(OPTIONS, chance.randint(1, 3)), key=OPTIONS.index) for _ in range(40)]
    rows = form(answers)
    assert rows.labels == [name for names in answers for name in names]
    assert all(f"“{name}”" in rows.notes[0] for name in OPTIONS if "," in name)


def test_known_classes_with_commas_are_found_in_a_single_cell():
    assert form([OPTIONS[:3]], classes=OPTIONS).labels == names_in(", ".join(OPTIONS[:3]), OPTIONS) == OPTIONS[:3]


@pytest.mark.parametrize("others", [[["Price"], ["Price", "Wifi"], ["Wifi"]], [["Price", "Wifi"], ["Wifi", "Price"]]])
def test_capitalised_classes_that_are_always_together_stay_apart_where_commas_separate(others):
    answers = [["Food", "Staff"]] * 3 + others
    assert form(answers).labels == [name for names in answers for name in names]


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("Food, Staff", [["Price"]]),
        ("food, staff", [["price"], ["price", "wifi"], ["wifi"]]),
        ("Food, Drink and Snacks", [["Price"], ["Price", "Wifi"], ["Wifi"]]),
    ],
)
def test_parts_that_are_joined_in_doubt_are_named(name, others):
    answers = [[name]] * 3 + others
    rows = form(answers)
    assert rows.labels == [name for names in answers for name in names]
    assert f"Took the commas in “{name}” as part of the name" in rows.notes[0]


def test_rare_classes_that_happen_to_stand_together_stay_apart():
    answers = [["Post"], ["App"], ["Post", "App"], ["Pool", "Spa"], ["Post", "app"]]
    rows = form(answers)
    assert rows.labels == [name for names in answers for name in names]
    assert not rows.notes
