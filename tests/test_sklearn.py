import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from owl_core import Classifier, OwlError
from owl_core.sklearn import OwlClassifier

TEXTS = [
    *["I was charged twice", "You charged my card two times", "Why was I charged double?", "I got a double charge"],
    *["Where is my parcel?", "My parcel has not arrived", "My parcel is late", "When will my parcel arrive?"],
]
LABELS = ["billing"] * 4 + ["delivery"] * 4
QUERIES = ["I was charged two times", "My parcel still has not arrived", "Saturn has rings"]


@pytest.mark.parametrize(
    ("first", "second", "rejected"),
    [("rejected", "007", ""), (10, 2, -1), (-1, 2, -2), (True, False, False), (1, -1, -1)],
)
def test_labels_come_back_in_kind_and_metrics_accept_a_rejection(first, second, rejected):
    model = OwlClassifier().fit(TEXTS, np.repeat([first, second], 4))
    answers = model.predict(QUERIES)
    assert answers.tolist() == [first, second, rejected]
    assert model.classes_.tolist() == sorted([first, second])
    assert model.classes_[model.predict_proba(QUERIES[:2]).argmax(axis=1)].tolist() == [first, second]
    assert f1_score([first, second, second], answers, average="micro") == pytest.approx(
        1 if rejected == second else 2 / 3
    )


def test_probabilities_are_the_librarys_given_that_a_class_fits(tickets, incoming):
    model, texts = OwlClassifier().fit(*tickets[:2]), [row["text"] for row in incoming[:30]] + [tickets[0][0], ""]
    probabilities, own = model.predict_proba(texts), model.classifier_.probabilities(texts)
    assert probabilities.sum(axis=1) == pytest.approx(np.ones(len(texts)))
    assert probabilities * own.sum(axis=1, keepdims=True) == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize(
    ("scoring", "labels"),
    [("roc_auc_ovr", [*LABELS, *["space"] * 4]), *((name, [1] * 4 + [0] * 8) for name in ("f1", "roc_auc"))],
)
def test_the_usual_scorers_give_a_number_although_texts_are_rejected(scoring, labels):
    texts = [*TEXTS, "Saturn has rings", "Mars is red", "The moon has craters", "Comets have tails"]
    assert cross_val_score(OwlClassifier(), texts, labels, cv=2, scoring=scoring, error_score="raise").min() > 0.6


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_checks_that_need_no_table_of_numbers(check):
    getattr(estimator_checks, check)("OwlClassifier", OwlClassifier())


def test_the_parameters_count():
    model = OwlClassifier(reject_label="other", unknown_share="few").fit(TEXTS, LABELS)
    assert model.classifier_.unknown_share == 0.1
    assert model.predict(QUERIES).tolist() == ["billing", "delivery", "other"]
    assert "other" not in model.set_params(threshold=0).predict(QUERIES)


def test_partial_fit_takes_new_classes_and_fit_forgets():
    model = OwlClassifier().partial_fit(TEXTS[4:], LABELS[4:], classes=["delivery", "refund"])
    assert model.predict(QUERIES).tolist() == ["", "delivery", ""]
    probabilities = model.partial_fit(TEXTS[:4], LABELS[:4]).predict_proba(QUERIES)
    assert model.classes_.tolist() == ["billing", "delivery", "refund"]
    assert not probabilities[:, 2].any()
    assert model.fit(TEXTS, LABELS).predict_proba(QUERIES) == pytest.approx(probabilities[:, :2], abs=1e-3)


def test_it_works_in_a_pipeline_on_one_column_of_a_table():
    table = pd.DataFrame({"id": range(8), "body": TEXTS})
    pipeline = make_pipeline(ColumnTransformer([("text", "passthrough", ["body"])]), OwlClassifier(threshold=0))
    assert cross_val_score(pipeline, table, pd.Series(LABELS), cv=2, error_score="raise").tolist() == [1, 1]


def test_a_rejection_in_a_hard_vote_is_an_error_whose_remedies_work():
    texts, labels = [*TEXTS, "The app crashes"], [*LABELS, "app"]
    ensemble = VotingClassifier([("owl", make_pipeline(OwlClassifier()))]).fit(texts, labels)
    assert ensemble.predict(QUERIES[:2]).tolist() == ["billing", "delivery"]
    assert ensemble.transform(QUERIES)[2].tolist() == [-1]
    with pytest.raises(ValueError, match=r'position 2 was rejected.*voting="soft".*threshold=0'):
        ensemble.predict(QUERIES)
    soft = ensemble.set_params(voting="soft").predict(QUERIES)
    hard = VotingClassifier([("owl", OwlClassifier(threshold=0))]).fit(texts, labels).predict(QUERIES)
    assert soft.tolist() == hard.tolist()


def test_a_grid_search_runs_in_other_processes():
    search = GridSearchCV(OwlClassifier(), {"threshold": [0.9999, 0.1]}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(pd.Series(TEXTS), LABELS).best_params_ == {"threshold": 0.1}


def test_a_pickle_keeps_the_examples_and_a_clone_doesnt():
    model = OwlClassifier(threshold=0.4).fit(pd.DataFrame(TEXTS), LABELS)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict_proba(QUERIES) == pytest.approx(model.predict_proba(QUERIES), abs=1e-3)
    assert copy.partial_fit(QUERIES[2:], ["space"]).predict(QUERIES)[2] == "space"
    assert isinstance(model.classifier_, Classifier)
    assert model.classifier_.classes == ["billing", "delivery"]
    fresh = pickle.loads(pickle.dumps(clone(model)))
    assert is_classifier(fresh)
    assert fresh.get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        fresh.predict(QUERIES)


def test_bad_input_is_named_and_changes_nothing():
    model = OwlClassifier().fit(TEXTS, LABELS)
    for texts, labels, cause in [
        ("a text", ["a"], "not one str"),
        ([["a", "b"]], ["a"], "single column"),
        ([None], ["a"], "must be strings"),
        (["a"], [np.nan], "position 0"),
        (["a"], [" "], "position 0"),
        (["a"], [1], "mix strings and numbers"),
        (["a"], ["a", "b"], "one label a text"),
    ]:
        with pytest.raises(OwlError, match=cause) as raised:
            model.partial_fit(texts, labels)
        assert isinstance(raised.value, ValueError)
    for call in (model.predict, model.predict_proba, lambda texts: OwlClassifier(threshold=2).fit([texts], ["a"])):
        with pytest.raises(ValueError, match=r"not one str|threshold"):
            call("a text")
    with pytest.raises(ValueError, match="nothing to fit"):
        model.fit([], [])
    assert model.classes_.tolist() == model.classifier_.classes == ["billing", "delivery"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_an_indicator_matrix_gets_one_back(form):
    texts = ["My card was declined", "Where is my parcel?", "The card was refused", "My parcel is late"] * 2
    texts[4:] = ["My card got declined. Where is the parcel?", "Hello", "The parcel is late. My card is refused.", "Hi"]
    y = np.array([[1, 0, 0], [0, 0, 1]] * 2 + [[1, 0, 1], [0, 0, 0]] * 2)
    fitted = pickle.loads(pickle.dumps(OwlClassifier().fit(texts, form(y))))
    assert fitted.predict(texts).tolist() == fitted.predict_proba(texts).round().tolist() == y.tolist()
    assert fitted.predict(["The card was declined. My parcel is so late."]).tolist() == [[1, 0, 1]]
    folds = [([0, 1, 4, 5], [2, 3, 6, 7]), ([2, 3, 6, 7], [0, 1, 4, 5])]
    scores = cross_val_score(OwlClassifier(), texts, y, scoring="f1_micro", cv=folds, error_score="raise")
    assert scores.mean() > 0.6
    for wrong, remedy in ((form(2 * y), "only 0 and 1"), (["a"] * 8, "can't be mixed")):
        with pytest.raises(ValueError, match=remedy):
            fitted.partial_fit(texts, wrong)
