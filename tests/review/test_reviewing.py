import threading
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.decision.judge import Judge
from owl_core.decision.scorer import Fit
from owl_core.evaluation.held_out import as_new
from owl_core.review import suggestions
from owl_core.review.reviewing import Reviewer, Traits, share_right

PARCELS = ["Where is my parcel?", "My parcel hasn't arrived", "When will my parcel come?", "Track my parcel"]
MOONS = ["Jupiter has many moons", "How many moons does Saturn have?", "The moons of Mars are small"]
BAKING = ["How long do I bake bread?", "My bread didn't rise", "Which flour is best for bread?"]


@pytest.fixture
def empty(preset):
    with Classifier(preset) as classifier:
        yield classifier


def test_suggestions_go_to_subjects_that_have_no_example(empty):
    texts = [*PARCELS[1:], *MOONS, *BAKING]
    assert {at // 3 for at in empty.suggest(texts, 3)} == {0, 1, 2}
    empty.add(PARCELS[:1], ["Parcels"])
    assert {at // 3 for at in empty.suggest(texts, 2)} == {1, 2}


def test_repeats_stored_texts_and_blanks_come_last(empty):
    empty.add(PARCELS[:1], ["Parcels"])
    empty.add_counter_examples(BAKING[:1])
    texts = ["\u200b ", PARCELS[0], MOONS[0], BAKING[0], f" {MOONS[0]}", MOONS[1]]
    found = empty.suggest(texts, 99)
    assert (set(found[:2]), found[2], set(found[3:5]), found[5:]) == ({2, 5}, 4, {1, 3}, [0])
    assert (empty.suggest([], 3), empty.suggest(texts, 0), empty.suggest(["", ""], 3)) == ([], [], [0, 1])


@pytest.mark.parametrize("count", [-1, 2.5, "3", None, True])
def test_the_count_is_checked(empty, count):
    with pytest.raises(OwlError, match="whole number"):
        empty.suggest(MOONS, count)


def test_suggestions_from_a_sample_ignore_the_order_of_the_texts(help_desk, queues, monkeypatch):
    monkeypatch.setattr(suggestions, "POOL", 50)
    monkeypatch.setattr(suggestions, "_MOST_STORED", 100)
    texts, _, vectors = queues[1]
    forwards, backwards = (help_desk.suggest(texts[::step], 80, vectors[::step]) for step in (1, -1))
    assert [texts[at] for at in forwards] == [texts[::-1][at] for at in backwards]
    assert len({texts[at] for at in forwards}) == 80


def test_a_stored_text_is_judged_without_itself(empty):
    empty.add([*PARCELS, *MOONS], ["Parcels"] * 3 + ["Moons"] * 4)
    judge = Judge.of(store_of(empty).snapshot())
    [answer] = as_new(judge, PARCELS[3:], empty.encoder.encode(PARCELS[3:]))
    assert (empty.predict(PARCELS[3:])[0].label, answer.best_label) == ("Moons", "Parcels")


def test_the_interval_holds_when_hard_rows_and_repeats_have_left_the_pool():
    random, held, widths = np.random.default_rng(0), [], []
    for _ in range(200):
        chances, copies = random.uniform(0.1, 1, 1200), np.where(np.arange(1200) < 10, 50, 1)
        right = (random.random(1200) < chances).astype(float)
        sample = random.choice(1200, 100, replace=False, p=copies / copies.sum())
        left = np.setdiff1d(np.flatnonzero((chances > 0.4) & (copies == 1)), sample)
        share = share_right(right[sample], *(Traits(chances[rows], copies[rows]) for rows in (sample, left)))
        held.append(share.low <= right[left].mean() <= share.high)
        widths.append((share.high - share.low) * len(left) / copies.sum())
    assert (np.mean(held) >= 0.9, max(widths) <= 0.2) == (True, True)


def test_hard_cases_that_were_chosen_on_purpose_stay_out_of_the_estimate(support, tickets):
    """The reviewer agrees with each random check, and gives every other text a class that nobody could foresee."""
    texts = [f"{text} Thanks." for text in tickets[0]][::2]
    file = support.keep(pd.DataFrame({"text": texts}), "Week")
    reviewer = Reviewer(file.review)
    for _ in range(36):
        question = reviewer.question()
        reviewer.decide(question, next(iter(question.likeliest)) if question.sampled else None)
    tally = file.review.tally()
    assert (tally.checked, tally.sampled) == (36, 12)
    assert tally.right.low < 0.9 < tally.right.estimate


def test_no_question_waits_for_a_fit(help_desk, queues, monkeypatch):
    texts, labels, vectors = queues[1]
    file = help_desk.keep(pd.DataFrame({"text": texts}), "Week", "text", vectors)
    file.note(range(12), labels[:12], sampled=True)
    file.refresh()
    help_desk.add(MOONS, ["Moons"] * 3)
    monkeypatch.setattr(Fit, "of", lambda *_: pytest.fail("A fit was made."))
    reviewer = Reviewer(file.review)
    for _ in range(8):
        reviewer.decide(question := reviewer.question(), labels[question.row])
    assert file.review.tally(fresh=False).checked == 20


def test_a_reviewer_takes_back_their_own_last_decision_after_a_colleagues_and_after_a_reload(support):
    file = support.keep(pd.DataFrame({"text": [f"{text} {end}" for text in MOONS for end in "abcdef"]}), "Week")
    ada, bo = Reviewer(file.review, "Ada"), Reviewer(file.review, "Bo")
    for reviewer in ada, ada, ada, bo, bo, bo:
        reviewer.decide(reviewer.question(), reviewer.name)
    first, second, third, *theirs = file.decisions
    file.note([third], ["Bo"], by="Bo")
    with pytest.raises(OwlError, match="already been replaced"):
        ada.undo()
    assert (ada.undo(), Reviewer(file.review, "Ada").undo()) == (second, first)
    assert set(file.decisions) == {third, *theirs}


def test_the_count_of_random_checks_follows_a_decision_and_its_undo_at_once(support):
    file = support.keep(pd.DataFrame({"text": MOONS}), "Week")
    made = file.note([0], [None], sampled=True)
    assert file.review.tally(fresh=False).sampled == file.review.tally().sampled == 1
    file.take_back(made)
    assert file.review.tally(fresh=False).sampled == 0


def test_a_sentence_in_other_case_or_punctuation_is_asked_about_once(empty):
    copies = ["The lift is broken", "the lift is broken!!", "THE LIFT IS BROKEN", "“The lift, is broken…”"]
    others = [*MOONS, "I give it 1.5", "I give it 15", ":)", ":("]
    assert sum(at < len(copies) for at in empty.suggest(copies + others, 8)) == 1
    file = empty.keep(pd.DataFrame({"text": copies * 5 + others}), "Week")
    reviewers, asked = cycle([Reviewer(file.review, "Ada"), Reviewer(file.review, "Bo")]), []
    for reviewer in islice(reviewers, 2 * len(file)):
        if question := reviewer.question():
            asked.append(question.text)
            reviewer.decide(question, "Any")
    assert sorted(text for text in asked if text not in copies) == sorted(others)
    assert len(asked) == len(others) + 1
    assert set(empty.suggest([*copies, *BAKING], 3)) == {4, 5, 6}


def test_erased_rows_are_not_in_the_tally(empty):
    file = empty.keep(pd.DataFrame({"text": [*PARCELS, "Anna Berg"]}), "Week", "text")
    file.label([0], ["Parcels"])
    empty.forget("Anna Berg")
    assert empty.files["Week"].review.tally().summary.startswith("1 of 4 rows are checked.")


@pytest.mark.parametrize(("error", "said"), [(OwlError("No room."), "No room."), (KeyError("Anna"), "(KeyError)")])
def test_any_failure_in_the_background_is_recorded_without_its_details(empty, monkeypatch, error, said):
    def fail():
        raise error

    review = empty.keep(pd.DataFrame({"text": PARCELS}), "Week", "text").review
    monkeypatch.setattr(review, "refresh", fail)
    review.refresh_soon()
    for thread in threading.enumerate():
        if thread.name == f"refreshing {review.file.id}":
            thread.join()
    assert said in str(review.problem)
    assert "Anna" not in str(review.problem)
