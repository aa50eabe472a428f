import pytest

from owl_core import Classifier
from owl_core.workspace import consequences

PARCEL, JOB, GIFT = "Where is my parcel?", "Are you hiring?", "Do you sell gift cards?"


@pytest.fixture
def small():
    classifier = Classifier()
    texts, labels = [PARCEL, "My parcel is late", JOB, GIFT], ["Delivery", "Delivery", "Jobs", "Gift cards"]
    classifier.add(texts, labels, descriptions={"Gift cards": "Vouchers"})
    return classifier


@pytest.mark.parametrize(
    ("text", "words", "classes"),
    [(PARCEL, None, 3), (JOB, "the class would be deleted", 2), (GIFT, "from its description alone", 3)],
)
def test_what_is_said_of_taking_an_example_is_what_happens(small, text, words, classes):
    [example] = small.examples(containing=text)
    assert [words in each for each in consequences.warnings_for_taking_examples(small, [example.label])] == [
        True
    ] * bool(words)
    small.remove_examples([example.id])
    assert len(small.classes) == classes


def test_a_conflict_is_foreseen_in_an_edit_and_in_an_addition(small):
    [job] = small.examples("Jobs")
    small.add_counter_examples(["Nice weather"])
    assert "“Delivery” has this text too" in consequences.warnings_for_edit(small, job, f" {PARCEL}")[0]
    assert "counter-example" in consequences.warnings_for_edit(small, job, "Nice weather")[0]
    assert consequences.warnings_for_edit(small, job, "parcel") == consequences.warnings_for_edit(small, job, JOB) == []
    assert "“Delivery” and “Jobs”" in consequences.warnings_for_addition(small.preview([PARCEL], ["Jobs"]))[0]
    assert consequences.warnings_for_addition(small.preview(["Any vacancies?"], ["Jobs"])) == []


@pytest.mark.parametrize(("name", "twins"), [("gift cards", 1), ("GiftCards", 1), ("Gift cards", 0), ("Gifts", 0)])
def test_a_twin_is_pointed_out(name, twins):
    assert len(consequences.warnings_for_name(name, ["Gift cards", "Jobs"])) == twins


def test_the_texts_that_go_with_a_class_are_counted_beforehand_if_they_speak_against_others(small):
    assert consequences.warnings_for_removing_class(small, "Delivery") == []
    small.multi_label = True
    small.add([PARCEL], [["Jobs"]])
    assert consequences.warnings_for_removing_class(small, "Delivery")[0].startswith("1 text with no other class")
    small.remove_class("Delivery")
    assert {each.text for each in small.examples()} == {PARCEL, JOB, GIFT}
