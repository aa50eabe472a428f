"""Kept files, review and proposals where a text may have several classes."""

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.accepting_proposals import Draft, accept
from owl_core.charts import probability_bars
from owl_core.classifier import inbox_of, store_of
from owl_core.reporting.counting import census_of
from owl_core.results import Decision, Prediction
from owl_core.review import older_texts
from owl_core.review.reviewing import Reviewer, is_right
from owl_core.review.suggestions import sureness
from owl_core.tables.labels import as_cell, names_in
from owl_core.ui.shell import demo

INCOMING = pd.read_csv(demo.SURVEY.incoming, keep_default_na=False)
PARKING = ["The car park was full.", "Nowhere to park the car.", "Parking was easy and free."]


@pytest.fixture(scope="module")
def contents():
    with demo.SURVEY.new_classifier() as classifier:
        classifier.keep(INCOMING, "May", "text").refresh()
        return classifier.to_bytes(files=True)


@pytest.fixture
def survey(contents):
    with Classifier.from_bytes(contents) as classifier:
        yield classifier


def classes_of(classifier, text):
    return {each.label for each in classifier.examples() if each.text == text}


def unchecked(classifier, label):
    return older_texts.unchecked(store_of(classifier).snapshot(), label)


def test_a_kept_file_has_the_librarys_classes_at_any_threshold_and_a_decision_wins(survey):
    file, answers = survey.files["May"], survey.predict(INCOMING["text"])
    assert max(len(each.labels) for each in answers) > 1
    for threshold in (0, 0.2, 0.5, 0.9):
        cells = file.results(threshold=threshold)["prediction"].fillna("").tolist()
        assert cells == [as_cell(each.at(threshold).labels) for each in answers]
    file.note([0, 1], [["Price", "A|B"], None])
    first, second = file.results()["prediction"][:2]
    assert (names_in(first), pd.isna(second)) == (["A|B", "Price"], True)


def test_a_download_comes_back_with_only_its_corrections(survey):
    file = survey.files["May"]
    results = file.results()
    assert file.correct(results) == 0
    row = results["prediction"].str.contains("|", regex=False).idxmax()
    with pytest.raises(OwlError, match="“best_class” was edited"):
        file.correct(results.assign(best_class=results["best_class"].mask(results.index == row, "Parking")))
    results.loc[row, "prediction"] = only = results["best_class"][row]
    assert (file.correct(results), file.decisions[row].labels) == (1, (only,))


def test_a_row_keeps_more_classes_than_there_are_number_keys_and_follows_a_switch():
    names = [f"Theme {letter}" for letter in "ABCDEFGHIJKL"]
    with Classifier() as classifier:
        classifier.add([f"About {name}" for name in names], names)
        file = classifier.keep(pd.DataFrame({"text": ["Everything at once"]}), "one", "text")
        file.refresh()
        classifier.multi_label = True
        assert file.current_answers().multi_label
        classifier.add(["Everything at once"], [names])
        file.refresh()
        with Classifier.from_bytes(classifier.to_bytes(files=True)) as copy:
            assert sorted(names_in(copy.files["one"].answers(fresh=False)["prediction"][0])) == names


def test_confirming_one_class_neither_wipes_nor_confirms_a_rows_others(survey):
    file = survey.files["May"]
    row, answer = next(pair for pair in enumerate(survey.predict(file.texts())) if len(pair[1].labels) > 1)
    (first, second, *_), [text] = answer.labels, file.texts([row])
    assert row in file.unchecked(second)
    assert list(file.confirm([row], second, by="Ada")) == [row]
    assert file.results().loc[row, ["checked", "checked_by"]].tolist() == [False, "Ada"]
    assert (classes_of(survey, text), file.decisions) == ({second}, {})
    assert row not in file.unchecked(second)
    assert {first, second} <= set(names_in(file.answers()["prediction"][row]))
    assert row in file.unchecked(first)


def test_a_decided_row_gets_a_later_class_until_it_is_checked_for_that(survey):
    texts = ["Friendly staff, but the car park was full.", "There was nowhere to park the car.", "Rude staff."]
    file = survey.keep(pd.DataFrame({"text": texts}), "June", "text")
    file.note(range(3), [["Staff"], None, ["Staff"]])
    survey.add(PARKING, [["Parking"]] * 3)
    results = file.results()
    assert results["prediction"].tolist() == ["Staff|Parking", "Parking", "Staff"]
    assert (set(results["outcome"]), results["checked"].all()) == ({"accepted"}, True)
    assert sorted(census_of(file).rows_of("Parking")) == [0, 1]
    assert file.label(range(3), [["Staff"], None, ["Staff"]]) == 3
    assert file.answers(fresh=False)["prediction"].dropna().tolist() == ["Staff", "Staff"]


def test_a_decision_fills_in_only_what_other_rows_with_its_text_were_never_checked_for():
    with Classifier("fast", multi_label=True) as classifier:
        classifier.add(["Rude staff", "Too expensive"], [["Staff"], ["Price"]])
        file = classifier.keep(pd.DataFrame({"text": ["Rude staff, and a costly car park"] * 2}), "June", "text")
        file.label([0], [["Staff"]], by="Ada")
        classifier.add(PARKING, [["Parking"]] * 3)
        made = file.note([1], [["Staff", "Price", "Parking"]], by="Bo")
        assert file.results().loc[0, ["prediction", "checked_by"]].tolist() == ["Staff|Parking", "Ada"]
        assert file.results()["not_checked_for"].isna().all()
        classifier.threshold = 0.6  # Taking back is then more than an undo.
        assert file.take_back(made) == [1]
        assert (file.decisions[0].labels, file.results()["not_checked_for"][0]) == (("Staff",), "Parking")


@pytest.mark.parametrize("whole_class", [False, True])
def test_a_checked_counter_example_returns_when_its_last_guess_is_removed(whole_class):
    def remove(label):
        if whole_class:
            classifier.remove_class(label)
        else:
            classifier.remove_examples([each.id for each in classifier.examples(label)])

    with Classifier("fast", multi_label=True) as classifier:
        classifier.add(["Rude staff", PARKING[0]], [["Staff"], []])
        classifier.add([*PARKING, "Rude staff"], [["Parking", "Cars"]] * 4, proposed=True)
        remove("Cars")
        assert not classifier.counter_examples
        remove("Parking")
        assert list(classifier.counter_examples) == PARKING[:1]
        classifier.add(PARKING[:1], [["Staff"]], proposed=True)
        assert classes_of(classifier, PARKING[0]) == set()


def test_a_later_class_makes_no_earlier_check_wrong(survey):
    texts = ["There was nowhere to park the car.", *(f"The staff were rude on day {day}." for day in range(11))]
    file = survey.keep(pd.DataFrame({"text": [*texts, "Rude staff."]}), "June", "text")
    file.note(range(12), [None, *[["Staff"]] * 11], sampled=True)
    right, before = file.review.tally().right, survey.frozen()
    survey.add(PARKING, [["Parking"]] * 3)
    compared = survey.compare(before, file)
    assert (compared.rows["after"][0], compared.worse) == ("Parking", 0)
    assert file.review.tally().right.estimate >= right.estimate > 0.9


def test_a_class_that_is_newer_than_the_answers_has_rows_to_confirm(survey):
    file = survey.files["May"]
    survey.rename_class("Staff", "People")
    assert 0 in file.unchecked("People")


def test_a_review_starts_from_the_answer_and_counts_only_the_exact_classes(survey):
    file = survey.files["May"]
    reviewer, answers = Reviewer(file.review), survey.predict(file.texts())
    question = reviewer.question()
    assert question.given == answers[question.row].labels
    reviewer.decide(question, ["Noise", "Price"])
    reviewer.back()
    assert reviewer.question().given == ("Noise", "Price")
    file.note(range(12), [each.labels for each in answers[:12]], sampled=True)
    assert "exactly the right classes" in file.review.tally().summary
    both = Prediction("a", 0.9, 0.5, others=(("b", 0.8),))
    judged = [is_right(both, Decision(labels, file.time), True) for labels in [("b", "a"), ("a",), ("a", "b", "c")]]
    assert judged == [True, False, False]


def test_doubt_is_nearness_to_the_threshold_and_not_rivalry_between_classes():
    chances = np.array([[0.99, 0.98], [0.99, 0.5], [0.99, 0.8]])
    assert (sureness(chances, 0.5).argsort().tolist(), sureness(chances, 0.8).argmin()) == ([1, 2, 0], 2)


def test_older_texts_are_offered_for_a_later_class_and_checked_for_it_alone(survey):
    older = "Friendly staff, but there was no space to park our car."
    survey.add([older], [["Staff"]])
    survey.add(PARKING, [["Parking"]] * 3)
    survey.describe_class("Pool")
    found, for_pool, before = unchecked(survey, "Parking"), unchecked(survey, "Pool"), len(survey.history)
    assert (next(iter(found)), len(found)) == (older, len(for_pool) - 3)
    assert older_texts.counts(store_of(survey).snapshot()) == {"Pool": len(for_pool), "Parking": len(found)}
    others = survey.counter_examples
    denied = [next(text for text in list(found)[1:] if text not in others), others[0]]
    held = classes_of(survey, denied[0])
    older_texts.confirm(store_of(survey), "Parking", [older], denied)
    assert (classes_of(survey, older), classes_of(survey, denied[0])) == ({"Staff", "Parking"}, held)
    assert (len(survey.history), survey.counter_examples) == (before + 1, others)
    assert set(found) - set(unchecked(survey, "Parking")) == {older, *denied}
    assert set(unchecked(survey, "Pool")) == set(for_pool)
    with pytest.raises(OwlError, match="no longer stored"):
        older_texts.confirm(store_of(survey), "Parking", [], ["Never stored"])


def test_true_ticks_on_older_texts_do_not_spread_a_later_class_over_the_rest(tickets):
    texts, labels = map(np.array, tickets[:2])
    labels[::2] = np.random.default_rng(0).permutation(labels[::2])  # Real themes overlap, unlike these classes.
    later = labels[1]
    first, members = np.flatnonzero(labels == later)[:8], set(texts[labels == later])
    older = np.delete(np.arange(len(texts)), first)
    with Classifier("fast", multi_label=True) as classifier:
        classifier.add(texts[older], [[] if label == later else [label] for label in labels[older]])
        classifier.add(texts[first], [[later]] * 8, unchecked=[classifier.classes] * 8)
        for _ in range(3):
            shown = set(list(classifier.unchecked(later))[:10])
            classifier.confirm(later, sorted(shown & members), sorted(shown - members))
        rest = classifier.unchecked(later)
    assert sum(rest.values()) < len(members)


def test_a_later_class_in_a_small_workspace_takes_about_its_own_share(tickets):
    texts, labels = map(np.array, tickets[:2])
    later, order = labels[1], np.random.default_rng(0).permutation(len(texts))
    others, own = order[labels[order] != later], order[labels[order] == later]
    with Classifier("fast", multi_label=True) as classifier:
        classifier.add(texts[others[:85]], [[label] for label in labels[others[:85]]])
        classifier.add(texts[own[:13]], [[later]] * 13)
        assert np.mean([later in each.labels for each in classifier.predict(texts[others[85:]])]) < 0.1


def test_an_accepted_proposal_is_checked_for_its_own_class_alone():
    texts = pd.read_csv(demo.EXAMPLES).groupby("label").head(10)["text"][:40].tolist()
    with Classifier(multi_label=True) as classifier:
        classifier.keep(pd.DataFrame({"text": texts}), "tickets", "text")
        draft = Draft(classifier, inbox_of(classifier))
        one, other, *_ = draft.groups
        of_one, of_other = draft.examples(one), draft.examples(other)
        assert classifier.impact(of_one, one.label).inbox_taken >= len(of_one)
        draft.accept([one, other])
        assert set(unchecked(classifier, one.label)) == set(of_other)
        assert all(one.label in answer.labels for answer in classifier.predict(of_one))


def test_a_class_made_of_a_group_leaves_its_texts_their_other_classes(survey):
    texts = [f"{text} The staff were friendly and helpful." for text in PARKING]
    assert all("Staff" in answer.labels for answer in survey.predict(texts))
    accept(survey, [("Parking", texts)])
    assert all({"Staff", "Parking"} <= set(answer.labels) for answer in survey.predict(texts))
    assert not any(example.checked for example in survey.examples("Parking"))


def test_non_answers_and_a_first_decision_do_not_give_every_row_every_class():
    texts = pd.read_csv(demo.EXAMPLES)["text"].tolist()[:160]
    with Classifier(multi_label=True) as classifier:
        file = classifier.keep(pd.DataFrame({"text": [*texts, "n/a", "Nothing", "No comment"]}), "tickets", "text")
        draft = Draft(classifier, inbox_of(classifier))
        draft.accept([group for group in draft.groups if group not in draft.non_answers])
        assert np.mean([len(answer.labels) for answer in classifier.predict(texts)]) < 1.2
        file.label([0], [classifier.predict(texts[:1])[0].labels])
        assert np.mean([len(answer.labels) for answer in classifier.predict(texts)]) < 1.2


def test_a_preview_counts_the_rows_that_adding_then_changes(survey):
    file = survey.files["May"]
    impact, before = survey.impact(PARKING, "Parking"), survey.predict(file.texts())
    survey.add(PARKING, [["Parking"]] * 3, unchecked=[survey.classes] * 3)
    changed = [
        set(old.labels) != set(new.labels) for old, new in zip(before, survey.predict(file.texts()), strict=True)
    ]
    assert (impact.rows_changed, impact.taken_from) == (sum(changed), {})


def test_the_demos_suggestions_get_their_themes_and_each_has_an_accepted_bar(survey):
    two, one = (survey.explain(text) for text in demo.SURVEY.suggestions.values())
    assert (set(two.prediction.labels), one.prediction.labels) == ({"Staff", "Wi-Fi"}, ("Noise",))
    assert probability_bars(two, limit=1).to_json().count("accepted") >= 2
