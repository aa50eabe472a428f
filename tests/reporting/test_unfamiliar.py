"""Shares of rows on a subject that the examples lack, and that OWL puts in its classes all the same."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, reporting
from owl_core.reporting import unfamiliar
from owl_core.reporting.counting import census_of
from owl_core.tables import read_table
from tests.conftest import ROOT

NONE = "none"
MISSING = [
    " ".join(words)
    for words in product(
        ["The lift", "Our elevator", "The escalator", "The stairlift", "The goods lift", "The automatic door"],
        ["is stuck", "has stopped", "shakes badly", "makes a grinding noise", "is out of order", "won't move"],
        ["again", "in block C", "at the station", "since Monday", "on the third floor", "near the entrance"],
    )
]


@pytest.fixture(scope="module")
def rows():
    """Five broad queues, each of unrelated subjects. A sixth of the subjects have no queue."""
    table = read_table(ROOT / "assets/builtin/intents.csv")[:840]
    queues = np.array([*"ABCDE", NONE])[table["label"].factorize(sort=True)[0] % 6]
    return pd.DataFrame({"text": table["text"], "queue": queues})


@pytest.fixture(scope="module")
def desk(rows):
    earlier = rows[1::2]
    taught = earlier[earlier["queue"] != NONE]
    with Classifier() as classifier:
        classifier.add(taught["text"], taught["queue"])
        classifier.add_counter_examples(earlier["text"][earlier["queue"] == NONE])
        yield classifier


@pytest.fixture(scope="module")
def usual(rows):
    return rows[::2].reset_index(drop=True)


@pytest.fixture(scope="module")
def week(usual):
    return pd.concat([usual, pd.DataFrame({"text": MISSING, "queue": NONE})], ignore_index=True)


def ends(shares):
    return np.array([(share.low, share.high) for share in shares])


@pytest.mark.parametrize("most_rows", [1500, 400], ids=["all rows", "a sample"])
def test_every_interval_holds_the_truth_when_a_third_of_the_rows_are_on_a_missing_subject(
    desk, week, most_rows, monkeypatch
):
    monkeypatch.setattr(unfamiliar, "_MOST_ROWS", most_rows)
    truth = week["queue"].value_counts(normalize=True)
    for label, share in desk.shares(week["text"]).items():
        assert share.low <= truth[label or NONE] <= share.high, label


def test_the_allowance_goes_mostly_to_the_rows_of_the_missing_subject(desk, week):
    found, is_missing = desk.census(week["text"]).unfamiliar, week["text"].isin(MISSING)
    assert found[is_missing].mean() > 2 * found[~is_missing].mean()


def test_the_note_says_why_the_ranges_are_wide(desk, week, usual):
    assert "may be on subjects that have no class yet" in desk.census(week["text"]).note
    assert desk.census(usual["text"]).note.endswith("example texts.")


@pytest.mark.parametrize("thinned", ["", "A", "BCD"])
def test_a_mere_change_of_mix_widens_nothing(desk, usual, thinned):
    is_kept = ~usual["queue"].isin([*thinned]) | (usual.index % 3 == 0)
    assert not desk.census(usual["text"][is_kept]).unfamiliar.any()


def test_a_notice_that_floods_the_examples_and_the_rows_alike_widens_nothing(desk, usual):
    notices = [f"Job {number * 37} failed in the scheduler on server {number % 9}" for number in range(200)]
    desk.add(notices[:100], ["A"] * 100)
    census = desk.census([*usual["text"], *notices[100:]])
    desk.undo()
    assert not census.unfamiliar.any()


def test_every_route_and_order_gives_the_same_intervals(desk, week):
    expected = pytest.approx(ends(desk.shares(week["text"]).values()), abs=0.005)
    reported = {line.label: line.share for line in reporting.build(desk, week[["text"]]).lines}
    assert ends(desk.shares(week["text"][::-1]).values()) == expected
    assert ends(census_of(desk.files.keep(week[["text"]], "week")).shares().values()) == expected
    assert ends(reported[label] for label in [*desk.classes, None]) == expected
