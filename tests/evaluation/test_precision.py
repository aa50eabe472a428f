import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from owl_core import Classifier, OwlError
from owl_core.evaluation.threshold import PrecisionCurve
from tests.conftest import encoded_queues


@pytest.fixture(scope="module")
def help_desk(preset, encoder):
    """Fitting takes seconds, so these tests share one, and leave it as it is."""
    with Classifier(preset) as classifier:
        classifier.add(*encoded_queues(encoder)[0])
        yield classifier


@pytest.fixture(scope="module")
def held_out(help_desk):
    return help_desk.held_out()


def test_the_threshold_keeps_its_promise_on_new_texts(help_desk, held_out, queues):
    texts, labels, vectors = queues[1]
    answers, low, high = help_desk.predict(texts, vectors), held_out.target(0.7), held_out.target(0.8)
    assert low.threshold <= high.threshold
    for target in low, high:
        pairs = zip(answers, labels, strict=True)
        right = [answer.best_label == label for answer, label in pairs if answer.probability > target.threshold]
        # Only a few dozen are accepted, so one text is three points: a shortfall must be within chance.
        assert binom.cdf(sum(right), len(right), target.precision) > 0.1
        assert len(right) / len(texts) == pytest.approx(target.coverage, abs=0.12)
    assert not held_out.target(0.97).supported  # A fifth of the labels are random.


def test_it_is_the_lowest_threshold_that_is_surely_good_enough():
    held_out = PrecisionCurve(np.repeat([0.9, 0.7, 0.3], 100), np.repeat([1, 1, 0], 100), counter_examples=50)
    target = held_out.target(0.95)
    assert (target.threshold, target.coverage, target.supported) == (0.3, pytest.approx(2 / 3), True)


def test_counter_examples_count_as_wrong_and_without_them_it_lets_in_no_more_than_the_default(support, tickets):
    held_out = support.held_out()
    before = held_out.target(0.95)
    assert held_out.target(0.9).threshold == 0.5
    support.add_counter_examples(f"{text} (sent in error)" for text in tickets[0][::3])
    after = support.held_out().target(0.95)
    assert (before.counter_examples, after.counter_examples, after.tested) == (0, 80, 320)
    assert after.coverage < before.coverage - 0.2
    revision = support.revision
    assert (support.threshold_for(0.95), support.revision, support.threshold) == (after.threshold, revision, 0.5)


@pytest.mark.parametrize("examples", [1, 3])
def test_too_few_examples_support_no_promise_and_get_a_threshold_all_the_same(tickets, incoming, examples):
    classifier = Classifier()
    classifier.add(*(column[:examples] for column in tickets))
    assert "can't support" in classifier.held_out().target(0.9).summary
    classifier.threshold = classifier.threshold_for(0.9)
    assert all(answer.rejected for answer in classifier.predict(row["text"] for row in incoming))


@pytest.mark.parametrize("precision", [0, 1, 90, "high", float("nan")])
def test_an_impossible_precision_is_refused(held_out, precision):
    with pytest.raises(OwlError, match="between 0 and 1"):
        held_out.target(precision)


def test_copies_are_no_evidence_of_precision(held_out, preset, queues):
    (texts, labels, vectors), (new_texts, _, new_vectors) = queues
    tagged = [f"[#{48000 + row}] {text}" for row, text in enumerate(texts)]
    flood = [f"Automatic notice: order {row} is delayed" for row in range(600)]
    with Classifier(preset) as copied:
        vectors = np.vstack([vectors, copied.encoder.encode(tagged + flood)])
        copied.add(texts + tagged + flood, labels * 2 + ["Queue 1"] * len(flood), vectors)
        before, after = held_out.target(0.7), copied.held_out().target(0.7)
        assert after.tested < before.tested + 10
        assert after.coverage == pytest.approx(before.coverage, abs=0.12)
        assert sum(answer.outcome == "unknown" for answer in copied.predict(new_texts, new_vectors)) < 20


def test_each_class_has_its_own_precision_and_one_that_falls_short_is_named():
    labels = ["Large"] * 180 + ["Small"] * 20 + ["Rejected"] * 100
    right = np.repeat([1, 0, 0], [195, 5, 100])
    target = PrecisionCurve(np.repeat([0.9, 0.6], [200, 100]), right, 0, labels=labels).target(0.9)
    assert [(each.label, each.right, each.accepted) for each in target.by_class] == [
        ("Small", 15, 20),
        ("Large", 180, 180),
    ]
    assert ("“Small” has 75%" in target.summary, "Large" in target.summary) == (True, False)


@pytest.mark.parametrize(("count", "end"), [(3, "has 50%. "), (4, "1 more class falls"), (6, "3 more classes fall")])
def test_classes_that_fall_short_are_counted_if_they_are_not_named(count, end):
    labels = ["Large"] * 900 + [f"Small {number}" for number in range(count) for _ in range(10)]
    right = np.append(np.ones(900), np.resize([1, 0], 10 * count))
    assert end in PrecisionCurve(np.full(len(right), 0.9), right, 0, labels=labels).target(0.9).summary


@pytest.mark.parametrize("size", [1, 30], ids=["one by one", "in a batch"])
def test_imported_corrections_are_recognised_by_their_mistakes(support, queues, monkeypatch, size):
    monkeypatch.setattr("owl_core.evaluation.held_out.FOLDS", 2)
    texts, _, vectors = (column[:180:6] for column in queues[1])
    labels, examples = np.resize(support.classes, 30).tolist(), len(support.examples())
    labels[-2:] = ["New class"] * 2
    for start in range(0, 30, size):
        support.add(*(column[start : start + size] for column in (texts, labels, vectors)))
    assert len(support.held_out().right) == examples + 2
    support.threshold = 0.6
    assert len(support.frozen(support.revision - 1).held_out().right) == examples + 2


def test_later_batches_count_unless_nearly_all_their_texts_were_in_the_inbox(preset, tickets, monkeypatch):
    monkeypatch.setattr("owl_core.evaluation.held_out.FOLDS", 2)
    first, usual, waiting = ([column[start::3] for column in tickets] for start in range(3))
    with Classifier(preset) as classifier:
        classifier.add(*first)
        classifier.threshold = 0.9999
        assert classifier.collect([*usual[0][:20], *waiting[0]]) == 100
        classifier.add(*usual)
        classifier.add(*waiting)
        assert len(classifier.held_out().right) == 160


def test_corrections_teach_but_bias_no_estimate(support, queues, monkeypatch):
    """The corrected rows get classes that nobody could foresee, so counting them would show in every figure."""
    monkeypatch.setattr("owl_core.evaluation.held_out.FOLDS", 2)
    texts, _, vectors = (column[::3] for column in queues[1])
    labels, examples = np.resize(support.classes, len(texts)).tolist(), len(support.examples())
    file = support.keep(pd.DataFrame({"text": texts}), "Week", "text", vectors)
    file.label(range(40), [*labels[:38], None, "Only corrected"])
    file.note([40, 41], [labels[40], None], sampled=True)
    curve, health = support.held_out(), support.health()
    assert (len(curve.right), curve.counter_examples) == (examples + 2, 1)
    assert health.unselected_recall > sum(each.right for each in health.classes) / (examples + 39) + 0.05
    assert len(support.evaluate_hiding([]).texts) == examples + 1
    file.label(range(len(file)), labels)  # A whole file is no selection.
    assert len(support.held_out().right) == examples + len(file)
    assert len(support.frozen(support.revision - 1).held_out().right) == examples + 2


def test_the_coverage_is_forecast_on_the_newest_kept_file_as_if_none_of_it_were_labelled(support, tickets, queues):
    on_examples = support.held_out().target(0.9)
    unrelated = queues[1][0][:100]
    support.keep(pd.DataFrame({"text": [*tickets[0][:100], *unrelated]}), "Week")
    target = support.held_out().target(0.9)
    strays = sum(answer.probability > target.threshold for answer in support.predict(unrelated))
    assert (target.threshold, "“Week”" in target.summary) == (on_examples.threshold, True)
    assert target.coverage == pytest.approx((100 * on_examples.coverage + strays) / 200, abs=0.03)
    assert target.coverage < (100 + strays) / 200
