"""Promises 9 and 10: changes are atomic and reversible, and nothing leaves the machine. See test_mishaps.py too."""

import subprocess
import sys

import pytest

from owl_core import Classifier

CHANGES = {
    "add": lambda c: c.add(["When do you open?", "It crashed on launch"], ["Hours", "App crash"]),
    "remove class": lambda c: c.remove_class("App crash"),
    "rename": lambda c: c.rename_class("App crash", "Bug"),
    "merge": lambda c: c.merge_classes(["App crash", "Damaged item"], "Broken"),
    "remove examples": lambda c: c.remove_examples([1, 2, 100]),
    "move": lambda c: c.move_examples([1, 100], "Discount code"),
    "edit": lambda c: c.edit_example(1, "Something else entirely"),
    "collect": lambda c: c.collect(["My cat sleeps in the sink"]),
    "counter-example": lambda c: c.add_counter_examples(["My car keeps crashing", c.examples()[0].text]),
    "threshold": lambda c: setattr(c, "threshold", 0.8),
}

WATCHED = """
import sys
attempts = []
sys.addaudithook(lambda event, args: event in {"socket.connect", "socket.getaddrinfo"} and attempts.append(args))
from owl_core import Classifier
classifier = Classifier.open(sys.argv[1])
classifier.add(["my card was declined"], ["payment"])
classifier.predict(["card declined"]), classifier.explain("card declined"), classifier.undo()
print(attempts, sorted({"torch", "nltk", "streamlit"} & set(sys.modules)))
"""


def contents(classifier):
    [answer] = classifier.predict(["The app keeps crashing"])
    return (
        classifier.examples(),
        classifier.inbox,
        classifier.counter_examples,
        classifier.threshold,
        answer.label,
        round(answer.probability, 3),
    )


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_9_every_change_is_saved_and_can_be_undone_after_reopening(tmp_path, tickets, change):
    with Classifier.open(tmp_path / "support.owl") as classifier:
        classifier.add(*tickets)
        before = contents(classifier)
        change(classifier)
        after = contents(classifier)
    with Classifier.open(tmp_path / "support.owl") as classifier:
        assert contents(classifier) == after != before
        classifier.undo()
        assert contents(classifier) == before


def test_10_working_opens_no_connection_and_imports_nothing_heavy(tmp_path, encoder):
    result = subprocess.run([sys.executable, "-c", WATCHED, tmp_path / "a.owl"], capture_output=True, text=True)
    assert result.stdout.strip() == "[] []", result.stderr
