"""The rule on who said what, written with plain sets and dictionaries. It uses no code of OWL's."""

from collections import Counter
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Said:
    """The decision on one row."""

    labels: frozenset
    person: str
    partial: bool = False
    number: int = field(default=0, compare=False)
    """Tells one decision from another with the same contents."""


@dataclass
class Model:
    multi_label: bool
    file: list
    """The text of each row of the kept file."""
    labels: dict = field(default_factory=dict)
    """For each stored text, whether each of its labels is checked. The label None makes a counter-example."""
    judged: dict = field(default_factory=dict)
    """With several classes a text, the classes that each text was checked for."""
    rows: dict = field(default_factory=dict)
    sentiments: dict = field(default_factory=dict)
    """The polarity of each pair of a text and a class that has one."""

    @property
    def classes(self):
        return {name for labels in self.labels.values() for name in labels} - {None}

    def checked(self, text):
        return {name for name, is_checked in self.labels.get(text, {}).items() if is_checked}

    def add(self, rows, move, by):
        """Add rows of a text, its classes, and whether they are a guess."""
        about = self.classes.union(*(classes for _, classes, _ in rows))
        for text in {text for text, *_ in rows}:
            before = self.checked(text)
            for guess in (False, True):
                if ballots := [classes for each, classes, is_guess in rows if (each, is_guess) == (text, guess)]:
                    self._say(text, self._majority(ballots), about, guess=guess, move=move)
            self._overrule(text, before, by)

    def move(self, text, old, new, by):
        before = self.checked(text)
        del self.labels[text][old]
        self._say(text, {new}, {old, new}, guess=False, move=False)
        self._overrule(text, before, by)

    def remove(self, text, name):
        """With several classes a text, a checked counter-example that a guess gave a class becomes one again."""
        was_checked = self.labels[text].pop(name, True)
        self.sentiments.pop((text, name), None)
        if self.multi_label and self.judged[text] and not was_checked and not self.labels[text]:
            self.labels[text] = {None: True}

    def confirm(self, text, name, by):
        before = self.checked(text)
        if name not in before:
            self._say(text, {name}, {name}, guess=False, move=False)
            self._overrule(text, before, by)

    def decide(self, decisions):
        """Each row keeps its decision while its classes exist. A text gets the commonest of its rows', or the last."""
        classes = self.classes
        winners = {}
        for text in {self.file[row] for row in decisions}:
            ballots = [said for row, said in decisions.items() if self.file[row] == text]
            votes = Counter(said.labels for said in ballots)
            winners[text] = max(reversed(ballots), key=lambda said: votes[said.labels])
        about = classes.union(*(said.labels for said in winners.values()))
        before = {text: self.checked(text) for text in winners}
        judged = {text: set(self.judged.get(text, ())) for text in winners}
        for text, said in winners.items():
            self._say(text, said.labels, said.labels if said.partial else about, guess=False, move=True)
        for text, said in winners.items():
            self._overrule(text, before[text], said.person, only=None if said.partial else classes - self.classes)
            self._gain(text, self.checked(text) - before[text] - judged[text] - {None} if before[text] else set())
        for row, said in decisions.items():
            exists = said.labels <= self.classes
            self.rows[row] = said if exists else replace(said, labels=winners[self.file[row]].labels)

    def merge(self, old, new):
        parts = {old, new} & self.classes
        for text in [text for text, name in self.sentiments if name == old]:
            polarity = self.sentiments.pop((text, old))
            self.sentiments[text, new] = polarity if self.sentiments.get((text, new), polarity) == polarity else "mixed"
        for text, labels in self.labels.items():
            if old in labels:
                labels[new] = labels.pop(old) or labels.get(new, False)
            judged = self.judged.get(text, set())
            self.judged[text] = judged - parts | ({new} if parts <= judged else set())
        for row, said in self.rows.items():
            self.rows[row] = replace(said, labels=frozenset(new if name == old else name for name in said.labels))

    def tidy(self):
        """End a change. A class goes with its last example, and a decision goes with its last class."""
        self.labels = {text: labels for text, labels in self.labels.items() if labels}
        classes = self.classes
        self.sentiments = {pair: polarity for pair, polarity in self.sentiments.items() if pair[1] in classes}
        self.judged = {text: self.judged.get(text, set()) & classes for text in self.labels}
        self.rows = {
            row: replace(said, labels=said.labels & classes)
            for row, said in self.rows.items()
            if said.labels & classes or not said.labels
        }

    def _gain(self, text, classes):
        """With several classes a text, its decisions gain the classes that it had never been checked for."""
        for row, said in self.rows.items():
            if self.multi_label and self.file[row] == text:
                self.rows[row] = replace(said, labels=said.labels | classes)

    def _majority(self, ballots):
        votes = Counter(name for classes in ballots for name in classes or [None])
        with_half = {name for name in votes if name and 2 * votes[name] >= len(ballots)}
        if self.multi_label and with_half:
            return with_half
        return {name for name in votes if name and votes[name] == max(votes.values())}

    def _say(self, text, classes, about, *, guess, move):
        old, judged = self.labels.get(text, {}), self.judged.setdefault(text, set())
        if guess and not self.multi_label and any(old.values()):
            return
        new = {name: is_checked for name, is_checked in old.items() if name}
        for name in about if self.multi_label else {*new, *classes}:
            if guess and (new.get(name) or name in judged):
                continue
            if name in classes:
                new[name] = not guess
            elif move or not new.get(name):
                new.pop(name, None)
        if self.multi_label and not guess:
            judged |= about
        self.labels[text] = new or {None: not guess or bool(judged) or old.get(None, False)}

    def _overrule(self, text, before, by, only=None):
        """Have the decisions on a text follow its new checked labels, or `only` those with one of these classes."""
        after = self.checked(text)
        for row, said in self.rows.items():
            if self.file[row] != text or after == before or (only is not None and not said.labels & only):
                continue
            if self.multi_label:
                labels = said.labels - (before - after) | (after - before - {None})
            else:
                labels = frozenset(after - {None}) if len(after) == 1 else said.labels
            if self.multi_label and labels > said.labels:
                self.rows[row] = replace(said, labels=labels)
            elif labels != said.labels:
                self.rows[row] = Said(labels, by, said.partial)
