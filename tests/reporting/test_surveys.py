from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError, Share
from owl_core.reporting import Line, build, sentences
from owl_core.reporting.breakdown import breakdown
from owl_core.reporting.wording import scope, title, why_counts_differ

PARKING = ["The car park is always full", "Parking costs too much", "I could not find a parking space"]
FOOD = ["The soup was cold", "The sandwiches were stale", "The menu never changes"]
STAFF = ["The nurse was rude to me", "Nobody at the desk would help", "The staff ignored us"]


@pytest.fixture(scope="module")
def survey(preset):
    """Every text of these tests is a checked example, so the true shares are known exactly."""
    with Classifier(preset) as classifier:
        classifier.add([*PARKING, *FOOD, *STAFF], ["Parking"] * 3 + ["Food"] * 3 + ["Staff"] * 3)
        yield classifier


def answers(parking, food, staff, **columns):
    texts = [*np.resize(PARKING, parking), *np.resize(FOOD, food), *np.resize(STAFF, staff)]
    return pd.DataFrame({"text": texts, **columns})


def estimates(report):
    return {line.label: round(line.share.estimate, 2) for line in report.lines if line.label}


def test_what_rose_and_fell_since_the_last_period_leads_the_summary(survey):
    weeks = {"2026-03-02": answers(60, 20, 20), "2026-03-09": answers(20, 60, 20), "2026-03-16": answers(60, 20, 20)}
    by_file = build(survey, weeks)
    assert sentences(by_file)[:3] == [
        "From “2026-03-09” to “2026-03-16”, “Parking” rose from 20% to 60%.",
        "Over the same time, “Food” fell from 60% to 20%.",
        "Nothing is new in the 100 texts of “2026-03-16”: no subject stands out that the earlier texts lack.",
    ]
    dated = pd.concat(table.assign(day=day) for day, table in weeks.items())
    by_week = build(survey, dated, date="day", period="week")
    assert sentences(by_week)[0].startswith("From the week of 9 Mar 2026 to the week of 16 Mar 2026, “Parking” rose")
    assert by_week.change.groups[1].rows.tolist() == list(range(200, 300))


@pytest.mark.parametrize(
    ("last_day", "texts", "compared"), [("2026-03-16", 6, 9), ("2026-03-22", 6, 16), ("2026-03-16", 90, 16)]
)
def test_a_period_that_has_barely_begun_is_not_the_one_that_leads(survey, last_day, texts, compared):
    days = {"2026-03-02": answers(20, 60, 20), "2026-03-09": answers(60, 20, 20), last_day: answers(*[texts // 3] * 3)}
    report = build(survey, pd.concat(table.assign(day=day) for day, table in days.items()), date="day", period="week")
    assert f"to the week of {compared} Mar 2026, " in sentences(report)[0]
    assert report.latest.endswith(f"the week of {compared} Mar 2026")
    assert any("which has only 6 texts" in note for note in report.notes) == (compared == 9)
    assert (report.size, len(report.comparisons[0].groups)) == (200 + texts, 3)


def test_a_change_that_chance_explains_is_not_told_and_a_short_period_is(survey):
    told = sentences(build(survey, {"May": answers(30, 30, 30), "June": answers(4, 3, 3)}))
    assert told[0] == (
        "From “May” to “June”, nothing rose or fell by more than chance would explain. "
        "But “June” has only 10 texts, so only a large change would show."
    )
    assert not [each for each in told if each.startswith("By file")]


def test_every_marked_difference_is_named(survey):
    report = build(survey, answers(40, 40, 40, site=np.repeat(["A", "B", "C"], 40)), by="site")
    told = (
        "By site, “Food” is more common for “B” (100%), and less common for “A” (0%) and “C” (0%), against 33% overall."
    )
    assert told in sentences(report)
    assert sum(each.startswith("By site") for each in sentences(report)) == 3


@pytest.mark.parametrize("cells", [(3, 1 / 3), ("4,5", "0,5"), ("9,000", "1,000.0")])
def test_weights_move_the_shares_and_leave_the_counts(survey, cells):
    report = build(survey, answers(10, 30, 0, w=[cells[0]] * 10 + [cells[1]] * 30), weight="w")
    assert estimates(report) == {"Parking": 0.75, "Food": 0.25, "Staff": 0}
    assert [(line.label, line.count) for line in report.lines[:2]] == [("Parking", 10), ("Food", 30)]
    assert "weighted by “w”, which gives an effective base of 17." in scope(report)
    assert "weighted" in why_counts_differ(report)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "heavy", "1"], "“heavy” in row 2 of"),
        (["1", "1", ""], "an empty cell in row 3 of"),
        (["-1", "inf", "1"], "“-1”, “inf” in rows 1-2 of"),
        (["0", "0", "0"], "Every weight"),
    ],
)
def test_a_bad_weight_is_named_with_its_row(survey, cells, message):
    with pytest.raises(OwlError, match=message):
        build(survey, answers(1, 1, 1, w=cells), weight="w")


def test_a_file_without_the_weights_is_named(survey):
    with pytest.raises(OwlError, match="no column of weights “w” in “June”"):
        build(survey, {"May": answers(1, 1, 1, w=1), "June": answers(1, 1, 1)}, weight="w")


def test_only_empty_cells_and_missing_value_codes_leave_the_base(survey):
    missing, said = ["", " \u200b", "-99", "-9.0", "999", "#NULL!", "NaN"], ["Nothing", "n/a", "NA", "-", "10", *FOOD]
    question = "What should we improve?"
    table = pd.DataFrame({question: [*missing, *said], "w": [""] * len(missing) + ["1"] * len(said)})
    report = build(survey, table, weight="w", text_column=question)
    assert (report.size, report.unanswered) == (len(said), len(missing))
    assert scope(report).startswith(f"The base is 8 answers to “{question}”. It leaves out 7 rows")
    [food] = [line for line in report.lines if line.label == "Food"]
    assert set(table[question][food.rows]) >= set(FOOD)
    assert food.share.estimate == pytest.approx(survey.shares(said)["Food"].estimate)
    assert survey.shares(["", *FOOD])["Food"].estimate == pytest.approx(0.75)
    with pytest.raises(OwlError, match="Every row is empty or a missing-value code"):
        build(survey, table[: len(missing)], text_column=question)


def test_a_filter_gives_the_report_of_its_rows_alone(survey):
    table = answers(20, 20, 20, site=np.resize(["North", "South", "West"], 60), age=np.arange(20, 80))
    report = build(survey, table, where={"site": ["north", "West"], "age": "under 30"}, title="Young", comment=" Hm ")
    assert (report.size, estimates(report)["Parking"]) == (7, 1)
    assert sorted(report.lines[0].rows) == [0, 2, 3, 5, 6, 8, 9]
    assert "only the rows where “site” is “north” or “West” and “age” is “under 30”." in scope(report)
    assert (title(report), report.comment) == ("Young", "Hm")
    with pytest.raises(OwlError, match=r"No row has “East” in the column “site”\. Choose one of “North”"):
        build(survey, table, where={"site": "East"})
    with pytest.raises(OwlError, match="No row has the values"):
        build(survey, table, where={"site": "South", "age": 20})


def group_names(survey, cells):
    census = survey.census(PARKING[:1]).part(np.zeros(len(cells), int))
    return [part.value for part in breakdown(census, pd.Series(cells))]


@pytest.mark.parametrize(
    "scale",
    [
        "-2|-1|0|1|2",
        "1|2|9|10|Don't know",
        "0,5|1,25|10",
        "0 - Not at all likely|5|10 - Extremely likely",
        "Under 18|18-24|25-34|65+|Prefer not to say",
        "Less than £9,999|£10,000 to £19,999|£100k or more",
        "Less than 6 months|6-12 months|1-2 years|Over 10 years",
        "Very poor|Poor|Neither good nor poor|Good|Very good|Excellent|Don't know",
        "Strongly disagree|Tend to disagree|Neutral|Agree|Strongly agree",
        "Not at all satisfied|Not very satisfied|Fairly satisfied|Very satisfied",
        "Never|Rarely|Sometimes|Often|Always",
        "2025-12|2026-01|2026-02",
        "Mon|Tue|Wed|Sun",
    ],
)
def test_a_scale_keeps_its_order_whatever_the_sizes_of_its_groups(survey, scale):
    points = scale.split("|")
    assert group_names(survey, np.repeat(points, np.arange(len(points)) + 1)) == points


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([*range(18, 80), -99, 999], "under 30|30 to 39|40 to 49|50 to 59|60 to 69|70 or more|(empty)"),
        (np.arange(61) / 10, "under 1|1 to under 2|2 to under 3|3 to under 4|4 to under 5|5 or more"),
        (["Good", "North", "North", "South", "South", "South"], "South|North|Good"),
    ],
)
def test_many_numbers_are_banded_and_other_values_come_largest_first(survey, cells, names):
    assert group_names(survey, cells) == names.split("|")


@pytest.mark.parametrize(
    ("sizes", "told"),
    [
        ([30, 0, 0], "The most common subject is “Parking”, at about 100% of the texts."),
        ([6, 3, 1], "at about 60% of the texts. Next come “Food” (30%) and “Staff” (10%)."),
    ],
)
def test_the_summary_names_only_subjects_that_occur(survey, sizes, told):
    assert sentences(build(survey, answers(*sizes)))[0].endswith(told)


def test_the_summary_claims_no_order_among_subjects_that_are_level(survey):
    report = build(survey, answers(1, 1, 1))
    sizes = {"A": 0.3, "B": 0.28, "C": 0.1, "D": 0.095, "E": 0.05}
    lines = [Line(name, Share(size, size - 0.02, size + 0.02), np.arange(0)) for name, size in sizes.items()]
    assert sentences(replace(report, lines=(*lines, report.lines[-1])))[0] == (
        "The most common subjects are “A” (30%) and “B” (28%), though their order isn't certain. "
        "Next come “C” (10%) and “D” (10%)."
    )


def test_the_summary_gives_wide_ranges_and_admits_that_an_unnamed_subject_may_be_as_common(survey):
    report = build(survey, answers(1, 1, 1))
    sizes = {"A": (0.4, 0.35, 0.9), "B": (0.2, 0.1, 0.3), "C": (0.1, 0.08, 0.12), "D": (0.05, 0, 0.11)}
    lines = [Line(name, Share(*size), np.arange(0)) for name, size in sizes.items()]
    assert sentences(replace(report, lines=(*lines, report.lines[-1])))[0] == (
        "The most common subject is “A”, at about 40% of the texts (likely range 35–90%). "
        "Next come “B” (20%, likely 10–30%) and “C” (10%). Other subjects may be as common as some of these."
    )
