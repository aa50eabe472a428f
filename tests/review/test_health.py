import pytest

from owl_core import Classifier
from owl_core.review.leave_out import leave_out

PARCEL = "My parcel is two weeks late and has still not been delivered"


def test_every_example_is_tested_and_nothing_changes(support):
    revision, health = support.revision, support.health()
    assert not health.duplicates
    assert sum(each.tested for each in health.classes) == 240
    assert [each.recall for each in health.classes] == sorted(each.recall for each in health.classes)
    assert support.revision == revision


def test_a_planted_mislabel_is_the_first_suspect(support):
    support.add([PARCEL], ["Password reset"])
    suspect = support.health().suspects[0]
    assert (suspect.example.text, suspect.claimed_by) == (PARCEL, "Late delivery")


def test_a_class_split_in_two_is_the_most_confused_pair(support):
    support.move_examples([example.id for example in support.examples("App crash")[::2]], "App failure")
    pair = support.health().confusions[0]
    assert pair.labels == ("App crash", "App failure")
    assert [pair.other(label) for label in pair.labels] == ["App failure", "App crash"]


def test_a_text_in_two_classes_is_a_duplicate_and_no_suspect(support):
    support.add([PARCEL, PARCEL.replace(" ", "  ")], ["Late delivery", "App crash"])
    health = support.health()
    [copies] = health.duplicates
    assert {copy.label for copy in copies} == {"Late delivery", "App crash"}
    assert not {suspect.example for suspect in health.suspects} & set(copies)


def test_tiny_classes_need_examples_and_a_class_of_one_has_no_recall(support):
    support.add(["Are you hiring?", "Do you gift wrap?", "Can it be wrapped as a present?"], ["Jobs", "Gifts", "Gifts"])
    jobs, gifts, *_ = support.health().needing_examples
    assert (jobs.label, jobs.recall, gifts.label) == ("Jobs", None, "Gifts")


def test_a_workspace_of_one_example_gets_an_answer():
    with Classifier() as classifier:
        classifier.add([PARCEL], ["Late"])
        assert classifier.health().summary == "No class has examples enough to be tested. 1 finding to look at."


def test_leaving_out_answers_as_really_removing_the_example_does(support):
    for left_out in leave_out(support._judge(), ["Refund request"])[::4]:
        support.remove_examples([left_out.example.id])
        [really] = support.predict([left_out.example.text])
        support.undo()
        assert left_out.prediction.best_label == really.best_label
        assert left_out.prediction.probability == pytest.approx(really.probability, abs=0.01)
