from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from owl_core import OwlError
from owl_core.tables.reading import read_document
from owl_core.variables import Example, blend, from_file, guess_target, incorporate, learners

ROWS = 400

# For tests of how tables are read. Linear models are quick, and no change to a number leaves them as they were.
regress = partial(incorporate, method="paper", model=LinearRegression(), surrogate=LinearRegression())
classify = partial(regress, model=LogisticRegression())


@pytest.fixture
def short_corrections(monkeypatch):
    """Checking on labelled rows fits 25 boosters, which need few trees where they aren't the subject."""
    monkeypatch.setitem(blend._TREES, "max_iter", 3)


def tables(labelled=0, classes=None):
    """The target needs `new`, which the old columns only partly give away. Return the true target too."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2 * ROWS, 2)), columns=["a", "b"], index=np.arange(2 * ROWS)[::-1] % 700)
    table["new"] = table["a"] + random.normal(size=2 * ROWS)
    table["y"] = 2 * table["new"] + table["b"] + 0.3 * random.normal(size=2 * ROWS)
    if classes:
        table["y"] = np.array(classes, dtype=object)[pd.qcut(table["y"].to_numpy(), len(classes), labels=False)]
    evaluation = table[ROWS:].assign(y=table["y"][ROWS:].where(np.arange(ROWS) < labelled))
    return table[:ROWS].drop(columns="new"), evaluation, table["y"][ROWS:].to_numpy()


def error(predictions, truth, start=0):
    if list(predictions.columns) == ["y"]:
        return np.mean((predictions["y"].to_numpy() - truth)[start:] ** 2)
    return -np.log(predictions.to_numpy()[np.arange(len(truth)), predictions.columns.get_indexer(truth)])[start:].mean()


@pytest.mark.parametrize("classes", [None, ["no", "yes"], [3, 1, 2]])
def test_labels_recover_the_new_columns_worth_and_verify_it(classes):
    train, evaluation, truth = tables(150, classes)
    result = incorporate(train, evaluation, target="y")
    assert list(result.predictions.columns) == sorted(classes or ["y"])
    assert result.predictions.index.equals(evaluation.index)
    gain = 1 - error(result.predictions, truth, 150) / error(result.baseline_predictions, truth, 150)
    assert gain > 0.3
    assert result.verdict.verified
    assert result.verdict.own_interval[0] > 0
    assert result.verdict.gain == pytest.approx(gain, abs=0.2)
    shown = 1 - error(result.predictions[:150], truth[:150]) / error(result.baseline_predictions[:150], truth[:150])
    assert shown == pytest.approx(result.verdict.gain)
    assert "“y”" in result.verdict.sentence
    assert result.verdict.interval[0] < result.verdict.gain < result.verdict.interval[1]
    pd.testing.assert_frame_equal(result.predict(evaluation[200:210].drop(columns="y")), result.predictions[200:210])


def test_the_papers_method_is_its_three_fits_and_is_unverified_without_labels():
    train, evaluation, _ = tables()
    old, model = ["a", "b"], HistGradientBoostingRegressor
    filled = train[old].assign(new=model().fit(evaluation[old], evaluation["new"]).predict(train[old]))
    result = incorporate(train, evaluation.drop(columns="y"), "y", method="paper")
    np.testing.assert_allclose(
        result.predictions["y"], model().fit(filled, train["y"]).predict(evaluation[[*old, "new"]])
    )
    np.testing.assert_allclose(
        result.baseline_predictions["y"], model().fit(train[old], train["y"]).predict(evaluation[old])
    )
    assert result.verdict.sentence.startswith("Unverified: the predictions of “y”")
    assert result.warnings == []


def test_no_evaluation_target_reaches_a_surrogate(monkeypatch, short_corrections):
    def what_surrogates_met(evaluation):
        met, fit = [], learners.Learner.fit

        class Spy:
            @staticmethod
            def fit(estimator, inputs, categorical, outputs, *rest):
                met.append((inputs.tobytes(), outputs.tobytes()))
                return fit(estimator, inputs, categorical, outputs, *rest)

        with monkeypatch.context() as patch:
            patch.setattr(learners, "Learner", Spy)
            incorporate(train, evaluation, "y", model=LinearRegression(), unlabelled=evaluation[:50])
        return met

    train, evaluation, _ = tables(100)
    real = what_surrogates_met(evaluation)
    assert [len(outputs) // 8 for _, outputs in real if len(outputs) // 8 > ROWS] == [ROWS + 50]
    assert real == what_surrogates_met(evaluation.assign(y=evaluation["y"] * -7 + 1))


@pytest.mark.parametrize("labelled", [0, 100])
def test_a_column_of_noise_does_no_harm(labelled):
    train, evaluation, truth = tables(labelled)
    result = incorporate(train, evaluation.assign(new=np.random.default_rng(1).normal(size=ROWS)), "y")
    assert error(result.predictions, truth, 100) < 1.01 * error(result.baseline_predictions, truth, 100)
    assert not result.verdict.verified or "without the new data" in result.verdict.sentence


@pytest.mark.parametrize(
    ("values", "note"),
    [(7, "same in every row"), (np.nan, "empty"), (range(ROWS), "an ID"), ([f"T-{n}" for n in range(ROWS)], "an ID")],
)
def test_a_column_that_can_teach_nothing_is_left_out_with_a_note(values, note):
    train, evaluation, _ = tables()
    result = incorporate(train, evaluation.assign(new=values), "y", model=LinearRegression())
    pd.testing.assert_frame_equal(result.predictions, result.baseline_predictions)
    assert (result.new_variables, result.verdict.status) == ([], "no new column")
    assert note in result.warnings[0]


def test_with_no_new_column_both_results_are_the_baseline():
    train, evaluation, _ = tables(100)
    result = incorporate(train, evaluation[:1].drop(columns="new"), "y", model=LinearRegression())
    pd.testing.assert_frame_equal(result.predictions, result.baseline_predictions)


def mixed():
    """Categories, dates and gaps among the old columns, and three new columns of different kinds."""
    train, evaluation, truth = tables(100)
    days = pd.date_range("2024-01-01", periods=ROWS)[np.random.default_rng(0).permutation(ROWS)]
    train = train.assign(shop=["north", "south", None, "None"] * 100, day=days, a=train["a"].mask(train["b"] > 1))
    grade = pd.cut(evaluation["new"].to_numpy(), [-9, -1, 1, 9], labels=["low", "mid", "high"])
    evaluation = evaluation.assign(
        shop=["north", "never met"] * 200, day=days, grade=grade, due=days + pd.Timedelta("2D")
    )
    return train, evaluation.assign(new=evaluation["new"].mask(evaluation["b"] > 1)), truth


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": LinearRegression(), "surrogate": "regressor"},
        {"model": DecisionTreeRegressor(max_depth=4), "surrogate": DecisionTreeClassifier(max_depth=3)},
    ],
)
def test_any_estimators_work_on_any_kinds_of_column(options, short_corrections):
    train, evaluation, truth = mixed()
    result = incorporate(train, evaluation, "y", **options)
    assert result.new_variables == ["new", "grade", "due"]
    assert error(result.predictions, truth, 100) < 0.7 * error(result.baseline_predictions, truth, 100)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_any_classifier_gives_probabilities(model):
    train, evaluation, truth = tables(classes=[False, True])
    predictions = incorporate(train, evaluation, "y", model=model, surrogate=LinearRegression()).predictions
    np.testing.assert_allclose(predictions.sum(axis=1), 1)
    assert (predictions.idxmax(axis=1) == truth).mean() > 0.7


@pytest.mark.parametrize(("decimal", "day"), [(".", "%Y-%m-%d"), (",", "%d.%m.%Y"), (".", "%m/%d/%Y")])
def test_cells_that_are_still_text_give_the_same_result(decimal, day):
    def as_text(table):
        def spelled(cell):
            if isinstance(cell, float):
                return f"{cell:.2f}".replace(".", decimal)
            return cell.strftime(day) if isinstance(cell, pd.Timestamp) else cell

        return table.astype(object).map(spelled, na_action="ignore").fillna("")

    train, evaluation = (table.round(dict.fromkeys(["a", "b", "new", "y"], 2)) for table in mixed()[:2])
    typed, read = (regress(*pair, "y") for pair in [(train, evaluation), map(as_text, (train, evaluation))])
    pd.testing.assert_frame_equal(typed.predictions, read.predictions)


def test_the_task_is_told_from_the_target_or_set():
    train, evaluation, _ = tables(classes=[1, 2, 3])
    assert classify(train, evaluation, "y").task == "classification"
    assert list(regress(train, evaluation, "y", task="regression").predictions) == ["y"]


def test_a_leak_and_drift_are_warned_of():
    train, evaluation, truth = tables(200)
    [leak] = regress(train, evaluation.assign(new=truth * 1.2), "y").warnings
    [drift] = regress(train, evaluation.assign(b=evaluation["b"] + 2), "y").warnings
    assert "“new” on its own nearly gives away the target" in leak
    assert "drifted between the two tables, above all “b”." in drift


MISTAKES = {
    "no column “y”": lambda t, e: incorporate(t.drop(columns="y"), e, "y"),
    "no column in common": lambda t, e: incorporate(t, e[["new", "y"]], "y"),
    "only one value": lambda t, e: incorporate(t.assign(y="yes"), e, "y"),
    "holds dates": lambda t, e: incorporate(t.assign(y=pd.date_range("2024", periods=ROWS)), e, "y"),
    "index 99 of the training rows has “<0.1”": lambda t, e: incorporate(
        t.assign(a=["<0.1", *t["a"][1:].round(2)]), e, "y"
    ),
    "empty in every row": lambda t, e: incorporate(t, e.assign(a=np.nan, b=np.nan), "y"),
    "too few training rows": lambda t, e: incorporate(t[:5], e, "y"),
    "too few evaluation rows": lambda t, e: incorporate(t, e[:5], "y"),
    "spell one column differently": lambda t, e: incorporate(t, e.rename(columns={"y": "Y "}).assign(Y=1), "y"),
    "training rows has “soon”": lambda t, e: incorporate(
        t.assign(a=["soon", *pd.date_range("2024", periods=ROWS - 1).strftime("%d/%m/%Y")]), e.assign(a=""), "y"
    ),
    "may be swapped": lambda t, e: incorporate(e, t, "y"),
    "tables may be swapped": lambda t, e: incorporate(e.drop(columns="y"), t, "y"),
    "index 399 of the evaluation rows has “tall”": lambda t, e: incorporate(
        t, e.assign(a=["tall"] + ["1"] * (ROWS - 1)), "y"
    ),
    "needs a regressor": lambda t, e: incorporate(t, e, "y", model=LogisticRegression()),
    "method must be": lambda t, e: incorporate(t, e, "y", method="best"),
    "no column “new”": lambda t, e: regress(t, e, "y").predict(t),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_names_its_cause(cause):
    with pytest.raises(OwlError, match=cause):
        MISTAKES[cause](*tables()[:2])


TWO_VALUES = [(0, 1), (0.0, 1.0), ("0.0", "1.0"), (False, True), ("FALSE", "TRUE")]


@pytest.mark.parametrize("spelling", TWO_VALUES)
def test_two_values_are_the_same_however_each_table_spells_them(spelling):
    train, evaluation, _ = tables(50, classes=[0, 1])
    train = train.assign(flag=train["a"] > 0)
    evaluation = evaluation.assign(flag=(evaluation["a"] > 0).astype(int).where(evaluation["b"] < 1))
    respelled = evaluation.assign(**{name: evaluation[name].map(dict(enumerate(spelling))) for name in ("y", "flag")})
    plain, other = (classify(train, rows, "y") for rows in (evaluation, respelled))
    pd.testing.assert_frame_equal(plain.predictions, other.predictions)
    assert other.verdict.labelled_rows == 50


@pytest.mark.parametrize(
    "respell", [str.upper, lambda cell: f" {cell.replace(' ', '  ')}", lambda c: c.replace(" ", "")]
)
def test_categories_and_classes_are_the_same_in_any_case_and_spacing(respell):
    train, evaluation, _ = tables(50, classes=["On time", "Très tard"])
    train, evaluation = (t.assign(b=np.where(t["b"] > 0, "Very good", "Ideal")) for t in (train, evaluation))
    respelled = evaluation.assign(**{name: evaluation[name].map(respell, na_action="ignore") for name in ("y", "b")})
    plain, other = (classify(train, rows, "y") for rows in (evaluation, respelled))
    pd.testing.assert_frame_equal(plain.predictions, other.predictions)
    assert (other.verdict, other.warnings) == (plain.verdict, [])


def test_a_class_keeps_its_commonest_spelling():
    train, evaluation, _ = tables()
    train = train.assign(y=["YES", "Yes", "Yes", "No"] * 100)
    assert list(classify(train, evaluation, "y").predictions) == ["No", "Yes"]


def test_only_a_certain_target_is_guessed_and_swapped_tables_are_pointed_out():
    train, evaluation, truth = tables(100)
    labelled, blank = evaluation.assign(y=truth), evaluation.drop(columns="y")
    assert guess_target(train, evaluation) == "y"
    for doubtful in [(labelled, train), (blank, train), (train, labelled.drop(columns="b"))]:
        assert guess_target(*doubtful) is None
    assert "“new”. The two tables may be swapped" in regress(labelled, train, "y").warnings[0]


def test_row_numbers_that_run_on_from_one_table_to_the_other_are_left_out():
    train, evaluation, _ = tables()
    numbered = train.sort_values("y").assign(id=range(ROWS)), evaluation.assign(id=range(ROWS, 2 * ROWS))
    assert regress(*numbered, "y").warnings == ["The column “id” looks like an ID, so it was left out."]


def test_labels_of_one_class_verify_nothing_and_a_class_spelled_like_a_gap_is_pointed_out():
    train, evaluation, _ = tables(ROWS, classes=["NA", "yes"])
    result = classify(
        train, evaluation.assign(y=evaluation["y"].where(evaluation["y"] == "yes")), "y", method="guarded"
    )
    assert result.verdict.status == "unverified"
    assert "“NA” counts as a class" in result.warnings[0]
    assert "chosen at random" in result.warnings[1]


@pytest.mark.parametrize("cells", [["x", "-1.4"], ["9999-12-31", "2024-01-01"], pd.to_timedelta([1, 2], "h")])
def test_awkward_cells_are_read(cells):
    train, evaluation, _ = tables()
    assert regress(train, evaluation.assign(new=list(cells) * 200), "y").new_variables == ["new"]


def test_names_in_other_capitals_and_a_row_of_totals_change_nothing():
    deliveries = Example.generate()
    train, evaluation = deliveries.train[:100], deliveries.evaluation[-40:]
    clean = classify(train, evaluation, "late").predictions
    totalled = pd.concat([train, train[:1].assign(depot="Total", stops=train["stops"].sum())])
    padded = evaluation.rename(columns=lambda name: f" {name}")
    untidy = classify(totalled.rename(columns=str.upper), padded, "late")
    pd.testing.assert_frame_equal(untidy.predictions, clean)
    pd.testing.assert_frame_equal(untidy.predict(evaluation), clean)


def test_labels_of_one_outcome_are_told_that_another_is_needed():
    example = Example.generate()
    outcome = example.train[example.target].iloc[0]
    verdict = classify(example.train, example.evaluation.assign(**{example.target: outcome}), example.target).verdict
    assert verdict.status == "unverified"
    assert "at least two different outcomes" in verdict.sentence


def test_a_file_that_lacks_a_column_is_named():
    train, evaluation, _ = tables()
    wrong = from_file(read_document(b"x,z\n1,2\n3,4\n", "wrong.csv"))
    with pytest.raises(OwlError, match=r"The rows of wrong\.csv have no column “a”"):
        regress(train, evaluation, "y", unlabelled=wrong)
