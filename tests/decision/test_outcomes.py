import pytest

from owl_core import Prediction

TORN = "It arrived broken, give me my money back"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("The app closes when I open it", "accepted"),
        (TORN, "unsure"),
        ("The Treaty of Westphalia ended the war", "unknown"),
        ("42", "unknown"),
        (" ", "unknown"),
    ],
)
def test_each_outcome_agrees_with_the_label_the_chance_of_no_class_and_the_reason(support, text, outcome):
    [answer], explanation = support.predict([text]), support.explain(text)
    assert answer.outcome == explanation.prediction.outcome == outcome
    assert (answer.label is None) == answer.rejected == (outcome != "accepted")
    assert (answer.unknown_probability > 0.5) == (outcome == "unknown")
    assert len(explanation.rivals) == (2 if outcome == "unsure" else 0)


def test_an_unsure_text_has_its_two_likeliest_classes_as_rivals(support):
    assert {score.label for score in support.explain(TORN).rivals} == {"Damaged item", "Refund request"}


def test_a_threshold_moves_a_text_between_accepted_and_its_own_kind_of_rejection():
    likely, unlikely = Prediction("a", 0.6, 0.5, 0.1), Prediction("a", 0.3, 0.5, 0.65)
    assert [likely.at(threshold).outcome for threshold in (0.2, 0.9)] == ["accepted", "unsure"]
    assert [unlikely.at(threshold).outcome for threshold in (0.2, 0.9)] == ["accepted", "unknown"]


def test_a_text_that_two_classes_hold_is_unsure_and_the_likelier_comes_first(support):
    support.add(["The app freezes at once"] * 2, ["App crash", "Accounts"])
    support.add(["My parcel is very late"] * 2, ["App crash", "Late delivery"])
    [answer] = support.predict(["My parcel is very late"])
    assert (answer.outcome, answer.best_label, answer.probability) == ("unsure", "Late delivery", 0.5)


@pytest.mark.parametrize("workspace", ["support", "help_desk"])
def test_a_smaller_share_of_unknown_texts_never_lowers_a_probability(request, workspace, incoming, queues):
    classifier, texts = request.getfixturevalue(workspace), [row["text"] for row in incoming] + queues[1][0][:100]

    def at(share):
        classifier.unknown_share = share
        return classifier.probabilities(texts)

    none, few, half, most = at(0), at("few"), at("about half"), at("most")
    for higher, lower in [(none, few), (few, half), (half, most), (few, at(None))]:
        assert (higher >= lower - 1e-9).all()
    assert few.sum() > most.sum() + 10
