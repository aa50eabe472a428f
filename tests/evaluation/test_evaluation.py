import numpy as np
import pytest
from sklearn import metrics

from owl_core.errors import OwlError
from owl_core.evaluation import wording
from owl_core.evaluation.evaluation import Evaluation
from owl_core.results import Prediction

CLASSES = ["a", "b", "c"]


def labelled(classes, labels):
    """An evaluation in which every text gets the first class."""
    return Evaluation(classes, ["text"] * len(labels), labels, [Prediction(classes[0], 0.9, 0.5)] * len(labels), 0.5)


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
    assert table["Mistake"].tolist() == ["Wrong class", "Wrongly accepted", "Left unsure"]


def test_a_rejected_text_that_probably_has_no_class_was_taken_for_unknown():
    evaluation = Evaluation(CLASSES, ["x"], ["a"], [Prediction("a", 0.1, 0.5, unknown_probability=0.8)], 0.5)
    assert wording.mistakes(evaluation)["Mistake"].tolist() == ["Taken for unknown"]


def test_texts_rejected_for_their_language_name_the_encoder_that_reads_them():
    answers = [Prediction("a", 0.0, 0.5, 1.0, "multilingual")] * 2 + [Prediction("a", 0.9, 0.5)]
    note = Evaluation(CLASSES, list("xyz"), ["a", "", "a"], answers, 0.5).notes[0]
    assert note.startswith("2 texts were rejected for their language")
    assert note.endswith("The multilingual encoder would read them.")


def test_the_figures_of_each_class_are_those_of_scikit_learn(guesses):
    truth = [label if label in CLASSES else "none" for label in guesses.labels]
    given = [prediction.label or "none" for prediction in guesses.predictions]
    expected = metrics.precision_recall_fscore_support(truth, given, labels=[*CLASSES, "none"])
    found = [(each.precision, each.recall, each.f1 / 100, each.texts) for each in guesses.by_class]
    assert np.transpose(found) == pytest.approx(np.array(expected))
    assert np.mean([each.f1 for each in guesses.by_class]) == pytest.approx(guesses.f1.macro)


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["a", "b", "c", ""], "all 3 classes, and rejection as one more."),
        (["a", "b"], "2 of your 3 classes. Left out, for having no text here: “c”."),
        (["b"], "1 of your 3 classes. Only these have texts here: “b”."),
        (["x"], "only rejection"),
    ],
)
def test_the_macro_f1_says_which_classes_it_covers(labels, said):
    assert said in wording.macro_scope(labelled(CLASSES, labels))


def test_a_class_that_is_only_given_wrongly_has_a_precision_and_no_recall():
    table = wording.by_class_in_words(labelled(CLASSES, ["b"]))
    assert table.to_numpy().tolist() == [["b", "1", "n/a", "0%", "0.0"], ["a", "0", "0%", "n/a", "n/a"]]


def test_labels_that_count_as_unknown_are_listed_with_their_rows():
    evaluation = labelled(CLASSES, ["a", "x", "x", "", "A", "x"])
    assert [(each.label, each.rows) for each in evaluation.unknown_labels] == [
        ("A", (4,)),
        ("x", (1, 2, 5)),
        ("", (3,)),
    ]
    assert wording.unknown_labels(evaluation)["Where"].tolist() == ["row 5", "rows 2-3, 6", "row 4"]


@pytest.mark.parametrize(
    "label", ["exchange rate", "Exchange-Rate", "exchangeRate", "exchange - rate", "exchange_rate?"]
)
def test_a_near_miss_is_named_and_merged(label):
    evaluation = labelled(["exchange_rate"], [label, "other"])
    assert (evaluation.near_misses, evaluation.unknown) == ({label: "exchange_rate"}, 2)
    merged = evaluation.merged()
    assert (merged.near_misses, merged.unknown, merged.by_class[0].recall) == ({}, 1, 1)
    assert merged.notes == (f"Counted “{label}” as “exchange_rate”. The workspace is unchanged.",)


@pytest.mark.parametrize(("label", "name"), [("1.0", "1"), ("-2.00", "-2"), ("10", "10.0")])
def test_a_whole_number_with_a_decimal_point_is_a_near_miss(label, name):
    evaluation = labelled([name, "100"], [label])
    assert evaluation.near_misses == {label: name}
    assert "“.0”" in evaluation.notes[0]


@pytest.mark.parametrize(
    ("label", "name"),
    [("1.10", "1.1"), ("1.1", "11"), ("007", "7"), ("C++", "C#"), ("C#", "C"), ("-1", "1"), ("A-", "A"), ("", "_")],
)
def test_marks_that_carry_meaning_make_no_near_miss(label, name):
    assert not labelled([name], [label]).near_misses


def test_a_label_between_two_classes_is_merged_only_by_name():
    evaluation = labelled(["top up", "top_up"], ["top-up", "Top Up"])
    assert evaluation.near_misses == {"Top Up": "top up"}
    assert evaluation.merged({"top-up": "top_up"}).labels == ["top_up", "Top Up"]
    with pytest.raises(OwlError, match="no class “topup”"):
        evaluation.merged({"top-up": "topup"})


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
