"""A workspace whose classes overlap is fitted to its own examples, and still keeps every promise."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.decision import scorer, single_label
from owl_core.decision.judge import Judge
from owl_core.workspace import reader, statistics
from tests.conftest import encoded_queues

STRANGERS = [
    "The Treaty of Westphalia ended the Thirty Years' War",
    "Photosynthesis converts carbon dioxide into glucose",
    "Igneous basalt forms from rapidly cooling lava",
    "xkcdq zzvb plmw",
]
BEES = [
    f"{subject} {trouble}"
    for subject in ("My bees", "The bees in the hive", "Our honeybee colony", "The queen and her bees")
    for trouble in ("swarmed in May", "have varroa mites", "made no honey", "left the apiary")
]


@pytest.fixture(scope="module")
def queues(preset, encoder):
    """The slower presets get half the history and a few new requests, which is enough for a full fit."""
    history, new = encoded_queues(Classifier().encoder)
    some = [part[:300] for part in history], [part[:20] for part in new]
    return (history, new) if preset == "fast" else [(texts, labels, encoder.encode(texts)) for texts, labels, _ in some]


def scorer_of(classifier):
    return Judge.of(store_of(classifier).snapshot()).scorer


def answers(classifier, rows):
    return classifier.predict(rows[0], rows[2])


def share(predictions, outcome):
    return np.mean([answer.outcome == outcome for answer in predictions])


def right(predictions, labels):
    return np.mean([answer.best_label == label for answer, label in zip(predictions, labels, strict=True)])


def unfitted(rows, monkeypatch):
    monkeypatch.setattr(scorer, "MOST_CLASSES", 0)
    classifier = Classifier()
    classifier.add(*rows)
    return classifier


def test_overlap_is_not_taken_for_novelty(help_desk, queues, monkeypatch):
    history, new = queues
    fitted = answers(help_desk, new)
    alone = answers(unfitted(history, monkeypatch), new)
    assert share(fitted, "unknown") < 0.08 < 0.2 < share(alone, "unknown")
    assert share(fitted, "accepted") > share(alone, "accepted") + 0.2
    peer = LogisticRegression(C=10, max_iter=300).fit(history[2], history[1])
    assert right(fitted, new[1]) > peer.score(new[2], new[1])
    assert np.mean([answer.probability for answer in fitted]) == pytest.approx(right(fitted, new[1]), abs=0.07)


def test_a_few_examples_or_distinct_classes_leave_the_matcher_as_it_is(support, tickets, queues, monkeypatch):
    few, small = [column[:45] for column in queues[0]], Classifier()
    small.add(*few)
    queries = queues[1][0], queues[1][2]
    for table, rows in [(support.probabilities(*queries), tickets), (small.probabilities(*queries), few)]:
        np.testing.assert_allclose(table, unfitted(rows, monkeypatch).probabilities(*queries), atol=1e-6)


def test_a_code_in_the_message_can_decide_the_class():
    random, classifier = np.random.default_rng(0), Classifier()
    codes, teams = random.integers(1000, 1040, size=400), ["Night shift", "Day shift"]
    team_of = dict(zip(range(1000, 1040), random.choice(teams, 40).tolist(), strict=True))
    texts = [f"Batch job {code} failed, run {row}" for row, code in enumerate(codes)]
    classifier.add(texts, [team_of[code] for code in codes])
    assert right(classifier.predict(f"Batch job {code} failed, run 9999" for code in team_of), team_of.values()) > 0.9


@pytest.mark.every_preset
def test_examples_and_paraphrases_are_accepted_and_strangers_unknown(help_desk, queues):
    texts, labels, _ = queues[0]
    assert scorer_of(help_desk).overlap > 0.9
    assert [answer.label for answer in answers(help_desk, queues[0])] == labels
    assert share(help_desk.predict(f"So, {text.lower()}" for text in texts[:30]), "accepted") > 0.8
    assert [answer.outcome for answer in help_desk.predict(STRANGERS)] == ["unknown"] * len(STRANGERS)


@pytest.mark.every_preset
@pytest.mark.parametrize("examples", [3, 10])
def test_a_small_new_class_is_served_beside_large_ones(help_desk, examples):
    taught = BEES[::5][:3] if examples == 3 else BEES[:10]
    help_desk.add(taught, ["Beekeeping"] * examples)
    given = help_desk.predict(text for text in BEES if text not in taught)
    assert right(given, ["Beekeeping"] * len(given)) > 0.8
    assert np.mean([answer.label == "Beekeeping" for answer in given]) > (0.8 if examples == 10 else 0.5)


@pytest.mark.every_preset
def test_order_batch_and_a_removed_class_change_no_answer(preset, help_desk, queues):
    (texts, labels, vectors), (new, _, queries) = queues
    expected, shuffled = help_desk.probabilities(new, queries), Classifier(preset)
    for rows in np.array_split(np.random.default_rng(1).permutation(len(texts)), 2):
        shuffled.add([texts[row] for row in rows], [labels[row] for row in rows], vectors[rows])
    shuffled.add(BEES, ["Beekeeping"] * len(BEES))
    assert shuffled.predict(["The bees swarmed"])[0].label == "Beekeeping"
    shuffled.remove_class("Beekeeping")
    np.testing.assert_allclose(shuffled.probabilities(new, queries), expected, atol=1e-3)
    np.testing.assert_allclose(shuffled.probabilities(new[5:7]), expected[5:7], atol=1e-3)


def test_the_bars_and_the_chance_of_no_class_add_up_and_the_tallest_is_the_answer(help_desk, queues):
    for text, answer in zip(queues[1][0][:40], answers(help_desk, queues[1]), strict=False):
        bars = help_desk.explain(text).probabilities
        assert max(bars, key=bars.get) == answer.best_label
        assert bars[answer.best_label] == pytest.approx(answer.probability, abs=1e-3)
        assert sum(bars.values()) + answer.unknown_probability == pytest.approx(1, abs=1e-3)


def test_counter_examples_teach_what_has_no_class_far_more_than_they_cost_the_classes(queues):
    (texts, labels, vectors), new = queues
    stray, new_stray = np.array(labels) == "Queue 0", np.array(new[1]) == "Queue 0"
    classifier = Classifier()
    classifier.add(np.array(texts)[~stray], np.array(labels)[~stray], vectors[~stray])
    before = np.array([not answer.rejected for answer in answers(classifier, new)])
    classifier.add_counter_examples(np.array(texts)[stray], vectors[stray])
    after = np.array([not answer.rejected for answer in answers(classifier, new)])
    assert after[new_stray].mean() < 0.4 * before[new_stray].mean()
    assert after[~new_stray].mean() > 0.6 * before[~new_stray].mean()


def test_the_costly_parts_see_a_bounded_sample_in_which_small_classes_are_whole(help_desk, monkeypatch):
    monkeypatch.setattr(single_label, "_SUPPORT", 110)
    help_desk.add(BEES[:10], ["Beekeeping"] * 10)
    assert len(scorer_of(help_desk).fit.correction.by_vectors.support) == 10 + 5 * 20
    assert {answer.label for answer in help_desk.predict(BEES[10:])} == {"Beekeeping"}


def test_a_workspace_that_is_read_a_class_at_a_time_gets_the_same_fit(tmp_path, queues, monkeypatch):
    (texts, labels, vectors), whole = queues[0], Classifier()
    rows = texts, [min(label, "Queue 2") for label in labels], vectors
    monkeypatch.setattr(single_label, "_MOST_EXAMPLES", 400)
    whole.add(*rows)
    expected = answers(whole, queues[1])
    monkeypatch.setattr(statistics, "KEPT_FROM", 100)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 0)
    with Classifier.open(tmp_path / "large.owl") as large:
        large.add(*rows)
        given = answers(large, queues[1])
    np.testing.assert_allclose([a.probability for a in given], [a.probability for a in expected], atol=1e-3)


def test_a_file_holds_its_fit_so_that_opening_it_fits_nothing(tmp_path, help_desk, queues, monkeypatch):
    with Classifier.open(tmp_path / "desk.owl") as classifier:
        classifier.add(*queues[0])
        classifier.threshold = 0.6
    expected, copy = help_desk.probabilities(queues[1][0], queues[1][2]), help_desk.to_bytes()
    monkeypatch.delattr(scorer.Fit, "of")
    for reopened in Classifier.open(tmp_path / "desk.owl"), Classifier.from_bytes(copy):
        np.testing.assert_allclose(reopened.probabilities(queues[1][0], queues[1][2]), expected, atol=1e-3)


@pytest.mark.parametrize("damage", ["x''", "substr(contents, 1, 5000)", "zeroblob(length(contents))"])
def test_a_damaged_fit_is_worked_out_again(tmp_path, help_desk, queues, damage):
    help_desk.save_copy(path := tmp_path / "desk.owl")
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(f"UPDATE fit SET contents = {damage}").rowcount == 1
    with Classifier.open(path) as classifier:
        assert answers(classifier, queues[1]) == answers(help_desk, queues[1])


@pytest.mark.parametrize("texts", [["same"] * 2, ["12345", "67890"], ["a b c", "\0"]])
def test_examples_that_say_nothing_still_get_probabilities(texts):
    classifier, rows = Classifier(), range(120)
    vectors = np.tile(classifier.encoder.encode(["same"]), (120, 1))
    classifier.add([f"{texts[row % 2]} {row}" for row in rows], [str(row % 2) for row in rows], vectors)
    table = classifier.probabilities(["same", "another text", ""])
    assert ((table >= 0) & (table <= 1)).all()
