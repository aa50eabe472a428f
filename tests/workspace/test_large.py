"""What a large workspace does differently gives the same answers. The limits are lowered, so that small ones do it."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.memory import ranker
from owl_core.workspace import reader, statistics
from tests.servers import PATIENCE

QUERIES = ["The app crashes", "Where is my parcel?", "I was billed twice", "Saturn has rings", "When are you open?"]
CHANGES = [
    lambda c: c.add(["When do you open?", "Are you open today?"], ["Hours"] * 2),
    lambda c: c.add(["It is broken again"], c.classes[:1]),
    lambda c: c.describe_class("Gift cards", "Buying a voucher"),
    lambda c: c.remove_class(c.classes[1]),
    lambda c: c.rename_class(c.classes[0], c.classes[0] + " again"),
    lambda c: c.merge_classes(c.classes[:2], c.classes[2]),
    lambda c: c.remove_examples([example.id for example in c.examples()[::2]]),
    lambda c: c.edit_example(c.examples()[0].id, f"Reworded {c.revision}"),
    lambda c: c.add_counter_examples([c.examples()[-1].text]),
    lambda c: len(c.history) > 1 and c.undo(),
    lambda c: c.clear_history(),
]


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(statistics, "KEPT_FROM", 50)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 0)


@pytest.fixture
def path(tmp_path, support):
    support.save_copy(tmp_path / "large.owl")
    return tmp_path / "large.owl"


def classes_read(classifier):
    return sum(
        bool({"whole", "_matchable"} & vars(seen).keys()) for seen in store_of(classifier).snapshot().memory.classes
    )


@given(changes=st.lists(st.sampled_from(CHANGES), max_size=4))
def test_kept_statistics_equal_those_from_scratch_after_any_changes(tickets, changes):
    kept = Classifier()
    kept.add(*(part[::2] for part in tickets))
    for change in changes:
        change(kept)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "KEPT_FROM", 10**6)
        fresh, known = Classifier(), dict(zip(tickets[0], tickets[2], strict=True))
        texts, labels = zip(*((example.text, example.label) for example in kept.examples()), strict=True)
        fresh.add(texts, labels, [known[text] if text in known else kept.encoder.encode([text])[0] for text in texts])
        fresh.add_counter_examples(kept.counter_examples)
        for label, description in kept.descriptions.items():
            fresh.describe_class(label, description)
    np.testing.assert_allclose(kept.probabilities(QUERIES), fresh.probabilities(QUERIES), atol=1e-3)


def test_opening_and_storing_examples_read_no_other_class(path):
    with Classifier.open(path) as classifier:
        store_of(classifier).fit_of = None
        classifier.add(["When do you open?"], ["Hours"])
        assert (len(classifier.class_sizes), classes_read(classifier)) == (13, 0)


def test_with_its_stored_fit_a_query_reads_only_its_shortlist(path):
    with Classifier.open(path) as classifier:
        classifier.add(["When do you open?"], ["Hours"])
    with Classifier.open(path) as classifier:
        classifier.predict(QUERIES[:1])
        assert classes_read(classifier) == ranker.SHORTLIST


def test_a_frozen_view_reads_classes_as_they_were(path, support):
    with Classifier.open(path) as classifier:
        frozen = classifier.frozen()
        classifier.merge_classes(classifier.classes[:6], "App crash")
        np.testing.assert_allclose(frozen.probabilities(QUERIES), support.probabilities(QUERIES), atol=1e-3)
        assert sorted(set(frozen.map()["label"])) == support.classes
        with pytest.raises(OwlError, match="frozen"):
            frozen.undo()


@pytest.mark.parametrize("shared", [True, False], ids=["another thread", "another program"])
def test_no_class_waits_to_be_read_while_a_change_is_written(path, support, monkeypatch, shared):
    """The change has outgrown SQLite's usual cache, and is held just before its commit."""
    vectors, answers = np.random.default_rng(0).normal(size=(2000, 384)), []
    with ThreadPoolExecutor(1) as pool, Classifier.open(path) as writer, Classifier.open(path) as other:

        def ask(*_):
            answers.extend(pool.submit((writer if shared else other).probabilities, QUERIES).result(PATIENCE / 3))
            raise KeyboardInterrupt

        monkeypatch.setattr(statistics, "update", ask)
        with pytest.raises(KeyboardInterrupt):
            writer.add([f"text {row}" for row in range(2000)], ["App crash"] * 2000, vectors)
    np.testing.assert_allclose(answers, support.probabilities(QUERIES), atol=1e-3)


def test_a_frozen_view_whose_rows_are_gone_says_so(path):
    with Classifier.open(path) as classifier:
        store_of(classifier).fit_of = None  # Fitting would read the class while it is still there.
        classifier.add(["When do you open?"], ["Hours"])
        frozen = classifier.frozen()
        classifier.undo()
        classifier.clear_history()
        with pytest.raises(OwlError, match="history was cleared"):
            frozen.predict(QUERIES)


def test_statistics_follow_a_switch_to_an_encoder_of_another_width_and_back(tickets):
    with Classifier() as classifier:
        classifier.add(*(part[::4] for part in tickets))
        before = classifier.probabilities(QUERIES)
        classifier.use_encoder("accurate")
        assert classifier.predict(QUERIES)[0].label == "App crash"
        classifier.undo()
        np.testing.assert_allclose(classifier.probabilities(QUERIES), before, atol=1e-3)


@pytest.mark.parametrize(
    "damage",
    [
        "totals SET scatter = x'00'",
        "summaries SET mean = x'00'",
        "summaries SET mean = substr(mean, 1, 8)",
        "summaries SET mean = zeroblob(2 * length(mean)) WHERE class_version = 1",
        "examples SET vector = x'00'",
        "details SET cosines = x'00'",
        "details SET uses = x'0101'",
        "details SET signatures = x''",
    ],
)
def test_damage_is_named_when_it_is_met(path, damage):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"UPDATE {damage}")
    with pytest.raises(OwlError, match="damaged"), Classifier.open(path) as classifier:
        classifier.predict(QUERIES)


def test_faiss_agrees_with_the_exact_search_and_explain_still_scores_every_class(support, incoming, monkeypatch):
    random, texts = np.random.default_rng(0), [row["text"] for row in incoming]
    support.add([f"filler {row}" for row in range(300)], list(map(str, range(300))), random.normal(size=(300, 384)))
    exact = [answer.label for answer in support.predict(texts)]
    monkeypatch.setattr(ranker, "APPROXIMATE_FROM", 1)
    support.add(["One more"], ["Another"])
    assert isinstance(store_of(support).snapshot().memory.search, ranker.FaissSearch)
    support.undo()
    assert [answer.label for answer in support.predict(texts)] == exact
    every, few = support.explain(texts[0]), support.explain(texts[0], top=3, including=["299"])
    assert (len(every.scores), few.prediction.label) == (312, every.prediction.label)
    assert len(few.scores) < 12
    assert few.probabilities["299"] == pytest.approx(every.probabilities["299"], rel=1e-3)
