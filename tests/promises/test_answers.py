"""Promises 1 to 5: what an answer depends on, and what is accepted and rejected."""

import numpy as np
import pytest

from owl_core import Classifier

pytestmark = pytest.mark.every_preset

PARAPHRASES = {
    "My card gets declined every time I try to check out": "Payment declined",
    "The password reset email never arrived, and I checked my spam": "Password reset",
    "The box arrived crushed and the lamp in it is bent": "Damaged item",
    "Your app closes whenever I upload a picture": "App crash",
}
NONSENSE = ["asdf ghjk qwer", "xkcdq zzvb plmw", "?!?!", "42", "3.14159", "20240131"]
OTHER_SUBJECTS = [
    "The Treaty of Westphalia ended the Thirty Years' War",
    "Simmer the lentils for twenty minutes and season with cumin",
    "Who won the football match last night?",
]


@pytest.fixture(scope="module")
def queries(encoder, incoming):
    texts = [row["text"] for row in incoming]
    return texts, encoder.encode(texts)


def assert_same_answers(one, other):
    assert [answer.best_label for answer in one] == [answer.best_label for answer in other]
    np.testing.assert_allclose([a.probability for a in one], [a.probability for a in other], atol=1e-3)


def with_rows(preset, tickets, rows):
    texts, labels, vectors = tickets
    classifier = Classifier(preset)
    classifier.add([texts[row] for row in rows], [labels[row] for row in rows], vectors[rows])
    return classifier


def rows_of(tickets, label):
    return [row for row, other in enumerate(tickets[1]) if other == label]


@pytest.mark.parametrize("cut", [1, 100, 239])
def test_1_the_order_and_grouping_of_examples_changes_no_answer(preset, support, tickets, queries, cut):
    texts, labels, vectors = tickets
    first, second = np.split(np.random.default_rng(cut).permutation(len(texts)), [cut])
    shuffled = with_rows(preset, tickets, first)
    shuffled.predict(["warm the statistics"])
    shuffled.add([texts[row] for row in second], [labels[row] for row in second], vectors[second])
    assert_same_answers(shuffled.predict(*queries), support.predict(*queries))


def test_1_order_changes_no_answer_in_a_class_too_large_to_read_whole(preset, tickets, queries):
    texts, _, vectors = tickets
    lumped = (texts, ["large"] * 200 + ["small"] * 40, vectors)
    rows = np.arange(len(texts))
    assert_same_answers(
        with_rows(preset, lumped, rows).predict(*queries), with_rows(preset, lumped, rows[::-1]).predict(*queries)
    )


def test_1_the_batch_changes_no_answer(support, queries, encode_afresh):
    everything, random = support.predict(*queries), np.random.default_rng(0)
    for rows in (random.integers(100, size=size) for size in (1, 1, 1, 2, 3, 5, 8, 13)):
        assert_same_answers(support.predict([queries[0][row] for row in rows]), [everything[row] for row in rows])


def test_1_reopening_changes_no_answer_and_predicting_writes_nothing(preset, tmp_path, support, tickets, queries):
    path = tmp_path / "support.owl"
    with Classifier.open(path, preset) as saved:
        saved.add(*tickets)
    before = path.read_bytes(), path.stat().st_mtime_ns
    with Classifier.open(path) as reopened:
        assert_same_answers(reopened.predict(*queries), support.predict(*queries))
        reopened.explain("Where is my parcel?")
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert list(tmp_path.iterdir()) == [path]


def test_1_adding_a_class_and_removing_it_restores_the_answers(support, queries):
    before = support.predict(*queries)
    support.add(["When do you open?", "Are you open on Sundays?", "What time do you close?"], ["Hours"] * 3)
    assert "Hours" in {answer.label for answer in support.predict(*queries)}
    support.remove_class("Hours")
    assert_same_answers(support.predict(*queries), before)


def test_2_a_text_is_rejected_exactly_when_no_class_is_above_a_half(support, queries):
    answers = support.predict(*queries)
    assert {answer.rejected for answer in answers} == {True, False}
    assert all((answer.label is None) == (answer.probability <= 0.5) for answer in answers)


def test_2_a_moved_threshold_is_used_and_saved(preset, tmp_path, tickets, queries):
    with Classifier.open(tmp_path / "support.owl", preset) as classifier:
        classifier.add(*tickets)
        before = classifier.predict(*queries)
        classifier.threshold = 0.9
    with Classifier.open(tmp_path / "support.owl") as classifier:
        after = classifier.predict(*queries)
    assert [answer.rejected for answer in after] == [answer.probability <= 0.9 for answer in before]
    assert sum(answer.rejected for answer in after) > sum(answer.rejected for answer in before)


@pytest.mark.parametrize("examples", [1, 2, 20])
def test_3_one_class_works_with_any_number_of_examples(preset, examples, tickets):
    classifier = Classifier(preset)
    classifier.add(["My card keeps getting declined at checkout"], ["Payment declined"])
    rows = rows_of(tickets, "Payment declined")[: examples - 1]
    classifier.add([tickets[0][row] for row in rows], ["Payment declined"] * len(rows))
    alike, *others = classifier.predict([next(iter(PARAPHRASES)), *NONSENSE, *OTHER_SUBJECTS])
    assert alike.label == "Payment declined"
    assert all(answer.rejected for answer in others)


def test_3_three_examples_hold_their_own_beside_five_hundred(preset, tickets, incoming):
    late = [tickets[0][row] for row in rows_of(tickets, "Late delivery")]
    openings, endings = ["", "Hi, ", "Hello. ", "Urgent: ", "Sorry, "], ["", " thanks", " please help", " again", "!!"]
    large = [opening + text + ending for text in late for opening in openings for ending in endings]
    classifier = with_rows(preset, tickets, rows_of(tickets, "Damaged item")[:3])
    classifier.add(large, ["Late delivery"] * len(large))
    assert classifier.class_sizes == {"Damaged item": 3, "Late delivery": 500}
    answers = classifier.predict(row["text"] for row in incoming if row["expected"] == "Damaged item")
    assert {answer.best_label for answer in answers} == {"Damaged item"}
    assert np.mean([answer.label == "Damaged item" for answer in answers]) > 0.5


@pytest.mark.parametrize("other_classes", [0, 1988])
def test_4_stored_examples_and_paraphrases_are_accepted_and_the_rest_rejected(support, tickets, other_classes):
    random = np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(other_classes, tickets[2].shape[1])), 3, axis=0)
    labels = [str(row // 3) for row in range(len(vectors))]
    support.add([f"filler {row}" for row in range(len(vectors))], labels, vectors + random.normal(size=vectors.shape))
    assert [answer.label for answer in support.predict(tickets[0], tickets[2])] == tickets[1]
    assert [answer.label for answer in support.predict(PARAPHRASES)] == list(PARAPHRASES.values())
    assert [text for text in NONSENSE + OTHER_SUBJECTS if not support.predict([text])[0].rejected] == []


def test_4_holds_among_two_classes(preset, tickets):
    rows = rows_of(tickets, "App crash") + rows_of(tickets, "Damaged item")
    classifier = with_rows(preset, tickets, rows)
    assert [classifier.explain(tickets[0][row]).prediction.label for row in rows] == [tickets[1][row] for row in rows]
    assert all(answer.rejected for answer in classifier.predict(NONSENSE + OTHER_SUBJECTS))


def test_4_a_paraphrase_of_an_example_unlike_its_class_is_accepted(support):
    support.add(["The courier left my parcel on the roof of the garden shed"], ["Invoice copy"])
    assert support.predict(["The courier left the parcel on the roof of my garden shed"])[0].label == "Invoice copy"


def test_4_a_text_that_two_classes_hold_is_rejected_and_both_are_named(support, tickets):
    support.add([tickets[0][0]], ["Another"])
    explanation = support.explain(tickets[0][0])
    assert explanation.prediction.rejected
    assert support.predict([tickets[0][0]])[0].rejected
    assert "Another" in explanation.reason
    assert tickets[1][0] in explanation.reason


def test_4_an_empty_text_is_rejected_with_that_as_its_reason(support):
    support.threshold = 0
    for text in "", "   ", "\n\t", "\u200b\u00a0":
        assert support.predict([text])[0].rejected
        assert "empty" in support.explain(text).reason


def test_5_the_tallest_bar_is_the_predicted_class(support, queries):
    explanations = [support.explain(text) for text in queries[0][::3]]
    assert {each.prediction.rejected for each in explanations} == {True, False}
    assert_same_answers([each.prediction for each in explanations], support.predict(*queries)[::3])
    for explanation in explanations:
        bars = explanation.probabilities
        assert sorted(bars) == support.classes
        assert max(bars, key=bars.get) == explanation.prediction.best_label


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("classes", "examples"), [(1, 1), (1, 5), (2, 1), (3, 2)])
def test_4_the_smallest_workspaces_reject_nonsense_whatever_their_classes(preset, tickets, classes, examples, named):
    texts, labels, vectors = tickets
    strays = NONSENSE + OTHER_SUBJECTS
    accepted = []
    for first in range(0, 240, 20):
        rows = [(first + 20 * number + row) % 240 for number in range(classes) for row in range(examples)]
        classifier = Classifier(preset)
        classifier.add([texts[r] for r in rows], [labels[r] if named else str(r // 20) for r in rows], vectors[rows])
        accepted += [text for text, a in zip(strays, classifier.predict(strays), strict=True) if not a.rejected]
    assert set(accepted) & set(NONSENSE) == set()
    assert len(accepted) <= (0 if named else 4)  # Of 36. One example and no name say little about where a subject ends.


def test_4_numbers_are_classified_where_examples_are_numbers_too(support):
    support.add(["555-0101", "555-0142", "555-0177", "555-0190"], ["Phone number"] * 4)
    assert support.predict(["555-0163"])[0].label == "Phone number"
