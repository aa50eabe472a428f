import numpy as np
import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.decision.judge import Judge
from owl_core.evaluation import held_out as leaving

PARCEL = "My parcel is two weeks late and has still not been delivered"


def judge_of(classifier):
    return Judge.of(store_of(classifier).snapshot())


@pytest.fixture
def support(tickets):
    """Four of the demo's classes with ten examples each, since every example that is left out costs a fit."""
    texts, labels, vectors = map(np.array, tickets)
    names = "App crash", "Late delivery", "Password reset", "Refund request"
    rows = np.concatenate([np.flatnonzero(labels == name)[:10] for name in names])
    with Classifier() as classifier:
        classifier.add(texts[rows], labels[rows], vectors[rows])
        yield classifier


def test_every_example_is_tested_and_nothing_changes(support):
    revision, health = support.revision, support.health()
    assert not health.duplicates
    assert sum(each.tested for each in health.classes) == 40
    assert [each.recall for each in health.classes] == sorted(each.recall for each in health.classes)
    assert support.revision == revision


def test_a_planted_mislabel_is_the_first_suspect(support):
    support.add([PARCEL], ["Password reset"])
    suspect = support.health().suspects[0]
    assert (suspect.example.text, suspect.claimed_by) == (PARCEL, "Late delivery")


def test_a_class_split_in_two_is_the_most_confused_pair(support):
    support.move_examples([example.id for example in support.examples("App crash")[::2]], "App failure")
    pair = support.health().confusions[0]
    assert pair.labels == ("App crash", "App failure")
    assert [pair.other(label) for label in pair.labels] == ["App failure", "App crash"]


def test_a_text_in_two_classes_is_a_duplicate_and_no_suspect(support):
    support.add([PARCEL, PARCEL.replace(" ", "  ")], ["Late delivery", "App crash"])
    health = support.health()
    [copies] = health.duplicates
    assert {copy.label for copy in copies} == {"Late delivery", "App crash"}
    assert not {suspect.example for suspect in health.suspects} & set(copies)


def test_tiny_classes_need_examples_and_a_class_of_one_has_no_recall(support):
    support.add(["Are you hiring?", "Do you gift wrap?", "Can it be wrapped as a present?"], ["Jobs", "Gifts", "Gifts"])
    jobs, gifts, *_ = support.health().needing_examples
    assert (jobs.label, jobs.recall, gifts.label) == ("Jobs", None, "Gifts")


def test_a_workspace_of_one_example_gets_an_answer():
    with Classifier() as classifier:
        classifier.add([PARCEL], ["Late"])
        assert (
            classifier.health().summary
            == "No class has enough checked examples to be tested. To look at: 1 small class."
        )


def test_leaving_out_answers_as_really_removing_the_example_does(support):
    for example, answer in leaving.hold_out(judge_of(support), ["Refund request"]).answered_examples(0.5)[::2]:
        support.remove_examples([example.id])
        [really] = support.predict([example.text])
        support.undo()
        assert answer.best_label == really.best_label
        assert answer.probability == pytest.approx(really.probability, abs=0.01)


def test_the_findings_ignore_the_share_and_the_threshold(support):
    support.add([PARCEL], ["Password reset"])
    usual = support.health()
    support.unknown_share, support.threshold = "most", 0.95
    assert support.health() == usual


def test_a_small_class_that_a_large_one_swallows_is_a_confused_pair(support):
    few = [example.id for example in support.examples("Password reset")[:3]]
    support.merge_classes([name for name in support.classes if name != "Late delivery"], "Other")
    support.move_examples(few, "Login")
    pair = support.health().confusions[0]
    assert (pair.labels, pair.losing) == (("Login", "Other"), "Login")
    assert pair.share > 0.15


def test_a_sample_says_how_many_it_checked(support, monkeypatch):
    monkeypatch.setattr(leaving, "MOST_TESTED", 20)
    health = support.health()
    assert health.unchecked == 20
    assert health.summary.startswith("Only 20 of your 40 examples were checked.")
    assert "Nothing to look at." not in health.summary


@pytest.fixture
def shuffled(tickets, monkeypatch):
    """Three classes dealt at random, so that only a judge that has seen an example's label can tell it."""
    monkeypatch.setattr(leaving, "FOLDS", 4)
    texts, _, vectors = tickets
    with Classifier() as classifier:
        classifier.add(texts, np.random.default_rng(0).permutation(list("abc") * 80).tolist(), vectors)
        assert judge_of(classifier).scorer.overlap > 0.9
        yield classifier


def test_health_does_not_see_the_labels_that_it_holds_out(shuffled):
    health = shuffled.health()
    assert sum(each.right for each in health.classes) < 0.45 * 240
    assert len(health.confusions) == 3
    assert not health.needing_examples


@pytest.mark.parametrize("hidden", [[], ["c"]])
def test_evaluation_does_not_see_the_labels_that_it_holds_out(shuffled, hidden):
    evaluation = shuffled.evaluate_hiding(hidden).at(0)
    recalls = [each.recall for each in evaluation.by_class if each.label]
    assert np.mean(recalls) == pytest.approx(1 / len(recalls), abs=0.12)


def test_a_preview_does_not_see_the_labels_that_it_holds_out(shuffled, monkeypatch):
    rank, right = Judge.rank, []
    labels = {example.text: example.label for example in shuffled.examples()}

    def watched(judge, texts, *arguments):
        ranking, classes = rank(judge, texts, *arguments), list(judge.memory.position)
        right.extend(classes[at] == labels[text] for text, at in zip(texts, ranking.candidates[:, 0], strict=True))
        return ranking

    monkeypatch.setattr(Judge, "rank", watched)
    shuffled.impact(["Are you hiring?", "Where do I send my CV?"], "Jobs")
    assert len(right) > 100
    assert np.mean(right) < 0.45


def test_every_measure_reads_the_same_answers_until_the_workspace_changes(support, monkeypatch):
    support.health()
    with_memory, fits = Judge.with_memory, []
    monkeypatch.setattr(Judge, "with_memory", lambda *arguments: fits.append(1) or with_memory(*arguments))
    support.threshold = 0.7
    support.threshold_for(0.9)
    support.shares([PARCEL])
    assert not fits
    support.add([PARCEL], ["Late delivery"])
    assert support.held_out().target(0.9).tested == 41


@pytest.mark.parametrize(
    "text", ["Saturn  has rings", " Saturn has rings\n", "Saturn has\u00a0rings", "Saturn\thas rings"]
)
def test_an_example_is_held_out_whatever_its_spacing(support, text):
    support.add([text], ["Late delivery"])
    evaluation = support.evaluate_hiding([])
    [answer] = (each for said, each in zip(evaluation.texts, evaluation.predictions, strict=True) if "Saturn" in said)
    assert answer.rejected
