"""The estimator on simulated probabilities, where the truth is known and trials are cheap."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit

from owl_core.reporting.share_estimator import Checked, Totals

SHARES, SEPARATIONS = np.array([0.3, 0.1, 0.05, 0.017]), np.array([3, 2, 1, 0.2])
ROWS = 1000


def answered(random, count, shares=SHARES, bias=0.0):
    """Return probabilities, which are calibrated for `SHARES` but for `bias`, and the truth."""
    truths = random.random((count, len(shares))) < shares
    evidence = SEPARATIONS * (random.normal(size=truths.shape) + SEPARATIONS * (truths - 0.5))
    return csr_array(expit(logit(SHARES) + evidence + bias)), truths * 1.0


def checked(chances, truths):
    return Checked(chances, csr_array(truths), np.ones((len(truths), 1)))


def totals(chances, examples):
    return Totals(chances, np.ones(ROWS), np.ones((ROWS, 1), bool), checked(*examples), None, 10, 0, False)


def shares_of(found, rows=slice(None)):
    return found.of(np.arange(ROWS)[rows]) / found.weights[rows].sum()


@pytest.mark.parametrize("bias", [0.05, 0.3])
def test_a_rare_hard_class_is_not_amplified_when_its_probabilities_drift(bias):
    random = np.random.default_rng(0)
    chances, _ = answered(random, ROWS, bias=bias)
    estimate, low, _ = shares_of(totals(chances, answered(random, 1000)))[:, -1]
    assert low < 0.03
    assert estimate < 0.04


def test_a_changed_mix_is_followed_further_than_the_mean_probability():
    random = np.random.default_rng(0)
    chances, truths = answered(random, ROWS, SHARES * [1, 4, 1, 1])
    estimate, low, high = shares_of(totals(chances, answered(random, 1000)))[:, 1]
    assert chances.mean(axis=0)[1] < low < truths[:, 1].mean() < high
    assert estimate == pytest.approx(0.4, abs=0.08)


def test_a_surge_of_a_class_with_few_checked_members_stays_within_what_the_rows_can_hold():
    """The few members have low probabilities by chance, so their line may be flat, and any share would fit it."""
    inside, of_members = [], np.array([0.02, 0.03, 0.03, 0.04, 0.05, 0.05, 0.2, 0.8])
    for seed in range(5):
        random = np.random.default_rng(seed)
        sparse, truths = answered(random, 300)
        chances = sparse.toarray()
        truths[:, 1], chances[:, 1] = np.arange(300) < 8, np.append(of_members, random.beta(0.3, 20, 292))
        rows = answered(random, ROWS)[0].toarray()
        rows[:, 1] = np.append(random.beta(1, 1.2, 100), random.beta(0.3, 20, ROWS - 100))
        _, low, high = shares_of(totals(csr_array(rows), (csr_array(chances), truths)))[:, 1]
        inside.append(low < 0.1 < high)
        assert high < 0.35
    assert sum(inside) >= 4


@pytest.mark.parametrize("rows", [slice(None), slice(100)], ids=["whole", "part"])
def test_weighted_intervals_hold_the_weighted_truth(rows):
    random, inside = np.random.default_rng(0), []
    for _ in range(25):
        (chances, truths), weights = answered(random, ROWS), np.exp(random.uniform(np.log(0.2), np.log(5), ROWS))
        _, low, high = shares_of(replace(totals(chances, answered(random, 300)), weights=weights), rows)
        truth = np.average(truths[rows], axis=0, weights=weights[rows])
        inside.append((low <= truth) & (truth <= high))
        assert high[0] - low[0] < 0.3
    assert np.mean(inside) >= 0.9


def test_with_nothing_checked_the_probabilities_are_kept_and_random_checks_correct_them():
    random = np.random.default_rng(0)
    chances, truths = answered(random, ROWS, bias=1.5)
    untested = totals(chances, answered(random, 0))
    before, after = shares_of(untested), shares_of(replace(untested, sample=checked(*answered(random, 200, bias=1.5))))
    assert before[0] == pytest.approx(chances.mean(axis=0), abs=0.02)
    assert after[0] == pytest.approx(truths.mean(axis=0), abs=0.04)
    assert (after[2] - after[1] < (before[2] - before[1]) / 2).all()


def test_with_few_checked_texts_the_intervals_hold_a_changed_mix():
    random, inside = np.random.default_rng(0), []
    for _ in range(40):
        chances, truths = answered(random, ROWS, SHARES * [0.4, 2.5, 2.5, 2])
        _, low, high = shares_of(totals(chances, answered(random, 100)))
        inside.append((low <= truths.mean(axis=0)) & (truths.mean(axis=0) <= high))
    assert np.mean(inside) >= 0.93
