"""Any sequence of changes, through two handles on one file, against a model made of plain sets."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from owl_core import Classifier, OwlError
from owl_core.workspace import reader, statistics

TEXTS = ["Where is my parcel?", "I was charged twice", "The app crashed", "=1+1", "Größe 42", "007", "It rains"]
texts, labels = st.sampled_from(TEXTS), st.sampled_from(["billing", "None", "007", "1.10", "1.1"])
QUERIES = ["My parcel is late", *TEXTS]


@cache
def fresh_answers(state):
    fresh = Classifier()
    fresh.add(*zip(*(row for row in state if row[1]), strict=True))
    fresh.add_counter_examples([text for text, label in state if not label])
    return fresh.probabilities(QUERIES)


class Workspace(RuleBasedStateMachine):
    """A state is a set of `(text, label)`, in which the label None marks a counter-example."""

    def __init__(self):
        super().__init__()
        self.path = Path(tempfile.mkdtemp(), "support.owl")
        self.one, self.other = Classifier.open(self.path), Classifier.open(self.path)
        self.states, self.undone = [set()], []

    def teardown(self):
        self.one.close()
        self.other.close()
        shutil.rmtree(self.path.parent)

    @property
    def now(self):
        return self.states[-1]

    @property
    def classes(self):
        return sorted({label for _, label in self.now} - {None})

    def becomes(self, state):
        if state != self.now:
            self.states.append(state)
            self.undone = []
        self.one, self.other = self.other, self.one

    @rule(rows=st.lists(st.tuples(texts, labels), min_size=1, max_size=6))
    def add(self, rows):
        self.one.add(*zip(*rows, strict=True))
        self.becomes(self.now - {(text, None) for text, _ in rows} | set(rows))

    @rule(label=labels)
    def remove_class(self, label):
        if label in self.classes:
            self.one.remove_class(label)
        else:
            with pytest.raises(OwlError, match="no class called"):
                self.one.remove_class(label)
        self.becomes({row for row in self.now if row[1] != label})

    @precondition(lambda self: self.classes)
    @rule(data=st.data(), into=labels)
    def rename_or_merge(self, data, into):
        old = data.draw(st.sampled_from(self.classes))
        if into in self.classes:
            self.one.merge_classes([old], into)
        else:
            self.one.rename_class(old, into)
        self.becomes({(text, into if label == old else label) for text, label in self.now})

    @precondition(lambda self: self.classes)
    @rule(data=st.data(), into=labels | st.none())
    def move_or_remove_an_example(self, data, into):
        example = data.draw(st.sampled_from(self.one.examples()))
        if into is None:
            self.one.remove_examples([example.id])
        else:
            self.one.move_examples([example.id], into)
        self.becomes(self.now - {(example.text, example.label)} | ({(example.text, into)} if into else set()))

    @rule(text=texts)
    def reject(self, text):
        self.one.add_counter_examples([text])
        self.becomes({row for row in self.now if row[0] != text} | {(text, None)})

    @precondition(lambda self: len(self.states) > 1)
    @rule()
    def undo(self):
        self.one.undo()
        self.undone.append(self.states.pop())

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.other.redo()
        self.states.append(self.undone.pop())

    @rule(label=labels, other_label=labels)
    def two_writers_lose_nothing(self, label, other_label):
        mine, theirs = (f"Text {self.one.revision} {whose}" for whose in ("of mine", "of theirs"))
        self.one.add([mine], [label])
        self.other.add([theirs], [other_label])
        with pytest.raises(OwlError, match="Somebody else"):
            self.one.undo()
        self.other.undo()
        self.one.undo()
        self.other.add([theirs], [other_label])
        self.becomes(self.now | {(theirs, other_label)})
        self.one.redo()
        self.becomes(self.now | {(mine, label)})

    @rule(forget=st.booleans())
    def reopen(self, forget):
        if forget:
            self.one.clear_history()
            self.states, self.undone = [self.now], []
        self.one.close()
        self.one = Classifier.open(self.path)

    @invariant()
    def both_handles_hold_the_model(self):
        for handle in (self.one, self.other):
            held = [(example.text, example.label) for example in handle.examples()]
            held += [(text, None) for text in handle.counter_examples]
            assert (set(held), len(held)) == (self.now, len(self.now))
            assert (handle.classes, len(handle.history)) == (self.classes, len(self.states) - 1)

    @invariant()
    def answers_ignore_the_way_here(self):
        if self.classes:
            np.testing.assert_allclose(self.one.probabilities(QUERIES), fresh_answers(frozenset(self.now)), atol=1e-3)


@pytest.mark.parametrize("large", [False, True])
def test_a_workspace_follows_its_model(large, monkeypatch):
    fresh_answers.cache_clear()
    if large:
        monkeypatch.setattr(statistics, "KEPT_FROM", 3)
        monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 3)
    run_state_machine_as_test(Workspace, settings=settings(max_examples=6, stateful_step_count=15))
