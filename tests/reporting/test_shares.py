import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, Decision, OwlError, Share
from owl_core.reporting.breakdown import EMPTY, OTHERS, breakdown, default_unit, differences, periods
from owl_core.reporting.counting import census_of
from owl_core.tables import read_table
from owl_core.ui.shell import demo
from tests.conftest import ROOT

STRANGERS = [
    f"{who} {what}"
    for who in ["The heron", "A glacier", "Saturn", "My violin teacher", "The Roman senate", "An oak", "The goalkeeper"]
    for what in ["is older than it looks", "appears in the poem", "was painted at dawn", "turns slowly in winter"]
]


@pytest.fixture(scope="module")
def desk(tickets):
    with Classifier() as classifier:
        classifier.add(*tickets)
        yield classifier


@pytest.fixture(scope="module")
def known(desk, incoming):
    return pd.DataFrame([row for row in incoming if row["expected"] in desk.classes])


@pytest.fixture(scope="module")
def overlapping(queues):
    history, (texts, labels, vectors) = queues
    with Classifier() as classifier:
        classifier.add(*history)
        return classifier.census(texts, vectors), np.array(labels)


def estimates(shares):
    return {label: share.estimate for label, share in shares.items()}


def test_an_odd_week_is_measured_though_the_classes_overlap(overlapping):
    census, labels = overlapping
    rows = np.flatnonzero((labels == labels[0]) | (np.arange(len(labels)) % 4 == 0))
    shares, truth = census.part(rows).shares(), np.mean(labels[rows] == labels[0])
    assert census.is_corrected
    assert sum(estimates(shares).values()) == pytest.approx(1)
    assert 0.1 < shares[labels[0]].low < truth < shares[labels[0]].high < 0.7
    assert estimates(census.part(rows[::-1]).shares()) == pytest.approx(estimates(shares))


def test_a_flood_of_unrelated_texts_has_no_class_without_any_counter_examples(desk, known):
    assert desk.shares(known.text)[None].estimate < 0.03
    flooded, truth = desk.shares([*known.text, *STRANGERS])[None], len(STRANGERS) / (len(known) + len(STRANGERS))
    assert flooded.estimate == pytest.approx(truth, abs=0.08)
    assert truth / 2 < flooded.low < truth < flooded.high < truth + 0.25


def test_the_interval_of_no_class_is_wide_until_such_texts_have_been_shown(desk):
    weeks = read_table(demo.WEEKS)
    share, truth = desk.shares(weeks["text"])[None], 16 / len(weeks)
    assert share.low < share.estimate < truth < 0.18 < share.high < 0.3
    with Classifier.from_bytes(desk.to_bytes()) as shown:
        shown.add_counter_examples(STRANGERS)
        assert shown.shares(weeks["text"])[None].high < share.high


def test_repeats_of_an_example_are_counted_and_move_no_other_row(desk, tickets, known):
    text, label = tickets[0][0], tickets[1][0]
    others = known.text[known.expected != label]
    alone, share = desk.shares(others)[label], desk.shares([*others, *[text] * 20])[label]
    assert share.estimate * (len(others) + 20) == pytest.approx(20 + alone.estimate * len(others))
    assert share.low == pytest.approx(20 / (len(others) + 20))


def test_weights_count_in_shares_and_in_parts_and_widen_the_intervals(overlapping):
    census, labels = overlapping
    weights = np.where(np.arange(len(census)) < 40, 9, 1)
    plain, weighted = census.shares()[labels[0]], census.weighted(weights).shares()[labels[0]]
    assert weighted.high - weighted.low > plain.high - plain.low
    assert weighted.low < np.average(labels == labels[0], weights=weights) < weighted.high
    some = census.weighted(1e-6 * (weights > 1))
    assert estimates(some.shares()) == pytest.approx(estimates(census.part(np.arange(40)).shares()))
    assert some.shares([50, 51])[None] == Share(0, 0, 1)
    assert differences(some, [50, 51]) == {}


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], ["1", "2"]])
def test_weights_that_are_no_weights_are_refused(overlapping, weights):
    with pytest.raises(OwlError, match="weight"):
        overlapping[0].part(np.arange(2)).weighted(weights)


def test_the_intervals_of_small_groups_are_whole_rows_and_hold(overlapping):
    (census, labels), random = overlapping, np.random.default_rng(0)
    inside = []
    for size in (1, 3, 10, 30) * 3:
        rows = random.choice(len(census), size, replace=False)
        for label, share in census.shares(rows).items():
            assert share.high - share.low >= 1 / size - 1e-9
            inside.append(share.low <= np.mean(labels[rows] == label) <= share.high)
    assert np.mean(inside) > 0.95


def test_a_group_whose_answers_differ_only_by_its_wording_keeps_the_truth_in_its_interval(overlapping):
    census, labels = overlapping
    at, random = list(census.shares()).index(labels[0]), np.random.default_rng(0)
    chances = census.scores()[:, [at]].toarray().ravel()
    rows = np.flatnonzero(random.random(len(census)) < 0.15 + chances)
    share = census.shares(rows)[labels[0]]
    assert share.low < chances[rows].mean() < share.estimate
    assert share.low < np.mean(labels[rows] == labels[0]) < share.high


def test_examples_decisions_and_empty_texts_are_certain(desk, tickets):
    texts, labels, _ = tickets
    decisions = {2: Decision(("Birds",), datetime.now(UTC)), 3: Decision((), datetime.now(UTC))}
    census = desk.census([texts[0], "", STRANGERS[0], texts[1]], decisions=decisions)
    shares = census.shares()
    assert (shares[labels[0]], shares["Birds"], shares[None]) == tuple(Share(*[x] * 3) for x in (0.25, 0.25, 0.5))
    assert sorted(census.rows_of(None)) == [1, 3]


def test_too_few_examples_are_said_to_be_so_and_give_wide_intervals(desk, tickets, known):
    with Classifier() as classifier:
        assert classifier.shares(["Hello"]) == {None: Share(1, 1, 1)}
        classifier.add(*(each[::10] for each in tickets))
        census = classifier.census(known.text)
    assert not census.is_corrected
    assert "too few" in census.note
    rough, sure = census.shares(), desk.shares(known.text)
    for label in desk.classes:
        assert rough[label].high - rough[label].low > sure[label].high - sure[label].low


def test_corrections_are_said_to_be_no_sample_however_many_there_are(tickets):
    texts, labels, vectors = tickets
    with Classifier() as classifier:
        file = classifier.keep(pd.DataFrame({"text": texts}), "May", "text", vectors)
        file.label(range(0, len(texts), 3), labels[::3])
        note = census_of(file).note
    assert "no fair sample" in note
    assert "0 random checks" in note


def test_a_parent_is_the_sum_of_its_classes(overlapping):
    census, _ = overlapping
    children, shares = census.labels[:2], census.shares()
    rolled = census.shares(groups={"Both": children})
    assert set(rolled) == {"Both", *census.labels[2:]}
    assert rolled["Both"].estimate == pytest.approx(sum(shares[each].estimate for each in children))
    assert rolled["Both"].high < sum(shares[each].high for each in children)


def test_a_kept_file_is_counted_like_its_texts(desk, known):
    file, direct = desk.keep(known, "week", "text"), desk.census(known.text)
    assert estimates(census_of(file).shares()) == pytest.approx(estimates(direct.shares()), abs=1e-4)
    file.note([0], [None])
    assert census_of(file).shares([0])[None] == Share(1, 1, 1)


@pytest.mark.parametrize("rows", [[-1], [10**6], [0.5], [True]])
def test_rows_that_are_not_there_are_refused(overlapping, rows):
    with pytest.raises(OwlError, match="positions"):
        overlapping[0].shares(rows)


def test_random_groups_are_seldom_marked_and_a_grown_class_is(overlapping):
    (census, labels), random = overlapping, np.random.default_rng(0)
    reports = [breakdown(census, pd.Series(random.integers(5, size=len(census)))) for _ in range(20)]
    assert sum(any(part.marked for part in parts) for parts in reports) <= 2
    rows = random.integers(len(census), size=1000)  # Half of the answers are wrong, so it takes many.
    is_odd = random.random(len(rows)) < np.where(labels[rows] == labels[0], 0.7, 0.2)
    found = breakdown(census.part(rows), pd.Series(np.where(is_odd, "odd", "usual")))
    parts = {part.value: part for part in found}
    assert (parts["odd"].marked[labels[0]], parts["usual"].marked[labels[0]]) == ("higher", "lower")


def test_rare_values_are_joined_and_no_row_is_lost(overlapping):
    census = overlapping[0].part(np.arange(12))
    parts = breakdown(census, pd.Series([*"aabbbcde", "", None, " ", "b "]), most=2)
    assert [(part.value, len(part.rows)) for part in parts] == [("b", 4), ("a", 2), (OTHERS, 3), (EMPTY, 3)]
    assert breakdown(census.part(np.arange(0)), pd.Series([], dtype="str")) == []


def test_periods_come_in_order_with_a_unit_that_suits_the_span(overlapping):
    dates = pd.to_datetime(pd.Series(["2025-03-10 00:30+02:00", None, "2025-03-09 23:30+02:00"]))
    parts = breakdown(overlapping[0].part(np.arange(3)), periods(dates, "week"))
    assert [part.value for part in parts] == [pd.Timestamp("2025-03-03"), pd.Timestamp("2025-03-10"), EMPTY]
    spans = [pd.Series(pd.date_range("2025-01-01", periods=days)) for days in (9, 90, 900, 3000, 9000)]
    assert list(map(default_unit, spans)) == ["day", "week", "month", "quarter", "year"]


def test_shares_load_neither_the_workbook_writer_nor_plotly():
    program = "import sys, owl_core.reporting.counting; assert not {'xlsxwriter', 'plotly'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_intervals_hold_where_texts_of_no_class_gather_in_one_class(desk, incoming):
    rows = pd.DataFrame(incoming)
    truth = rows["expected"].where(rows["expected"].isin(desk.classes), "").value_counts(normalize=True)
    shares = desk.shares(rows["text"])
    assert [label for label, share in shares.items() if not share.low <= truth[label or ""] <= share.high] == []


def test_a_frame_alone_allows_that_its_unknown_texts_have_a_class():
    with Classifier() as frame:
        for name in "Hardware", "Human resources":
            frame.describe_class(name)
        shares = frame.shares(STRANGERS)
    assert shares[None].low == 0 < 0.5 < shares[None].estimate
    assert shares["Hardware"].high > 0.3


@pytest.fixture(scope="module")
def two_fifths_missing():
    """A workspace that lacks two fifths of the subjects and has no counter-examples, and new texts on all of them."""
    rows = read_table(ROOT / "assets/builtin/intents.csv")[:800]
    is_taught, is_new = rows["label"].factorize(sort=True)[0] % 5 < 3, rows.index % 2 == 0
    with Classifier() as classifier:
        classifier.add(rows["text"][is_taught & ~is_new], rows["label"][is_taught & ~is_new])
        return classifier.census(rows["text"][is_new]), is_taught[is_new]


def test_missing_subjects_that_hardly_stand_out_count_as_no_class(two_fifths_missing):
    census, is_taught = two_fifths_missing
    share, truth = census.shares()[None], 1 - is_taught.mean()
    assert share.low < truth < share.high
    assert share.estimate == pytest.approx(truth, abs=0.15)
    assert census.part(np.flatnonzero(is_taught)).shares()[None].estimate < 0.05
