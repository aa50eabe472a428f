"""Shares where the examples came from proposals, so that their labels agree with each other and may all be wrong."""

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier
from owl_core.accepting_proposals import Draft
from owl_core.classifier import inbox_of
from owl_core.reporting import build
from owl_core.reporting.counting import census_of

DAMAGED, LATE = "Damaged item", "Late delivery"


@pytest.fixture(params=[False, True], ids=["one class", "several"])
def lumped(request, tickets):
    """Half of each class's texts are examples, and one proposal has lumped two classes together."""
    texts, labels, vectors = tickets
    with Classifier(multi_label=request.param) as classifier:
        classifier.keep(pd.DataFrame({"text": texts}), "May", "text", vectors)
        given = [LATE if label == DAMAGED else label for label in labels[::2]]
        classifier.add(texts[::2], given, vectors[::2], proposed=True)
        yield classifier


def test_the_intervals_hold_the_truth_and_random_checks_move_and_narrow_them(lumped, tickets):
    file, labels = lumped.files["May"], [None if label == DAMAGED else label for label in tickets[1]]
    before = census_of(file).shares()[LATE]
    assert before.low < 1 / 12 < 0.11 < before.estimate
    assert "never checked" in build(lumped, file).notes[0]

    rows = np.random.default_rng(1).permutation(len(labels))[:80].tolist()
    file.note(rows, [labels[row] for row in rows], sampled=True)
    census = census_of(file)
    after = census.shares()[LATE]
    assert after.low < 1 / 12 < after.high
    assert abs(after.estimate - 1 / 12) < (before.estimate - 1 / 12) / 2
    assert after.high - after.low < (before.high - before.low) / 2
    assert "80 random checks" in census.note
    assert census.shares(rows)[LATE].high == pytest.approx(np.mean([labels[row] == LATE for row in rows]))
    twice = type(census).joined([census, census.part(np.arange(len(census))[::-1])]).shares()
    assert twice[LATE].estimate == pytest.approx(after.estimate, abs=0.02)
    assert lumped.multi_label or sum(share.estimate for share in twice.values()) == pytest.approx(1)


def test_the_doubt_holds_for_other_texts_and_copies_and_ends_once_a_person_has_labelled_them(lumped, tickets, incoming):
    texts = [row["text"] for row in incoming]
    assert not Classifier.from_bytes(lumped.to_bytes()).census(texts).is_corrected
    lumped.add(*tickets, move=True)
    assert lumped.census(texts).is_corrected
    lumped.undo()
    assert not lumped.census(texts).is_corrected


def test_accepted_proposals_count_as_unchecked(tickets):
    with Classifier() as classifier:
        file = classifier.keep(pd.DataFrame({"text": tickets[0]}), "May", "text", tickets[2])
        draft = Draft(classifier, inbox_of(classifier))
        draft.accept(draft.groups)
        assert census_of(file).note.startswith("100% of the examples")


def test_a_row_that_was_filed_by_mistake_is_not_quoted_as_typical(support):
    strays = ["Jupiter has many moons, I think", "My cat sleeps in the sink", "Our choir needs a new tenor"]
    strays += ["Who won the football final today?", "How long does rye bread bake?"]
    texts = [example.text for example in support.examples(LATE)][:12]
    file = support.keep(pd.DataFrame({"text": [*strays, *texts]}), "May", "text")
    file.label(range(17), [LATE] * 17)
    assert set(build(support, file).lines[0].typical) < set(texts)
