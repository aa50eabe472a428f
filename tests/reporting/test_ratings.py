import io

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from scipy.sparse import csr_array

from owl_core import Classifier, OwlError, Sentiment, reporting
from owl_core.reporting.regression import regress
from owl_core.reporting.share_estimator import Checked, Totals
from tests.reviews import OPINIONS, hotel, reviews


@pytest.fixture(scope="module")
def plain():
    with hotel() as classifier:
        yield classifier


@pytest.fixture(scope="module")
def report():
    with hotel() as classifier:
        classifier.use_sentiment(True)
        return reporting.build(classifier, reviews(), text_column="text", rating="stars", by="trip", date="date")


def line(report, label):
    return next(each for each in report.lines if each.label == label)


def rated(classifier, cells, weights=1, **options):
    table = pd.DataFrame({"text": "The breakfast was delicious", "stars": cells, "w": weights})
    return reporting.build(classifier, table, text_column="text", rating="stars", weight="w", **options)


def test_each_class_is_split_into_praise_and_criticism_with_a_quote_of_each(report):
    for label, sides in OPINIONS.items():
        split, truth = line(report, label).sentiment, reviews()[label].replace("", None).value_counts(normalize=True)
        for share, quotes, side in (
            (split.praised, split.praise, "positive"),
            (split.faulted, split.criticism, "negative"),
        ):
            assert share.low <= truth[side] <= share.high < share.low + 0.45
            assert share.estimate == pytest.approx(truth[side], abs=0.1)
            assert quotes[0].rstrip(".") in sides[side]
    assert report.checked_sentiments == 0
    assert "the model's own" in " ".join(reporting.sentences(report))


def test_unchecked_shares_count_the_rows_sentiments_and_allow_for_the_models_errors():
    table = reviews()
    table = table[table["Staff"] == "positive"]
    with hotel() as classifier:
        classifier.use_sentiment(True)
        staff = line(reporting.build(classifier, table, text_column="text"), "Staff")
        found = classifier.sentiments(table["text"].iloc[staff.rows], [["Staff"]] * len(staff.rows))
    polarities = np.array([each["Staff"].polarity for each in found])
    for share, side in (staff.sentiment.praised, "positive"), (staff.sentiment.faulted, "negative"):
        assert share.estimate == pytest.approx(np.mean(polarities == side), abs=0.002)
        assert share.high - share.low > 0.03


@pytest.mark.parametrize(("usual", "rare"), [("positive", "negative"), ("negative", "positive")])
def test_doubtful_mentions_do_not_inflate_the_rarer_side(plain, monkeypatch, usual, rare):
    """Of 100 mentions, 80 are surely on one side, 5 surely on the other, and 15 lean to the other only slightly."""

    def mention(side, chance):
        both = (chance, 1 - chance) if side == "positive" else (1 - chance, chance)
        return {"Staff": Sentiment(side, chance, probabilities=(*both, 0, 0))}

    said = [mention(usual, 0.98)] * 80 + [mention(rare, 0.98)] * 5 + [mention(rare, 0.6)] * 15
    monkeypatch.setattr(Classifier, "sentiments", lambda *_, **__: said)
    with Classifier.from_bytes(plain.to_bytes()) as classifier:
        classifier.use_sentiment(True)
        table = pd.DataFrame({"text": [OPINIONS["Staff"][usual][0]] * 100})
        split = line(reporting.build(classifier, table), "Staff").sentiment
    assert (split.faulted if rare == "negative" else split.praised).estimate == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("said", [0, 1])
def test_a_class_whose_texts_are_all_on_one_side_gets_a_share_whatever_its_size(said):
    is_open, nothing = np.arange(40)[:, None] < np.arange(5, 41), csr_array((0, 36))
    unchecked = Checked(nothing, nothing, np.ones((0, 1)))
    totals = Totals(csr_array(is_open * float(said)), np.ones(40), is_open, unchecked, None, 50, 0, exclusive=False)
    for rows in np.arange(40), np.arange(4):
        shares = totals.of(rows) / is_open[rows].sum(axis=0)
        assert np.isfinite(shares).all()
        assert shares[0] == pytest.approx(said, abs=0.01)


def test_each_group_and_period_has_its_own_split(report):
    staff = report.lines.index(line(report, "Staff"))
    by_trip, by_month = report.comparisons
    faulted = {group.name: group.sentiments[staff].faulted.estimate for group in by_trip.groups}
    assert faulted["Family"] < 0.2 < 0.7 < faulted["Business"]
    assert sum(group.sentiments[staff].size for group in by_month.groups) == report.lines[staff].sentiment.size


def test_only_the_criticism_that_costs_stars_is_marked(report):
    [effect] = [each for each in report.ratings.effects if each.mark]
    assert (effect.name, effect.side, effect.mark) == ("Staff", "faulted", -1)
    assert effect.size.estimate == pytest.approx(-2, abs=0.4)
    assert effect.share == pytest.approx(0.5, abs=0.1)
    assert "not what causes what" in " ".join(reporting.sentences(report))


def test_the_files_have_the_figures_and_lose_the_phrases_with_the_texts(report):
    phrase = line(report, "Staff").sentiment.criticism[0]
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(reporting.to_workbook(report)))
    assert (
        phrase
        in sheets.get_sheet_by_name("Praise and criticism", load_merged_cells=False).to_python()[
            1 + report.lines.index(line(report, "Staff"))
        ]
    )
    assert sheets.get_sheet_by_name("Ratings", load_merged_cells=False).to_python()[1][:3] == [
        "All texts",
        300,
        pytest.approx(reviews()["stars"].mean()),
    ]
    assert sheets.get_sheet_by_name("Effects", load_merged_cells=False).to_python()[1][::5] == [
        "Staff, faulted",
        "lower",
    ]
    assert phrase in reporting.to_html(report)
    assert phrase not in reporting.to_html(report.without_texts())
    for unwanted in phrase, f"We stayed a week. {phrase}":
        assert phrase not in line(reporting.swap_quotes(report, [unwanted]), "Staff").sentiment.quotes


@pytest.mark.parametrize("picked", [False, True])
def test_checked_sentiments_are_certain_and_show_the_errors_unless_they_were_picked(picked):
    table = reviews().drop_duplicates("text")
    with hotel() as classifier:
        classifier.use_sentiment(True)
        file = classifier.keep(table, "Reviews", "text")
        truth = [{label: row[label] for label in OPINIONS if row[label]} for _, row in table.iterrows()]
        file.label_sentiments(range(len(table)), truth, picked=picked)
        report = reporting.build(classifier, file)
    faulted = line(report, "Staff").sentiment.faulted
    assert (faulted.low, faulted.estimate, faulted.high) == pytest.approx([0.5] * 3)
    assert report.checked_sentiments == (0 if picked else sum(map(len, truth)))


def test_a_rare_criticism_is_never_marked_as_raising_the_rating():
    table = reviews(600)
    table = table[(table["Breakfast"] != "negative") | (table.index % 3 == 0)]
    table = table.assign(stars=table["stars"] + 2 * (table["Breakfast"] != ""))
    with hotel() as classifier:
        classifier.use_sentiment(True)
        effects = reporting.build(classifier, table, text_column="text", rating="stars").ratings.effects
    breakfast = {each.side: (each.size.low > 0, each.mark) for each in effects if each.name == "Breakfast"}
    assert breakfast == {"praised": (True, 1), "faulted": (True, 0)}


def test_without_the_switch_the_classes_alone_are_related_to_the_rating(plain):
    report = reporting.build(plain, reviews(), text_column="text", rating="stars")
    assert not report.has_sentiments
    assert [(each.name, each.side, each.mark) for each in report.ratings.effects if each.mark] == [("Staff", None, -1)]


@pytest.mark.parametrize(
    ("cells", "mean", "scale"),
    [
        (["4 stars", "1 star", "4/5", "4.0 out of 5 stars", "★★☆☆☆", "Three stars", "3,0", "", "-99", "-1"], 3, (1, 5)),
        (["10 - Extremely likely", "Not at all likely (0)", "5", "5", "5", "99", "N/A", "11 - Don't know"], 5, (0, 10)),
        (["-2", "-1", "0", "1", "2", "-9"], 0, (-2, 2)),
        (["99", "97", "44", "60", "100", "-99"], 80, (1, 100)),
        (["2", "4"] * 10 + ["9"], 3, (1, 5)),
    ],
)
def test_ratings_are_read_as_people_export_them(plain, cells, mean, scale):
    report = rated(plain, cells)
    assert (report.ratings.overall.mean.estimate, report.ratings.scale) == (pytest.approx(mean), scale)
    assert (report.ratings.overall.nps is not None) == (scale == (0, 10))
    assert not any("unreadable" in note for note in report.notes)


def test_the_mean_and_the_net_promoter_score_are_weighted(plain):
    overall = rated(plain, [10, 9, 8, 7, 6, 0], [4, 2, 1, 1, 1, 1]).ratings.overall
    assert (overall.mean.estimate, overall.nps.estimate) == pytest.approx((7.9, 40))
    assert overall.nps.low < 0 < 40 < overall.nps.high


def test_a_few_unreadable_ratings_are_left_out_with_a_note(plain):
    report = rated(plain, ["4"] * 60 + ["great", "55"])
    assert (report.ratings.overall.count, report.ratings.scale) == (60, (1, 5))
    assert "unreadable rating in rows 61-62" in report.notes[-1]


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        (["Good", "Poor"] * 3, "must be a number"),
        (["4/5/2025"] * 6, "must be a number"),
        ([str(1000 + each) for each in range(6)], "must be a number"),
        (["4/5", "8/10"] * 3, "different scales, to 5 and to 10"),
        (["", "-99"] * 3, "has no ratings"),
        (["4", "", "", ""], "Fewer than 5"),
    ],
)
def test_a_column_that_holds_no_usable_ratings_is_refused(plain, cells, problem):
    with pytest.raises(OwlError, match=problem):
        rated(plain, cells)


def test_weighted_intervals_hold_the_effects_and_random_ratings_are_seldom_marked():
    random, held, marked = np.random.default_rng(0), [], []
    for _ in range(100):
        mentions, weights = random.random((500, 8)) < np.linspace(0.08, 0.4, 8), random.lognormal(0, 0.6, 500)
        noise = random.normal(0, 1 + mentions[:, 0], 500)
        fit = regress(csr_array(mentions, dtype=float), noise, weights, np.zeros(8, int), exclusive=False)
        held += list((fit.effects[1] < 0) & (fit.effects[2] > 0))
        marked.append(fit.stands_out.any())
    assert 0.92 < np.mean(held) < 0.98
    assert np.mean(marked) <= 0.1


def test_where_a_text_has_one_class_each_is_compared_with_the_other_texts():
    classes = np.repeat([0, 1, 2], [50, 30, 20])
    ratings = np.array([4.0, 3, 1])[classes]
    fit = regress(csr_array(np.eye(3)[classes]), ratings, np.ones(100), np.zeros(3, int), exclusive=True)
    assert fit.effects[0] == pytest.approx(
        [ratings[classes == at].mean() - ratings[classes != at].mean() for at in range(3)]
    )
