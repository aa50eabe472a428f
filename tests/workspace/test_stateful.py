"""Any sequence of changes, through two handles on one file, against a plain model of the rule on who said what."""

import shutil
import tempfile
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.review import stored_file
from owl_core.utils.text import digests
from owl_core.workspace import decisions, reader, statistics
from tests.workspace.plain_model import Model, Said

TEXTS = ["Where is my parcel?", "I was charged twice", "=1+1", "Größe 42", "007"]
FILE = [TEXTS[at] for at in (0, 0, 0, 1, 1, 2)]
QUERIES = ["My parcel is late", *TEXTS]
texts, names = st.sampled_from(TEXTS), st.sampled_from(["billing", "None", "1.10", "1.1"])
rows, people = st.sampled_from(range(len(FILE))), st.sampled_from(["Ada", "Bo"])
class_lists = st.lists(names, max_size=2, unique=True)
USER = "Cy"
"""Makes the changes that aren't decisions."""


class Workspace(RuleBasedStateMachine):
    def __init__(self, multi_label):
        super().__init__()
        self.path = Path(tempfile.mkdtemp(), "support.owl")
        self.one, self.other = self.opened(multi_label=multi_label), self.opened()
        self.one.keep(pd.DataFrame({"text": FILE}), "Week")
        self.states, self.undone = [Model(multi_label, FILE)], []
        self.numbers, self.made, self.download = count(1), [], None

    def opened(self, **options):
        classifier = Classifier.open(self.path, "fast", **options)
        store_of(classifier).fit_of = None  # Only the rules that read answers pay for a fit.
        return classifier

    def teardown(self):
        self.one.close()
        self.other.close()
        shutil.rmtree(self.path.parent)

    @property
    def now(self):
        return self.states[-1]

    @property
    def file(self):
        return self.one.files["Week"]

    def allowed(self, classes):
        return frozenset(classes if self.now.multi_label else classes[:1])

    def as_given(self, classes):
        return sorted(classes) if self.now.multi_label or not classes else min(classes)

    def change(self, on_workspace, on_model):
        """Make a change to both, and hand the workspace to the other handle. Return what the workspace returned."""
        with self.one.watching(by=USER) as changes:
            result = on_workspace()
        self.change_model(on_model, changes)
        return result

    def change_model(self, on_model, changes):
        model = deepcopy(self.now)
        on_model(model)
        model.tidy()
        self.record(model, changes)

    def record(self, model, changes):
        assert len(changes) == 1 or (model, changes) == (self.now, [])
        if changes:
            self.states.append(model)
            self.undone = []
        self.one, self.other = self.other, self.one

    def held(self, handle):
        """Return what a handle holds, in the model's terms."""
        model, state = Model(self.now.multi_label, FILE), store_of(handle).snapshot()
        stored = [(each.text, each.label, each.checked) for each in handle.examples()]
        guessed = state.guesses.among(state.counter_examples)
        stored += [(text, None, not guess) for text, guess in zip(handle.counter_examples, guessed, strict=True)]
        assert len(stored) == len({(text, name) for text, name, _ in stored})
        for text, name, is_checked in stored:
            model.labels.setdefault(text, {})[name] = is_checked
            judged = state.checks.of(int(digests([text])[0])) if state.checks else ()
            model.judged[text] = {seen.name for seen in state.memory.classes if seen.id in judged}
        for text, polarities, _ in state.sentiments.values():
            model.sentiments |= {(text, name): polarity for name, polarity in polarities.items()}
        with store_of(handle).reading() as connection:
            for row, each in decisions.read(connection, handle.files["Week"].id).items():
                model.rows[row] = Said(frozenset(each.labels), each.person, each.partial)
        return model

    # Labelled files, proposals and edits

    @rule(given=st.lists(st.tuples(texts, class_lists, st.booleans()), min_size=1, max_size=6), move=st.booleans())
    def add(self, given, move):
        given = [(text, self.allowed(classes), guess) for text, classes, guess in given]
        added, labels, guesses = zip(*given, strict=True)
        self.change(
            lambda: self.one.add(added, list(map(self.as_given, labels)), move=move, proposed=guesses),
            lambda model: model.add(given, move, USER),
        )

    @rule(text=texts)
    def reject(self, text):
        self.change(
            lambda: self.one.add_counter_examples([text]), lambda model: model.add([(text, set(), False)], True, USER)
        )

    @rule(name=names)
    def remove_class(self, name):
        if name in self.now.classes:
            self.change(
                lambda: self.one.remove_class(name),
                lambda model: [model.remove(text, name) for text in model.labels],
            )
        else:
            with pytest.raises(OwlError, match="no class called"):
                self.one.remove_class(name)

    @precondition(lambda self: self.now.classes)
    @rule(data=st.data(), new=names)
    def rename_or_merge(self, data, new):
        if (old := data.draw(st.sampled_from(sorted(self.now.classes)))) == new:
            return
        if new in self.now.classes:
            self.change(lambda: self.one.merge_classes([old], new), lambda model: model.merge(old, new))
        else:
            self.change(lambda: self.one.rename_class(old, new), lambda model: model.merge(old, new))

    @precondition(lambda self: self.now.classes)
    @rule(data=st.data(), new=names | st.none())
    def move_confirm_or_remove_an_example(self, data, new):
        example = data.draw(st.sampled_from(self.one.examples()))
        ids, text, old = [example.id], example.text, example.label
        if new is None:
            self.change(lambda: self.one.remove_examples(ids), lambda model: model.remove(text, old))
        elif new == old:
            self.change(lambda: self.one.confirm_examples(ids), lambda model: model.confirm(text, old, USER))
        else:
            self.change(lambda: self.one.move_examples(ids, new), lambda model: model.move(text, old, new, USER))

    @precondition(lambda self: self.now.classes)
    @rule(data=st.data(), text=texts, polarity=st.sampled_from(["positive", "negative"]))
    def label_a_sentiment(self, data, text, polarity):
        name = data.draw(st.sampled_from(sorted(self.now.classes)))
        self.change(
            lambda: self.one.label_sentiments([text], [{name: polarity}]),
            lambda model: model.sentiments.update({(text, name): polarity}),
        )

    # Decisions

    @rule(given=st.dictionaries(rows, class_lists, min_size=1, max_size=3), person=people)
    def decide(self, given, person):
        number = next(self.numbers)
        said = {row: Said(self.allowed(classes), person, number=number) for row, classes in given.items()}
        labels = [self.as_given(each.labels) for each in said.values()]
        made = self.change(lambda: self.file.note(said, labels, by=person), lambda model: model.decide(said))
        self.made.append((made, number, self.states[-2], self.now))

    @rule(row=rows, name=names, person=people)
    def confirm_one_class(self, row, name, person):
        said = Said(frozenset([name]), person, self.now.multi_label, number := next(self.numbers))
        is_open = row not in self.now.rows or self.now.rows[row].partial
        made = self.change(
            lambda: self.file.confirm([row], name, by=person),
            lambda model: model.decide({row: said} if is_open else {}),
        )
        if made:
            self.made.append((made, number, self.states[-2], self.now))

    @precondition(lambda self: self.made)
    @rule(data=st.data())
    def take_back(self, data):
        """The model gives the whole result if nothing has touched the texts since. Other texts never change."""
        made, number, before, after = data.draw(st.sampled_from(self.made[::-1][:3]))
        now, touched = self.now, {FILE[row] for row in made}
        with self.one.watching() as changes:
            taken = self.file.take_back(made)
        assert set(taken) == {row for row in made if row in now.rows and now.rows[row].number == number}
        found = self.held(self.one)
        for text in set(TEXTS) - touched:
            assert found.labels.get(text) == now.labels.get(text)
        if not taken:
            assert found == now
        elif not changes:  # They were the newest change, which is undone.
            self.undone.append(self.states.pop())
            return
        elif self.is_untouched(touched, after):
            assert about(touched, found) == about(touched, before)
        self.adopt(found, changes)

    def is_untouched(self, touched, after):
        """Tell whether the classes and all that is known of some texts have stayed the same since a decision."""
        since = next((self.states[at:] for at, state in enumerate(self.states) if state is after), None)
        return (
            since
            and all(
                state.classes == after.classes
                and about(touched, state) == about(touched, after)
                and all(state.rows[row].number == said.number for row, said in about(touched, after)[1].items())
                and all(state.labels.get(text) for text in touched)
                for state in since
            )
            and not any("Take back" in each.description for each in self.one.history[1 : len(since)])
        )

    def adopt(self, found, changes):
        """Go on from the workspace's own state. Decisions that were withdrawn or have returned aren't followed."""
        for row, said in found.rows.items():
            if FILE[row] in self.now.labels and self.now.rows.get(row) == said:
                found.rows[row] = self.now.rows[row]
        if changes:
            self.made = []
        self.record(found, changes)

    # Spreadsheets

    @precondition(lambda self: self.now.classes)
    @rule()
    def download_results(self):
        self.download = self.file.results(), self.now

    @precondition(lambda self: self.download and self.now.classes)
    @rule(data=st.data(), row=rows, person=people)
    def correct_an_old_spreadsheet(self, data, row, person):
        """Only the edited cell counts, and it never overwrites a decision that the spreadsheet doesn't show."""
        (sheet, then), name = self.download, data.draw(st.sampled_from(sorted(self.now.classes)))
        assert self.file.correct(sheet, by=person) == 0
        edited, said, shown = sheet.copy(), self.now.rows.get(row), then.rows.get(row)
        edited.loc[row, "prediction"] = name
        is_same_frame = then.classes == self.now.classes
        is_newer = said and not said.partial and (not shown or shown.partial or shown.labels != said.labels)
        if is_same_frame and is_newer and not self.now.multi_label:
            assert self.file.correct(edited, by=person, conflicts="keep") == 0
        elif self.now == then and sheet["prediction"].fillna("")[row] != name:
            with self.one.watching() as changes:
                assert self.file.correct(edited, by=person, conflicts="overwrite") == 1
            if self.now.multi_label:
                found = self.held(self.one)
                assert found.rows[row] == Said(frozenset([name]), person)
                self.adopt(found, changes)
            else:
                self.change_model(lambda model: model.decide({row: Said(frozenset([name]), person)}), changes)

    # History

    @precondition(lambda self: len(self.states) > 1)
    @rule()
    def undo(self):
        self.one.undo(self.one.history[0])
        self.undone.append(self.states.pop())

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.other.redo()
        self.states.append(self.undone.pop())

    @precondition(lambda self: not self.undone)
    @rule(data=st.data())
    def bring_back(self, data):
        """Whatever is offered can be redone and changes something. Only a decision takes a checked label away."""
        if not (offered := self.one.undone):
            return
        change = data.draw(st.sampled_from(offered))
        with self.one.watching() as changes:
            self.one.redo(change)
        found = self.held(self.one)
        if changes and "decision" not in change.description:
            assert found != self.now
            assert all(self.now.checked(text) - {None} <= found.checked(text) for text in self.now.labels)
        self.adopt(found, changes or [change])

    @rule(text=st.sampled_from([text for text in TEXTS if text not in FILE]))
    def forget(self, text):
        """The text leaves every state of the history, and all else can still be undone and redone."""
        self.one.forget(text.upper(), most=True)
        assert text.encode() not in self.path.read_bytes() or text.isdecimal()  # Digits occur by chance.
        for model in (*self.states, *self.undone):
            model.labels.pop(text, None)
            model.sentiments = {pair: polarity for pair, polarity in model.sentiments.items() if pair[0] != text}
            model.tidy()
        self.made, self.download = [], None

    @rule(clear=st.booleans())
    def reopen(self, clear):
        if clear:
            self.one.clear_history()
            self.states, self.undone, self.made = [self.now], [], []
        self.one.close()
        self.one = self.opened()

    # Reading

    @precondition(lambda self: self.now.classes)
    @rule(fresh=st.booleans())
    def results_name_only_classes_that_exist(self, fresh):
        revision, answers = self.one.revision, self.file.answers(fresh=fresh)
        named = {*answers["best_class"].dropna(), *(name for each in self.one.predict(QUERIES) for name in each.labels)}
        assert named <= self.now.classes
        assert answers.index[answers["checked"]].tolist() == sorted(self.file.decisions)
        self.file.refresh()
        self.one.export()
        assert (self.one.revision, self.other.revision) == (revision, revision)

    @precondition(lambda self: self.now.classes and not self.now.multi_label)
    @rule()
    def answers_ignore_the_way_here(self):
        stored = [
            (text, name or [], not is_checked)
            for text, labels in self.now.labels.items()
            for name, is_checked in labels.items()
        ]
        added, labels, guesses = zip(*stored, strict=True)
        with Classifier("fast") as fresh:
            fresh.add(added, labels, proposed=guesses)
            np.testing.assert_allclose(self.one.probabilities(QUERIES), fresh.probabilities(QUERIES), atol=1e-3)

    @invariant()
    def both_handles_hold_the_model(self):
        revision = self.one.revision
        for handle in (self.one, self.other):
            assert self.held(handle) == self.now
            assert (handle.classes, len(handle.history)) == (sorted(self.now.classes), len(self.states) - 1)
            for decision in handle.files["Week"].decisions.values():
                assert len(decision.labels) < 2 or self.now.multi_label
        assert self.other.revision == revision


def about(some_texts, model):
    """Return the labels of some texts, and the decisions on their rows."""
    labels = {text: model.labels.get(text) for text in some_texts}
    return labels, {row: said for row, said in model.rows.items() if FILE[row] in some_texts}


@pytest.mark.parametrize(("multi_label", "large"), [(False, False), (True, False), (False, True)])
def test_a_workspace_follows_its_model(multi_label, large, monkeypatch):
    # Times are whole seconds. People are slower than this test, and never overrule themselves within one.
    monkeypatch.setattr(stored_file, "this_moment", lambda: datetime(2000, 1, 1, tzinfo=UTC))
    if large:
        monkeypatch.setattr(statistics, "KEPT_FROM", 3)
        monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 3)
    run_state_machine_as_test(lambda: Workspace(multi_label), settings=settings(max_examples=5, stateful_step_count=25))
