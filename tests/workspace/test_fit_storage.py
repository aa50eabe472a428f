"""The store keeps a fit without knowing what it is. Here it is the list of the texts that it follows from."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.model import encoder_of, shipped_model
from owl_core.workspace import Store, file

TOUCHING = {
    "add": lambda c: c.add(["The courier never came"], ["delivery"]),
    "remove": lambda c: c.remove_class("billing"),
    "rename": lambda c: c.rename_class("billing", "payments"),
    "edit": lambda c: c.edit_example(1, "Where is my order?"),
    "counter-example": lambda c: c.add_counter_examples(["Bananas are yellow"]),
    "model": lambda c: c.use_model(shipped_model().to_bytes()),
    "encoder": lambda c: c.use_encoder("multilingual"),
}
SPARING = {
    "threshold": lambda c: setattr(c, "threshold", 0.3),
    "share": lambda c: setattr(c, "unknown_share", 0.3),
    "inbox": lambda c: c.dismiss(),
}


def listing(state):
    texts = [(seen.name, *seen.texts) for seen in state.memory.classes]
    return repr([texts, state.counter_examples.texts, state.settings.encoder, bool(state.model)]).encode()


def fit_in(path):
    with closing(Store(file.on_disk(path), path, encoder_of, None)) as store:
        return store.snapshot().fit


@pytest.fixture
def saved(tmp_path):
    with Classifier.open(tmp_path / "fitted.owl") as classifier:
        store_of(classifier).fit_of = listing
        classifier.add(["Where is my parcel?", "I was charged twice"], ["delivery", "billing"])
        assert classifier.collect(["Saturn has rings of ice"]) == 1
        yield classifier


@pytest.mark.parametrize("change", TOUCHING.values(), ids=TOUCHING)
def test_a_change_of_the_contents_and_its_undoing_store_a_new_fit(saved, change, pytestconfig):
    if change is TOUCHING["encoder"] and pytestconfig.getoption("quick"):
        pytest.skip("The quick tier downloads only the default encoder.")
    before, revision = fit_in(saved.path), saved.revision
    change(saved)
    assert fit_in(saved.path) == listing(store_of(saved).snapshot()) != before
    saved.undo()
    assert (fit_in(saved.path), saved.revision) == (before, revision + 2)


@pytest.mark.parametrize("change", SPARING.values(), ids=SPARING)
def test_other_changes_keep_the_fit_and_the_very_same_objects(saved, change):
    before = store_of(saved).snapshot()
    for step in (change, Classifier.undo, Classifier.clear_history):
        step(saved)
        after = store_of(saved).snapshot()
        assert after.fit is before.fit is not None
        assert after.memory is before.memory
        assert after.counter_examples is before.counter_examples


def test_a_removed_text_leaves_the_fit_even_when_no_new_one_can_be_made(saved):
    def failing(_):
        raise OwlError("No fit.")

    saved.add(["my secret is swordfish"], ["billing"])
    store_of(saved).fit_of = failing
    saved.undo()
    assert fit_in(saved.path) is None
    saved.clear_history()
    assert b"swordfish" not in saved.path.read_bytes()


def test_a_fit_is_kept_only_while_its_contents_are_current(saved):
    store_of(saved).fit_of = None
    old = store_of(saved).snapshot()
    saved.remove_class("billing")
    store_of(saved).keep_fit(old, b"stale")
    assert fit_in(saved.path) is None
    current = store_of(saved).snapshot()
    saved.threshold = 0.3
    with closing(Store(file.on_disk(saved.path), saved.path, encoder_of, None)) as other:
        other.keep_fit(current, b"fresh")
    assert (store_of(saved).snapshot().fit, saved.revision) == (b"fresh", current.revision + 1)


def test_a_busy_closed_or_frozen_workspace_is_given_up_on(saved):
    before, state = fit_in(saved.path), store_of(saved).snapshot()
    with closing(sqlite3.connect(saved.path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        start = time.monotonic()
        store_of(saved).keep_fit(state, b"busy")
        assert time.monotonic() - start < 20
    with store_of(saved).reading() as connection:
        assert connection.execute("PRAGMA busy_timeout").fetchone() == (60_000,)
    store_of(saved).frozen().keep_fit(state, b"frozen")
    saved.close()
    store_of(saved).keep_fit(state, b"closed")
    assert fit_in(saved.path) == before


def test_others_can_write_while_a_fit_is_worked_out(saved):
    def overtaken(state):
        store_of(saved).fit_of = listing
        other = threading.Thread(target=saved.remove_class, args=["delivery"])
        other.start()
        other.join(20)
        return listing(state)

    store_of(saved).fit_of = overtaken
    saved.add(["It rains"], ["weather"])
    assert saved.classes == ["billing", "weather"]
    assert fit_in(saved.path) == listing(store_of(saved).snapshot())


def test_a_workspace_in_memory_stores_no_fit_but_its_copies_carry_one(tmp_path):
    classifier = Classifier()
    store_of(classifier).fit_of = listing
    classifier.add(["Where is my parcel?"], ["delivery"])
    classifier.save_copy(tmp_path / "copy.owl")
    assert store_of(classifier).snapshot().fit is None
    assert fit_in(tmp_path / "copy.owl") == listing(store_of(classifier).snapshot())


def test_predicting_stores_no_missing_fit(saved):
    store_of(saved).fit_of = None
    saved.remove_class("billing")
    before = saved.path.read_bytes()
    with Classifier.open(saved.path) as classifier:
        classifier.predict(["Where is my order?"])
    assert saved.path.read_bytes() == before
