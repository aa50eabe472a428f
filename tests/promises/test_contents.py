"""Promises 6 to 8: labels and texts are kept as they are, once, and whole."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import Classifier, Conflict

visible = st.text(max_size=12).map(lambda text: text + "x")


def test_6_labels_that_look_like_numbers_or_gaps_are_five_classes(tmp_path, tickets):
    labels = ["None", "NA", "007", "1.10", "1.1"]
    texts = tickets[0][::48]
    with Classifier.open(tmp_path / "odd.owl") as classifier:
        classifier.add(texts, labels)
    with Classifier.open(tmp_path / "odd.owl") as classifier:
        assert classifier.classes == sorted(labels)
        assert [(answer.label, answer.rejected) for answer in classifier.predict(texts)] == [(x, False) for x in labels]


@given(label=visible, text=visible)
def test_6_any_label_and_text_come_back_unchanged(label, text):
    classifier = Classifier()
    classifier.add([text], [label])
    assert [(example.text, example.label) for example in classifier.examples()] == [(text, label)]
    assert classifier.predict([text])[0].label == label


@given(rows=st.lists(st.tuples(st.sampled_from(["a b", "a  b ", "c", "d", ""]), st.sampled_from("xy")), max_size=8))
def test_7_importing_twice_changes_nothing(rows):
    texts, labels = [text for text, _ in rows], [label for _, label in rows]
    classifier = Classifier()
    first = classifier.add(texts, labels)
    before = classifier.examples(), classifier.revision, classifier.history
    second = classifier.add(texts, labels)
    assert (classifier.examples(), classifier.revision, classifier.history) == before
    assert first.total + first.duplicates + first.blank + len(first.outvoted) == len(rows)
    assert (second.total, second.duplicates) == (0, first.total + first.duplicates)


def test_7_the_same_text_under_two_classes_is_reported(support, tickets):
    stored, label = tickets[0][0], tickets[1][0]
    report = support.add([stored, "new text", "new  text"], ["Zebra", "b", "a"])
    assert report.conflicts == (Conflict(stored, (label, "Zebra")), Conflict("new text", ("a", "b")))


@pytest.mark.every_preset
def test_8_the_end_of_a_long_text_counts(encoder):
    opening = "Thank you for your earlier message, which I have read with interest. " * 40
    about_a_crash = opening + "The app crashes and freezes every time I open it on my phone. " * 40
    opening_alone, whole, crash = encoder.encode([opening, about_a_crash, "the app crashes"])
    assert whole @ crash > opening_alone @ crash + 0.2


def test_8_a_long_example_is_stored_whole():
    classifier, text = Classifier(), "word " * 3000 + "end"
    classifier.add([text], ["long"])
    assert classifier.examples()[0].text == text
