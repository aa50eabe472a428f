"""Labels that nobody has checked teach, but make nothing certain and measure nothing."""

import numpy as np
import pytest

from owl_core import Classifier
from owl_core.errors import OwlError

DAMAGED, LATE = "Damaged item", "Late delivery"
NON_ANSWERS = ["no comment", "nothing to add", "not applicable"]


@pytest.fixture(params=[False, True], ids=["one class", "several"])
def guessed(request, tickets):
    """Every other ticket is a guess, and so are some non-answers. The proposal for late deliveries took two classes."""
    texts, labels, vectors = (each[::2] for each in tickets)
    with Classifier(multi_label=request.param) as classifier:
        classifier.add(texts, [LATE if label == DAMAGED else label for label in labels], vectors, proposed=True)
        classifier.add(NON_ANSWERS, [[]] * 3, proposed=True)
        yield classifier


def test_guesses_code_their_file_with_modest_probabilities(guessed, tickets):
    texts, labels, vectors = tickets
    answers = guessed.predict(texts, vectors)
    assert max(each.probability for each in answers) <= 0.65 + 1e-6
    assert not any(each.rejected for each in answers[::2])
    assert np.mean([each.label == label for each, label in zip(answers[1::2], labels[1::2], strict=True)]) > 0.5


def test_a_guessed_non_answer_is_rejected_but_not_ruled_out(guessed):
    for answer in guessed.predict(NON_ANSWERS):
        assert answer.outcome == "unknown"
        assert answer.probability > 0
    assert "isn't checked yet" in guessed.explain(NON_ANSWERS[0]).reason


def test_only_checking_a_guess_makes_it_certain(guessed):
    text = guessed.examples(LATE)[0].text
    before = guessed.explain(text)
    assert (before.held_by, before.guessed_as) == ((), (LATE,))
    assert "isn't checked yet" in before.reason
    assert not before.scores[0].neighbours[0].checked

    guessed.add([text], [LATE])
    after = guessed.explain(text)
    assert (after.held_by, after.prediction.probability) == ((LATE,), 1)
    assert after.scores[0].neighbours[0].checked


def test_only_checked_texts_measure_errors(guessed):
    health = guessed.health()
    assert {each.label: each.examples for each in health.classes} == guessed.class_sizes
    assert not any(each.tested for each in health.classes)
    assert not guessed.held_out().target(0.8).supported
    with pytest.raises(OwlError, match="checked"):
        guessed.evaluate_hiding([LATE])

    guessed.add([each.text for each in guessed.examples(LATE)[:4]], [LATE] * 4)
    assert sum(each.tested for each in guessed.health().classes) == 4


def test_a_guessed_text_is_still_worth_asking_about(guessed):
    texts = [each.text for each in guessed.examples(LATE)[:6]]
    guessed.add(texts[:3], [LATE] * 3)
    assert sorted(guessed.suggest(texts, 3)) == [3, 4, 5]


def test_wrong_guesses_give_way_to_checked_labels(guessed, tickets):
    texts, labels, vectors = tickets
    lumped = [text for text, label in zip(texts[::2], labels[::2], strict=True) if label == DAMAGED]
    assert {each.label for each in guessed.predict(lumped)} == {LATE}
    guessed.add(texts[1::2], labels[1::2], vectors[1::2])
    assert np.mean([each.best_label == DAMAGED for each in guessed.predict(lumped)]) > 0.5


def test_the_order_of_the_guesses_and_reopening_change_nothing(tickets):
    texts, labels, vectors = tickets
    found = []
    for step in 1, -1:
        with Classifier() as classifier:
            classifier.add(texts[::step], labels[::step], vectors[::step], proposed=True)
            classifier.add(texts[::4], labels[::4], vectors[::4])
            with Classifier.from_bytes(classifier.to_bytes()) as copy:
                found += [[each.probability for each in one.predict(texts, vectors)] for one in (classifier, copy)]
    assert np.ptp(found, axis=0).max() < 1e-3
