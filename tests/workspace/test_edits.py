import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from owl_core import Classifier, OwlError

texts = st.sampled_from(["card declined", "parcel late", "app crashed", "lost password"])
labels = st.sampled_from("abc")


class Workspace(RuleBasedStateMachine):
    """Any sequence of changes and undos leaves what a plain set of (text, label) pairs would hold."""

    def __init__(self):
        super().__init__()
        self.classifier, self.states = Classifier(), [frozenset()]

    def becomes(self, pairs):
        if frozenset(pairs) != self.states[-1]:
            self.states.append(frozenset(pairs))

    @rule(pairs=st.lists(st.tuples(texts, labels), max_size=4))
    def add(self, pairs):
        self.classifier.add([text for text, _ in pairs], [label for _, label in pairs])
        most = {text: max(pairs.count(pair) for pair in pairs if pair[0] == text) for text, _ in pairs}
        self.becomes(self.states[-1] | {pair for pair in pairs if pairs.count(pair) == most[pair[0]]})

    @precondition(lambda self: self.states[-1])
    @rule(data=st.data(), into=labels)
    def merge(self, data, into):
        merged = data.draw(st.lists(st.sampled_from(self.classifier.classes), max_size=2))
        self.classifier.merge_classes(merged, into)
        self.becomes({(text, into if label in merged else label) for text, label in self.states[-1]})

    @precondition(lambda self: self.states[-1])
    @rule(data=st.data(), into=st.none() | labels)
    def move_or_remove(self, data, into):
        chosen = data.draw(st.lists(st.sampled_from(self.classifier.examples()), max_size=3))
        ids, rest = [each.id for each in chosen], self.states[-1] - {(each.text, each.label) for each in chosen}
        if into:
            self.classifier.move_examples(ids, into)
            self.becomes(rest | {(each.text, into) for each in chosen})
        else:
            self.classifier.remove_examples(ids)
            self.becomes(rest)

    @precondition(lambda self: len(self.states) > 1)
    @rule()
    def undo(self):
        self.classifier.undo()
        self.states.pop()

    @rule()
    def clear_history(self):
        self.classifier.clear_history()
        del self.states[:-1]

    @invariant()
    def agrees(self):
        assert sorted((each.text, each.label) for each in self.classifier.examples()) == sorted(self.states[-1])
        assert self.classifier.classes == sorted({label for _, label in self.states[-1]})
        assert len(self.classifier.history) == len(self.states) - 1


TestWorkspace = Workspace.TestCase
TestWorkspace.settings = settings(stateful_step_count=20)

MISTAKES = {
    "one text": (lambda c: c.add("a text", ["a"]), "list of strings"),
    "number as label": (lambda c: c.add(["a text"], [7]), "position 0"),
    "no order": (lambda c: c.add({"a", "b"}, ["a", "b"]), "list of strings"),
    "list as class": (lambda c: c.remove_class(["App crash"]), "no class called"),
    "threshold of a result": (lambda c: c.predict(["a"])[0].at(50), "from 0"),
    "uneven": (lambda c: c.add(["a", "b"], ["a"]), "2 texts but 1 label"),
    "vector width": (lambda c: c.add(["a"], ["a"], np.ones((1, 3))), "shape"),
    "vector of nan": (lambda c: c.predict(["a"], np.full((1, 384), np.nan)), "not finite"),
    "unknown class": (lambda c: c.remove_class("App crush"), "Did you mean “App crash”"),
    "half a merge": (lambda c: c.merge_classes(["App crash", "missing"], "x"), "no class called"),
    "name taken": (lambda c: c.rename_class("App crash", "Damaged item"), "already"),
    "blank name": (lambda c: c.rename_class("App crash", " "), "needs a name"),
    "unknown id": (lambda c: c.remove_examples([1, 9999]), "9999"),
    "blank edit": (lambda c: c.edit_example(1, ""), "can't be empty"),
    "edit to a twin": (lambda c: c.edit_example(1, c.examples()[1].text), "already"),
    "threshold": (lambda c: setattr(c, "threshold", 50), "from 0"),
    "no class ticked": (lambda c: c.explain("hello", among=[]), "at least one"),
}


@pytest.mark.parametrize(("mistake", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_names_its_cause_and_changes_nothing(support, mistake, cause):
    before = support.revision, support.examples()
    with pytest.raises(OwlError, match=cause):
        mistake(support)
    assert (support.revision, support.examples()) == before


def test_an_empty_workspace_says_what_to_do():
    with pytest.raises(OwlError, match="no classes yet"):
        Classifier().predict(["hello"])
    with pytest.raises(OwlError, match="nothing to undo"):
        Classifier().undo()


def test_an_example_keeps_its_id_and_no_id_is_reused(support):
    support.edit_example(1, "edited")
    support.move_examples([1], "elsewhere")
    assert [(each.id, each.text) for each in support.examples("elsewhere")] == [(1, "edited")]
    support.add(["first"], ["new"])
    [undone] = support.examples("new")
    support.undo()
    support.add(["second"], ["new"])
    assert support.examples("new")[0].id != undone.id


def test_undoing_a_change_that_is_no_longer_the_newest_is_refused(support):
    [stale] = support.history
    support.remove_class("App crash")
    with pytest.raises(OwlError, match="changed since"):
        support.undo(stale)
    assert len(support.history) == 2


def test_a_what_if_equals_the_real_change_and_saves_nothing(support):
    revision, text = support.revision, "The app keeps closing"
    imagined = support.explain(text, among=[label for label in support.classes if label != "App crash"])
    assert support.revision == revision
    support.remove_class("App crash")
    assert imagined.probabilities == pytest.approx(support.explain(text).probabilities, abs=1e-4)


def test_a_preview_is_the_report_of_the_addition(support, tickets):
    rows = [tickets[0][0], "brand new", ""], [tickets[1][0], "new", "new"]
    preview = support.preview(*rows)
    assert "new" not in support.classes
    assert (preview.added, preview.duplicates, preview.blank) == ({"new": 1}, 1, 1)
    assert support.add(*rows) == preview


def test_examples_descriptions_and_moves_are_one_change(support):
    [first, *_], before = support.examples(), (support.examples(), support.descriptions)
    rows = [first.text, "Do you gift wrap?"], ["Gifts", "Gifts"]
    options = {"descriptions": {"Gifts": "Presents", "Opening hours": "", first.label: ""}, "move": True}
    assert support.preview(*rows).relabelled == support.preview(*rows, **options).relabelled != ()
    report = support.add(*rows, **options)
    assert (report.moved, report.conflicts, report.described) == (1, (), ("Gifts",))
    assert [example.label for example in support.examples(containing=first.text)] == ["Gifts"]
    assert (support.class_sizes["Opening hours"], support.descriptions) == (0, {"Gifts": "Presents"})
    assert not support.add(*rows, **options).changes_anything
    support.undo()
    assert (support.examples(), support.descriptions) == before
