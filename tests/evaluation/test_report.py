import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from owl_core.errors import OwlError
from owl_core.evaluation import wording
from owl_core.evaluation.report import Evaluation
from owl_core.results import Prediction
from owl_core.review.evaluating import column_of_classes

CLASSES = ["a", "b", "c"]


@pytest.fixture
def guesses():
    random = np.random.default_rng(0)
    labels = random.choice([*CLASSES, "unseen", ""], 300).tolist()
    predictions = [Prediction(str(random.choice(CLASSES)), random.integers(101) / 100, 0.5) for _ in labels]
    return Evaluation(CLASSES, [f"text {row}" for row in range(300)], labels, predictions, 0.5)


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.9])
def test_the_figures_are_those_of_scikit_learn(guesses, threshold):
    evaluation = guesses.at(threshold)
    truth = [label if label in CLASSES else "none" for label in guesses.labels]
    given = [prediction.at(threshold).label or "none" for prediction in guesses.predictions]
    [precision], [recall], *_ = metrics.precision_recall_fscore_support(truth, given, labels=["none"])
    assert evaluation.f1.macro == pytest.approx(100 * metrics.f1_score(truth, given, average="macro"))
    assert evaluation.f1.weighted == pytest.approx(100 * metrics.f1_score(truth, given, average="weighted"))
    assert (evaluation.rejection_precision, evaluation.rejection_recall) == pytest.approx((precision, recall))
    assert len(evaluation.mistakes) == metrics.zero_one_loss(truth, given, normalize=False)
    names, counts = [*CLASSES, None], evaluation.confusion()
    matrix = [[counts.get((row, column), 0) for column in names] for row in names]
    assert matrix == metrics.confusion_matrix(truth, given).tolist()


def test_the_trade_off_agrees_with_deciding_again(guesses):
    for threshold, coverage, errors in guesses.trade_off().itertuples(index=False):
        assert (coverage, errors) == pytest.approx((guesses.at(threshold).coverage, guesses.at(threshold).errors))


def test_every_text_is_in_one_bin_of_reliability(guesses):
    assert guesses.reliability()["texts"].sum() == 300


def test_each_kind_of_mistake_is_named_and_the_surest_comes_first():
    answers = [Prediction("a", chance, 0.5) for chance in (0.4, 0.99, 0.8, 0.9)]
    table = wording.mistakes(Evaluation(CLASSES, list("wxyz"), ["a", "b", "", "a"], answers, 0.5))
    assert table["Mistake"].tolist() == ["Wrong class", "Wrongly accepted", "Wrongly rejected"]


def test_a_share_of_nothing_is_not_called_zero():
    figures = wording.figures(Evaluation(CLASSES, ["x"], ["a"], [Prediction("a", 0.9, 0.5)], 0.5))
    assert [figure.name for figure in figures if figure.value == "n/a"] == ["Rejection precision", "Rejection recall"]


def test_notes_warn_of_stored_texts_and_misspelled_labels(support):
    notes = " ".join(support.evaluate([support.examples()[0].text], ["app  CRASH"]).notes)
    assert "flatters" in notes
    assert "letter case" in notes


def test_hidden_classes_count_as_unknown_and_their_texts_are_explained_as_new(support):
    evaluation = support.evaluate_hiding(["App crash"])
    assert (len(evaluation.texts), evaluation.unknown) == (240, 20)
    for label in ("App crash", "Late delivery"):
        explanation = evaluation.explain_as_new(support.examples(label)[0].text)
        assert not explanation.held_by
        assert "App crash" not in {score.label for score in explanation.scores}


def test_hiding_every_class_is_refused(support):
    with pytest.raises(OwlError, match="Leave at least one"):
        support.evaluate_hiding(support.classes)


def test_the_column_of_classes_is_found_by_its_contents():
    table = pd.DataFrame({"id": ["1", "2"], "text": ["a", "y"], "gold": ["", " b"]})
    assert column_of_classes(table, "text", CLASSES) == "gold"
    assert column_of_classes(table.assign(mine=["a", "a"]), "text", CLASSES) is None
