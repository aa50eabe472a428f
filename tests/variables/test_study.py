import numpy as np
import pandas as pd
import pytest

from owl_core.errors import OwlError
from owl_core.variables import incorporate, study
from owl_core.variables.paper_study import Trial, entropy, mutual_information, symbols, symmetrical_uncertainty
from owl_core.variables.problem import Problem


def generated(rows):
    """The target follows `product`, which trees find hard to work out from its factors."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    table["product"] = table["a"] * table["b"] + random.normal(scale=0.3, size=rows)
    table["side"] = np.where(table["a"] > 0, "right", "left")
    return table.assign(y=3 * table["product"] + random.normal(scale=0.1, size=rows))


TABLE, SMALL = generated(360), generated(90)


@pytest.fixture(scope="module")
def found():
    return study(TABLE, "y", columns=["side", "product"]).table


def test_the_column_that_drives_the_target_gains_most_and_matters_most(found):
    best = found.iloc[0]
    assert (best.name, best["gain_rank"], best["importance_rank_real"]) == ("product", 1, 1)
    assert best["true_rmse"] < best["method_rmse"] < best["baseline_rmse"]
    assert best["gain"] == best["gain_rmse"] == best["baseline_rmse"] - best["method_rmse"]


def test_only_a_column_with_few_levels_gets_both_kinds_of_surrogate(found):
    assert found.dropna(subset=["gain_classifier", "gain_regressor"], how="all").index.tolist() == ["side"]


def test_the_estimate_of_a_column_that_the_others_fix_holds_nearly_its_one_bit(found):
    assert found.loc["side", "mi_real"] > 0.85
    assert found.loc["side", "su_difference_rank"] == 1


def test_the_study_scores_what_the_papers_method_predicts():
    table = TABLE[:180].assign(product=TABLE["product"].mask(TABLE.index % 9 == 0)).drop(columns="side")
    trial = Trial.of(Problem.of(table, table, "y", None), 180, seed=0)
    train, evaluation, unlabelled = (
        pd.DataFrame(rows, columns=table.columns.drop("y"))
        for rows in (trial.train, trial.evaluation, trial.unlabelled)
    )
    train = train.drop(columns="product").assign(y=trial.train_truth)
    alone, helped = (incorporate(train, evaluation, "y", method="paper", unlabelled=u) for u in (None, unlabelled))
    baseline, method, with_more = (
        np.sqrt(np.mean((predicted["y"] - trial.truth) ** 2))
        for predicted in (alone.baseline_predictions, alone.predictions, helped.predictions)
    )
    row = study(table, "y", columns=["product"]).table.iloc[0]
    expected = [baseline, method, baseline - with_more]
    assert row[["baseline_rmse", "method_rmse", "gain_unlabelled"]].tolist() == pytest.approx(expected)


def test_the_thirds_share_no_row_and_each_has_its_share_of_a_rare_class():
    table = SMALL.assign(y=SMALL.index < 6)
    trial = Trial.of(Problem.of(table, table, "y", None), 90, seed=0)
    assert len(np.unique(np.vstack([trial.train, trial.evaluation, trial.unlabelled]), axis=0)) == 90
    assert (trial.train_truth.sum(), trial.truth.sum()) == (2, 2)


@pytest.mark.parametrize("names", [["no", "yes"], ["low", "middle", "high"]])
def test_classes_are_scored_by_both_areas(names):
    table = TABLE.assign(y=pd.qcut(TABLE["a"], len(names), names))
    result = study(table, "y", columns=["b"], most_rows=210)
    row = result.table.iloc[0]
    assert (result.task, result.measure, result.rows) == ("classification", "AUC-PR", 210)
    assert min(row["true_auc_roc"], row["true_auc_pr"]) > 0.9
    assert row["gain"] == row["gain_auc_pr"] == row["method_auc_pr"] - row["baseline_auc_pr"]


def test_every_usable_column_is_hidden_and_counted_and_the_rest_are_noted():
    calls = []
    table = SMALL[["a", "b", "y"]].assign(same=1, number=SMALL.index)
    result = study(table, "y", progress=lambda *call: calls.append(call))
    assert (sorted(result.table.index), calls) == (["a", "b"], [(1, 2), (2, 2)])
    assert ["“same”" in result.notes[0], "“number” looks like an ID" in result.notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (SMALL.drop(columns="y"), {}, "no column “y”"),
        (SMALL, {"most_rows": 59}, "at least 60 rows"),
        (SMALL[["a", "y"]], {}, "two usable columns"),
        (SMALL, {"columns": ["y"]}, "“y” can't be hidden"),
        (SMALL, {"columns": ["absent"]}, "“absent” can't be hidden"),
        (SMALL.assign(same=1), {"columns": ["same"]}, "no column to hide"),
        (SMALL.assign(y=SMALL.index == 0), {}, "same value in nearly all"),
    ],
)
def test_what_cannot_be_studied_gets_a_clear_error(table, settings, message):
    with pytest.raises(OwlError, match=message):
        study(table, "y", **settings)


def test_entropy_is_in_bits():
    assert [entropy(np.array(column)) for column in ([0, 0], [0, 1], [0, 0, 1, 2])] == [0, 1, 1.5]


@pytest.mark.parametrize(
    ("first", "second", "bits", "uncertainty"),
    [
        ([0, 0, 1, 1], [1, 1, 0, 0], 1, 1),
        ([0, 0, 1, 1], [0, 1, 0, 1], 0, 0),
        ([0, 0, 1, 1], [0, 1, 2, 3], 1, 2 * 1 / (1 + 2)),
        ([0, 0, 1, 1], [0, 1, 1, 2], 1 + 1.5 - 2, 2 * 0.5 / (1 + 1.5)),
        ([0, 0], [0, 0], 0, 0),
    ],
)
def test_shared_information_matches_the_definitions(first, second, bits, uncertainty):
    pair = np.array(first), np.array(second)
    assert (mutual_information(*pair), symmetrical_uncertainty(*pair)) == pytest.approx((bits, uncertainty))


def test_numbers_fall_into_deciles_categories_stay_apart_and_gaps_are_one_value():
    values = np.append(np.arange(30.0) ** 2, [np.nan, np.nan])
    assert np.bincount(symbols(values, is_category=False)).tolist() == [3] * 10 + [2]
    assert np.bincount(symbols(values, is_category=True)).tolist() == [1] * 30 + [2]
