"""The assistant's labels teach in full, until people's checks speak against them."""

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier


@pytest.fixture(params=[False, True], ids=["one class", "several"])
def frame(request, tickets):
    """Return a function that makes a workspace with the tickets' classes and no examples."""

    def make():
        classifier = Classifier(multi_label=request.param)
        classifier.add_frame(dict.fromkeys(tickets[1], ""))
        return classifier

    return make


def assisted(classifier, tickets, labels):
    """Store the assistant's labels of every other ticket."""
    texts, _, vectors = tickets
    classifier.add(texts[::2], labels[::2], vectors[::2], proposed="assistant")
    return classifier


def at_random(labels):
    return np.random.default_rng(0).permutation(labels).tolist()


def test_the_labels_teach_as_checked_ones_do_but_are_never_certain(frame, tickets):
    texts, labels, vectors = tickets
    classifier, checked = assisted(frame(), tickets, labels), frame()
    checked.add(texts[::2], labels[::2], vectors[::2])
    answers, as_checked = classifier.predict(texts, vectors), checked.predict(texts, vectors)
    assert np.mean([one.best_label == other.best_label for one, other in zip(answers, as_checked, strict=True)]) > 0.97
    assert [each.label for each in answers[::2]] == labels[::2]
    assert 0.65 < max(each.probability for each in answers) <= 0.9 + 1e-6
    assert not any(each.tested for each in classifier.health().classes)
    assert "language model" in classifier.census(texts, vectors).note
    assert checked.assistant_agreement() is None


def test_a_label_decides_its_row_beside_many_checked_examples(frame, tickets):
    texts, labels, vectors = tickets
    classifier = assisted(frame(), tickets, labels)
    classifier.add(texts[1::2], labels[1::2], vectors[1::2])
    classifier.add(["the thing from last week again"], [labels[0]], proposed="assistant")
    assert classifier.assistant_agreement().weight == 1
    assert classifier.predict(["the thing from last week again"])[0].label == labels[0]


def test_checks_of_other_texts_leave_a_useless_assistant_no_effect(frame, tickets):
    texts, labels, vectors = tickets
    classifier, alone = assisted(frame(), tickets, at_random(labels)), frame()
    rows = [row for row in range(1, len(texts), 2) if labels[row] != labels[0]]  # One class is left with its name.
    for each in classifier, alone:
        each.add([texts[row] for row in rows], [labels[row] for row in rows], vectors[rows])
    agreement = classifier.assistant_agreement()
    assert (agreement.weight, agreement.checks, agreement.share) == (0, 0, None)
    assert "no longer uses them" in str(agreement)
    found = [[answer.probability for answer in each.predict(texts, vectors)] for each in (classifier, alone)]
    assert np.ptp(found, axis=0).max() < 1e-3


@pytest.mark.parametrize(("sampled", "checks", "weight"), [(True, 24, 0), (False, 0, 1)], ids=["random", "corrections"])
def test_only_random_checks_measure_the_agreement(frame, tickets, sampled, checks, weight):
    """The person meets 22 wrong labels and 2 right ones. As corrections, they say nothing about the many others."""
    texts, labels, _ = tickets
    rows = np.random.default_rng(0).permutation(range(0, len(texts), 2))[:24].tolist()
    classes, given = sorted(set(labels)), list(labels)
    for row in rows[2:]:
        given[row] = classes[classes.index(labels[row]) - 1]
    classifier = assisted(frame(), tickets, given)
    file = classifier.keep(pd.DataFrame({"text": texts}), "tickets")
    file.note(rows, [labels[row] for row in rows], sampled=sampled)
    agreement = classifier.assistant_agreement()
    assert (agreement.checks, agreement.agreed, agreement.weight) == (checks, 2 * sampled, weight)
    assert ("agreed with 2 of 24 random checks: 8%, probably between 2% and 26%" in str(agreement)) == sampled

    classifier.undo()
    assert classifier.assistant_agreement().weight == 1


def test_the_labels_never_narrow_an_interval_as_checked_ones_do(frame, tickets):
    texts, labels, vectors = tickets
    checked = frame()
    checked.add(texts[::2], labels[::2], vectors[::2])
    for rows in slice(0, None, 2), slice(1, None, 2):  # The labelled texts themselves, and then the others.
        rough, sure = (
            each.shares(texts[rows], vectors[rows]) for each in (assisted(frame(), tickets, labels), checked)
        )
        for label in checked.classes:
            assert rough[label].high - rough[label].low > sure[label].high - sure[label].low
