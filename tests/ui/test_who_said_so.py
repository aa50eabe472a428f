"""The pages tell guesses from checked examples, and say whose work Undo would remove."""

import pandas as pd
import pytest

from owl_core import Classifier
from owl_core.ui.components import display
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSES, TRY_A_TEXT
from tests.ui.test_pages import labelled, press, said

MOONS = [f"How many moons orbit {planet}?" for planet in ("Mars", "Saturn", "Jupiter")]


@pytest.fixture
def saved():
    with Classifier.open(workspace_files.create("sky"), source="command") as classifier:
        classifier.add(MOONS, ["Moons"] * 3, proposed=[False, True, True])
        yield classifier


def table_with(app, column):
    return next(table.value for table in app.dataframe if column in table.value)


def test_classes_marks_and_counts_guesses_and_confirms_the_ticked_ones(visit, saved, monkeypatch):
    app = visit(CLASSES, "sky.owl")
    assert table_with(app, "Guesses").to_numpy().tolist() == [["Moons", 3, 2]]
    assert table_with(app, "Checked")["Checked"].tolist() == ["✓ Yes", "? Guess", "? Guess"]
    # `AppTest` can't tick a table's rows.
    monkeypatch.setattr(display, "ticked_rows", lambda table, *_, **__: [0, 1] if "Example" in table else [])
    press(app.run(), "Confirm 1 example")
    assert [example.checked for example in saved.examples()] == [True, True, False]


def test_trying_a_guess_says_that_it_is_one_until_it_is_confirmed(visit, saved):
    app = visit(TRY_A_TEXT, "sky.owl")
    app.text_area[0].set_value(MOONS[1])
    press(app, "Classify")
    assert "“Moons”, but only as a guess" in said(app)
    assert f"{MOONS[2]} (not checked yet)" in said(app)
    press(app, "Add it to this class")
    assert "only as a guess" not in said(app)
    assert [example.checked for example in saved.examples()] == [True, True, False]


def test_undo_says_whose_change_it_would_take_back(visit, saved):
    ada = visit(CLASSES, "sky.owl")
    assert f"It was made by {saved.history[0].user} with the owl command" in said(ada)
    labelled(ada.text_input, "Your name").set_value(" Ada ").run()
    press(ada, "Allow several classes")
    assert "It was made by Ada in the workbench" in said(visit(CLASSES, "sky.owl"))


def test_the_history_lists_a_run_of_decisions_as_one_entry(visit, saved):
    file = saved.keep(pd.DataFrame({"text": [f"Does planet {n} have a moon?" for n in range(11)]}), "Week")
    for row in range(11):
        file.label([row], ["Moons"], by=["Ada", "Bo"][row % 2])
    decisions, _ = table_with(visit(CLASSES, "sky.owl"), "Change")["Change"]
    assert decisions.startswith("11 changes: 6 × ")
    assert "by Ada; 5 × " in decisions
