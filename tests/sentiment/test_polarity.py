import gc

import numpy as np
import pytest

from owl_core import Classifier, OwlError, Sentiment
from owl_core.classifier import store_of
from owl_core.sentiment import Clauses, SentimentModel

EXAMPLES = {
    "Staff": ["The nurses looked after me", "The receptionist was rude", "Friendly staff"],
    "Food": ["Dinner was served at six", "The soup was cold", "Tasty food"],
}


@pytest.fixture
def clf():
    classifier = Classifier()
    classifier.add(*zip(*[(text, label) for label, texts in EXAMPLES.items() for text in texts], strict=True))
    return classifier


def of(clf, text, label):
    return clf.sentiments([text], [label])[0][label]


@pytest.mark.parametrize(
    ("text", "praise", "criticism"),
    [
        ("Lovely nurses, but the food was awful", "Lovely nurses", "the food was awful"),
        ("Awful food. Lovely nurses!", "Lovely nurses!", "Awful food."),
        ("great staff, terrible food", "great staff", "terrible food"),
        ("Great staff and terrible food", "Great staff", "terrible food"),
        ("The staff were kind despite the dreadful meals", "The staff were kind", "despite the dreadful meals"),
    ],
)
def test_one_text_praises_one_class_and_faults_another(clf, text, praise, criticism):
    [found] = clf.sentiments([text], [["Staff", "Food"]])
    assert [(each.polarity, each.phrase) for each in found.values()] == [("positive", praise), ("negative", criticism)]


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("The food was not good", "negative"),
        ("If you want good food, go elsewhere", "negative"),
        ("The meal was an hour late", "negative"),
        ("Long queues", "negative"),
        ("Nothing but praise for the food", "positive"),
        ("The food was tasty but the food was cold", "mixed"),
        ("Lunch is at noon. The nurses were rude.", "neutral"),
        ("Meals are brought on a trolley", "neutral"),
        ("La comida era muy mala y estaba fría", None),
        ("👍", "positive"),
        ("👎", "negative"),
        ("😡😡", "negative"),
        ("🚲", "neutral"),
        ("7", "neutral"),
        ("Pas bon du tout", None),
        ("很好吃", None),
        (" ", None),
    ],
)
def test_each_kind_of_text_gets_its_polarity(clf, text, polarity):
    found = of(clf, text, "Food")
    assert found.polarity == polarity
    assert found.probability == max(found.probabilities)
    assert sum(found.probabilities) == pytest.approx(1 if polarity else 0)


def test_the_classes_are_by_default_the_predicted_ones(clf):
    liked, unknown = clf.sentiments(["Very tasty food", "Quantum chromodynamics on a lattice"])
    assert ({label: each.polarity for label, each in liked.items()}, unknown) == ({"Food": "positive"}, {})
    assert clf.sentiments([]) == []


def test_a_lone_class_with_only_a_name_finds_its_clause():
    clf = Classifier()
    clf.describe_class("Parking")
    found = of(clf, "The doctor was wonderful. The car park is far too small.", "Parking")
    assert (found.polarity, found.phrase) == ("negative", "The car park is far too small.")


def test_a_label_holds_for_its_text_and_teaches_its_paraphrases_until_undone(clf):
    text, alike = "Meals are brought on a trolley", "Meals are brought in on a trolley"
    clf.label_sentiments([text, "很好吃"], [{"Food": "negative"}, {"Food": "positive"}])
    assert of(clf, text, "Food") == Sentiment("negative", 1, text, True, (0, 1, 0, 0))
    assert (of(clf, alike, "Food").polarity, of(clf, alike, "Food").checked) == ("negative", False)
    assert of(clf, "很好吃", "Food").polarity == of(clf, "The food was superb", "Food").polarity == "positive"
    assert of(clf, text, "Staff").polarity == "neutral"
    clf.undo()
    assert of(clf, alike, "Food").polarity == "neutral"


def test_held_out_probabilities_are_those_without_the_labels_of_the_text(clf):
    text, truth = "Meals are brought by the staff", {"Food": "negative", "Staff": "positive"}
    clf.label_sentiments(["Meals are brought on a trolley"], [{"Food": "positive"}])
    without = [each.probabilities for each in clf.sentiments([text], [list(truth)])[0].values()]
    clf.label_sentiments([text], [truth])
    held_out = SentimentModel.of(store_of(clf).snapshot()).held_out()
    rows = [list(zip(held_out.texts, held_out.labels, strict=True)).index((text, label)) for label in truth]
    assert held_out.truth[rows].tolist() == [1, 0]
    assert held_out.probabilities[rows] == pytest.approx(np.array(without), abs=1e-4)


def test_stored_clauses_give_the_same_answers_and_fit_only_their_texts(clf):
    texts = ["Lovely nurses, but the food was awful", "", "Awful food. Lovely nurses!"]
    stored, model = Clauses.of(texts, clf.encoder).to_bytes(), SentimentModel.of(store_of(clf).snapshot())
    some = Clauses.from_bytes(stored, texts, "fast").take([2, 1, 0])
    assert model.sentiments(some, [["Food"]] * 3) == clf.sentiments(texts[::-1], ["Food"] * 3)
    for stale in [(stored[:-1], texts, "fast"), (stored, texts[::-1], "fast"), (stored, texts, "accurate")]:
        assert Clauses.from_bytes(*stale) is None


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(["Fod"], "Did you mean “Food”"), (["Food", "Food"], "2 texts"), ("Food", "a list"), ([[3]], "strings")],
)
def test_labels_that_do_not_fit_are_refused(clf, labels, cause):
    with pytest.raises(OwlError, match=cause):
        clf.sentiments(["Tasty"], labels)


def test_no_clauses_of_a_forgotten_text_stay_in_memory(clf):
    def is_remembered():
        gc.collect()
        return any("Quillfeather" in "".join(each.texts) for each in gc.get_objects() if type(each) is Clauses)

    clf.label_sentiments(["Nurse Quillfeather was kind"], [{"Staff": "positive"}])
    of(clf, "Friendly nurses", "Staff")
    assert is_remembered()
    clf.forget("Quillfeather")
    assert not is_remembered()
