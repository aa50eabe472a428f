"""Health, precision and evaluation where a text may have several classes."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from owl_core import Classifier, OwlError, charts
from owl_core.evaluation import wording
from owl_core.evaluation.evaluation import MultiLabelEvaluation
from owl_core.evaluation.threshold import PrecisionCurve
from owl_core.results import Prediction

PASSWORD, LATE, CRASH = "Password reset", "Late delivery", "App crash"
BOTH = "I forgot my password. My parcel is a week late."
GIFTS = ["Can you gift wrap it?", "Please wrap it as a present", "Do you offer gift wrapping?", "Is gift wrap free?"]


@pytest.fixture
def themes(tickets):
    rows = [row for label in (PASSWORD, LATE, CRASH) for row in np.flatnonzero(np.array(tickets[1]) == label)[:12]]
    with Classifier(multi_label=True) as classifier:
        classifier.add([tickets[0][row] for row in rows], [[tickets[1][row]] for row in rows])
        yield classifier


def test_a_text_leaves_all_its_classes_at_once(themes):
    themes.add(["Saturn has rings"], [[PASSWORD, LATE, "Alone"]])
    evaluation = themes.evaluate_hiding([])
    assert sum(LATE in labels for labels in evaluation.labels) == 13
    assert evaluation.predictions[evaluation.texts.index("Saturn has rings")].labels == ()


def test_health_finds_wrong_and_missing_labels_and_no_conflict(themes):
    wrong, unchecked = "I can't remember my password", "I lost my password. The delivery is late again."
    themes.add([BOTH, wrong, unchecked], [[PASSWORD], [PASSWORD, CRASH], [PASSWORD]], unchecked=[[], [], [LATE]])
    health = themes.health()
    assert (health.duplicates, health.confusions, health.suspects) == ((), (), ())
    assert [(each.example.text, each.example.label) for each in health.wrong_labels] == [(wrong, CRASH)]
    assert [(each.text, each.label) for each in health.missing_labels] == [(BOTH, LATE)]
    assert all(each.tested == each.examples and each.recall > 0.7 for each in health.classes)


def test_classes_that_go_together_are_twins(themes):
    themes.add([each.text for each in themes.examples(LATE)], [["Slow post"]] * 12)
    [pair] = themes.health().confusions
    assert (pair.labels, pair.shared, pair.share) == ((LATE, "Slow post"), 12, 1)


def test_a_precision_is_that_of_the_labels_and_coverage_that_of_the_texts(themes):
    labels = np.repeat([0.9, 0.8, 0.6], 100), np.repeat([1, 1, 0], 100)
    target = PrecisionCurve(*labels, 0, likeliest=np.repeat([0.9, 0.2], 100)).target(0.95)
    assert (target.threshold, target.coverage, target.tested) == (0.6, 0.5, 200)
    themes.add([BOTH], [[PASSWORD, LATE]])
    held_out = themes.held_out()
    assert len(held_out.likeliest) == 37
    assert held_out.right[held_out.probabilities > 0.5].sum() > 30
    assert held_out.target(0.8).supported


@pytest.mark.parametrize("threshold", [0.3, 0.7])
def test_the_figures_are_scikit_learns(threshold):
    random, classes = np.random.default_rng(0), list("abcd")
    chances, truth = random.random((60, 4)), random.random((60, 4)) < 0.3
    ranked = [sorted(zip(classes, row, strict=True), key=lambda pair: -pair[1]) for row in chances.tolist()]
    answers = [Prediction(*best, 0.5, others=tuple(others)) for best, *others in ranked]
    labels = MultiLabelBinarizer().fit([classes]).inverse_transform(truth.astype(int))
    evaluation = MultiLabelEvaluation(classes, ["text"] * 60, labels, answers, 0.5).at(threshold)
    given = chances > threshold
    for average, found in {"micro": evaluation.micro_f1, "macro": evaluation.f1.macro}.items():
        assert found == pytest.approx(100 * metrics.f1_score(truth, given, average=average))
    assert evaluation.errors == pytest.approx(1 - metrics.precision_score(truth, given, average="micro"))
    assert sum(len(each.missing) for each in evaluation.mistakes) == (truth & ~given).sum()
    assert sum(len(each.extra) for each in evaluation.mistakes) == (~truth & given).sum()
    with pytest.raises(OwlError, match="no confusion matrix"):
        evaluation.confusion()


def test_an_evaluation_lists_missing_and_extra_labels(themes):
    labels = [[PASSWORD, CRASH, "late-delivery"], []]
    evaluation = themes.evaluate([BOTH, "Saturn has rings"], labels)
    assert wording.mistakes(evaluation)[["Missing", "Extra"]].to_numpy().tolist() == [[CRASH, LATE]]
    assert (evaluation.micro_f1, evaluation.merged().micro_f1, evaluation.rejection_recall) == (50, 80, 1)
    page = charts.evaluation_page(evaluation, "Themes")
    assert "Micro F1<b>50.0" in page
    assert "Confusion matrix" not in page


def test_hiding_keeps_a_texts_other_classes_and_blames_no_unchecked_one(themes):
    older = "Could you gift wrap my order?"
    themes.add([BOTH, older], [[PASSWORD, LATE], [CRASH]])
    themes.add(GIFTS, [["Gifts"]] * 4)
    evaluation = themes.evaluate_hiding([LATE])
    rows = dict(zip(evaluation.texts, zip(evaluation.labels, evaluation.predictions, strict=True), strict=True))
    assert (len(evaluation.texts), evaluation.unknown, rows[BOTH][0]) == (42, 12, (PASSWORD,))
    assert rows[older][1].labels == ()
    assert "Gifts" in evaluation.explain_as_new(older).prediction.labels
