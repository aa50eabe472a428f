import io
from datetime import UTC, datetime
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from owl_core import Classifier, Decision, Share
from owl_core.reporting import build, sentences, to_html, to_workbook

KIND, RUSHED, FOOD, PARKING = "Staff > Kind", "Staff > Rushed", "Food", "<b>Parking</b>"
SAID = {
    KIND: ["The nurses were kind", "Such a caring doctor", "Everyone treated me gently", "Lovely, friendly staff"],
    RUSHED: ["The doctor was in a hurry", "Nobody had time for me", "I felt rushed", "The visit was over too fast"],
    FOOD: ["The meals were cold", "Lunch had no taste", "The soup was awful", "Breakfast was stale"],
    PARKING: ["The car park was full", "Parking costs too much", "Nowhere to leave the car", "I got a parking fine"],
}
MIXTURES = [[KIND], [KIND], [RUSHED], [KIND, RUSHED], [FOOD, PARKING], [FOOD, PARKING], [FOOD]]


def answers(days):
    random = np.random.default_rng(len(days))
    rows = list(product(days, MIXTURES * 3))
    texts = [f"{'. '.join(random.choice(SAID[each]) for each in labels)}, on {day}" for day, labels in rows]
    return texts, [labels for _, labels in rows]


TEXTS, TRUTH = answers(["Saturday", "Sunday"])


@pytest.fixture(scope="module")
def survey():
    with Classifier(multi_label=True) as classifier:
        classifier.add(*answers(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "a holiday", "my last day"]))
        yield classifier


def test_shares_are_each_against_the_rest_and_a_parent_is_any_of_its_classes(survey):
    census = survey.census(TEXTS)
    shares = census.shares() | census.shares(groups={"Staff": [KIND, RUSHED]})
    assert census.is_corrected
    for label, sevenths in {KIND: 3, RUSHED: 2, FOOD: 3, PARKING: 2, "Staff": 4, None: 0}.items():
        assert shares[label].estimate == pytest.approx(sevenths / 7, abs=0.04)
        assert shares[label].low <= sevenths / 7 <= shares[label].high
    assert set(census.rows_of(PARKING)) == {row for row, labels in enumerate(TRUTH) if PARKING in labels}
    assert survey.census([TEXTS[4]] * 20).pairs() == []
    assert (KIND, RUSHED) in [pair.labels for pair in census.pairs()]
    repeated = survey.census([*TEXTS, *[TEXTS[3]] * 40]).pairs()
    assert [set(pair.labels) for pair in repeated] == [{FOOD, PARKING}]
    first = census.pairs()[0]
    assert set(first.labels) == {FOOD, PARKING}
    assert (first.share.estimate, first.lift) == pytest.approx((2 / 7, 7 / 3), rel=0.15)


def test_decisions_and_empty_texts_are_certain_and_nothing_need_be_there(survey):
    decisions = {0: Decision((FOOD, "Birds"), datetime.now(UTC)), 1: Decision((), datetime.now(UTC))}
    shares = survey.census([*TEXTS[:2], "", ""], decisions=decisions).shares()
    assert [shares[each] for each in (FOOD, "Birds", KIND, None)] == [Share(x, x, x) for x in (0.25, 0.25, 0, 0.75)]
    assert (survey.shares([])[FOOD], survey.census([]).pairs()) == (Share(0, 0, 0), [])
    assert Classifier(multi_label=True).shares(["Hello"]) == {None: Share(1, 1, 1)}


def test_the_report_and_its_workbook_have_the_pairs(survey):
    table = pd.DataFrame({"text": TEXTS, "ward": ["East" if KIND in labels else "West" for labels in TRUTH]})
    report = build(survey, {"first": table[:21], "second": table[21:]}, by="ward", text_column="text")
    assert any("needn't add up" in each and PARKING in each for each in sentences(report))
    assert "come together" in to_html(report)
    assert PARKING not in to_html(report)
    _, first, *_ = openpyxl.load_workbook(io.BytesIO(to_workbook(report)))["Pairs"].values
    assert (set(first[:2]), first[-1]) == ({FOOD, PARKING}, pytest.approx(report.pairs[0].lift))
    [east] = [group for group in report.comparisons[0].groups if group.name == "East"]
    assert east.marks[[line.label for line in report.lines].index(KIND)] == 1


def test_a_comparison_is_of_whole_sets_of_classes(survey):
    before = Classifier.from_bytes(survey.to_bytes())
    before.remove_class(PARKING)
    found = survey.compare(before, TEXTS, TRUTH)
    assert (found.moves[0].before, found.moves[0].after) == (FOOD, f"{PARKING}|{FOOD}")
    assert (found.better, found.worse) == (len(TEXTS) * 2 // 7, 0)
