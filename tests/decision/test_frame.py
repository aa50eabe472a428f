"""Classes that began as a list of names are expected to cover their file."""

import pandas as pd
import pytest

from owl_core import Classifier

NAMES = "Food", "Staff", "Cleanliness", "Noise", "Price", "Bed", "Check-in", "Location", "Bathroom"
COMMENTS = {
    "The scrambled eggs were cold and the coffee tasted burnt": "Food",
    "Our waiter and the manager were both rude to us": "Staff",
    "There was dust everywhere and stains on the carpet": "Cleanliness",
    "We could hear the neighbours shouting all night": "Noise",
    "It is far too expensive for what you get": "Price",
    "The mattress sagged and the pillows were lumpy": "Bed",
    "The shower drain was blocked": "Bathroom",
}
UNRELATED = ["Saturn's rings consist mostly of ice", "We prove a lower bound for sparse matrix multiplication"]


def frame(classifier, names=NAMES):
    for name in names:
        classifier.describe_class(name)
    return classifier


def unknown_chances(classifier, texts=COMMENTS):
    return [answer.unknown_probability for answer in classifier.predict(texts)]


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_frame_covers_related_texts_and_rejects_unrelated_ones(multi_label):
    classifier = frame(Classifier(multi_label=multi_label))
    answers = classifier.predict(COMMENTS)
    assert [answer.best_label for answer in answers] == list(COMMENTS.values())
    assert "unknown" not in [answer.outcome for answer in answers]
    assert {answer.outcome for answer in classifier.predict(UNRELATED)} == {"unknown"}


def test_a_multi_label_frame_finds_both_subjects_of_a_text():
    [answer] = frame(Classifier(multi_label=True)).predict(["The food was awful. The staff were friendly."])
    assert set(answer.labels) == {"Food", "Staff"}


def test_it_stays_a_frame_with_an_example_in_every_class_and_after_reopening(tmp_path):
    examples, names = list(COMMENTS), list(COMMENTS.values())
    related = ["The room was nothing like the photos", "We waited an hour for our luggage", "The towels smelled"]
    with Classifier.open(tmp_path / "hotel.owl") as classifier, Classifier() as plain:
        frame(classifier, names).add(examples, names)
        plain.add(examples, names)
        before = unknown_chances(classifier, related)
        assert sum(before) < sum(unknown_chances(plain, related)) / 2
    with Classifier.open(tmp_path / "hotel.owl") as classifier:
        assert unknown_chances(classifier, related) == pytest.approx(before, abs=1e-3)


def test_a_class_of_a_frame_outlives_its_last_example():
    classifier = frame(Classifier())
    classifier.add(["The soup was cold", "The lift was loud"], ["Food", "Noise"])
    soup, lift = classifier.examples()
    classifier.remove_examples([soup.id])
    classifier.move_examples([lift.id], "Location")
    assert classifier.class_sizes == dict.fromkeys(NAMES, 0) | {"Location": 1}


def test_a_described_class_does_not_make_a_frame_of_examples():
    classifier, related = Classifier(), ["The room was nothing like the photos", "We waited an hour for our luggage"]
    classifier.add(list(COMMENTS), list(COMMENTS.values()))
    before = unknown_chances(classifier, related)
    classifier.describe_class("Gift cards")
    assert min(before) > 0.4
    assert unknown_chances(classifier, related) == pytest.approx(before, abs=0.1)


def test_siblings_with_the_same_last_level_are_told_apart_by_their_parents():
    classifier = frame(Classifier(), ["Food > Price", "Food > Taste", "Parking > Price", "Parking > Space"])
    answers = classifier.predict(["Dinner cost too much", "The garage charges too much for a car"])
    assert [answer.best_label for answer in answers] == ["Food > Price", "Parking > Price"]


@pytest.mark.parametrize(("label", "direction"), [(None, 1), ("Location", -1)])
def test_random_checks_teach_the_share_of_no_class(label, direction):
    texts = [f"Our flight number was {number}" for number in range(10)] + ["The room was nothing like the photos"]
    found = {}
    for sampled in False, True:
        classifier = frame(Classifier())
        file = classifier.keep(pd.DataFrame({"text": texts}), "week")
        file.note(range(10), [label] * 10, sampled=sampled)
        [answer] = classifier.predict(texts[-1:])
        found[sampled] = answer.unknown_probability
        assert file.answers()["probability"].iloc[-1] == pytest.approx(answer.probability, abs=1e-3)
    assert direction * (found[True] - found[False]) > 0.01
