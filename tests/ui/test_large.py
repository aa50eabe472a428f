"""2,000 classes, and a file of 100,000 rows."""

import numpy as np
import pytest

from owl_core import Classifier
from owl_core.decision.judge import Judge
from owl_core.ui.components.display import PAGE_ROWS
from owl_core.ui.components.pickers import MOST_OPTIONS
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CHECK, CLASSES, CLASSIFY_A_FILE, TRY_A_TEXT

EVALUATE = {"check-tab": "Evaluate"}
ROWS = "".join(f"word {row % 70},class {row % 70}\n" for row in range(100_000))
FILE = Upload("long.csv", f"text,label\n{ROWS}".encode())


@pytest.fixture(scope="module")
def contents(encoder):
    vectors = np.random.default_rng(0).normal(size=(2000, encoder.dimension))
    with Classifier() as classifier:
        classifier.add([f"text {n}" for n in range(2000)], [f"class {n}" for n in range(2000)], vectors)
        return classifier.to_bytes()


@pytest.fixture(autouse=True)
def many(home, contents):
    workspace_files.new_path("many").write_bytes(contents)


def bounded(app):
    assert not app.exception
    assert all(len(box.options) <= MOST_OPTIONS + 5 for box in [*app.selectbox, *app.multiselect])
    assert all(len(table.value) <= PAGE_ROWS for table in app.dataframe)
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def test_no_control_lists_every_class_and_any_can_be_asked_about(visit):
    assert len(bounded(visit(CLASSES, "many.owl")).dataframe[0].value) == MOST_OPTIONS
    assert labelled(visit(CHECK, "many.owl").button, "Check the classes")
    app = visit(TRY_A_TEXT, "many.owl")
    bounded(labelled(app.button, "An unrelated text").click().run())
    assert app.toggle[0].label == "Show the 50 likeliest of 2,000 classes"
    labelled(app.text_input, "Why not").set_value("1999").run()
    bounded(labelled(app.selectbox, "Why not").set_value("class 1999").run())
    assert "text 1999" in " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize(("page", "slot"), [(CLASSIFY_A_FILE, "texts-file"), (CHECK, "evaluation-file")])
def test_a_long_file_is_encoded_once_and_the_threshold_matches_nothing(visit, encoder, monkeypatch, page, slot):
    def figures():
        if page is CHECK and not app.metric:
            labelled(app.button, "Evaluate").click().run()
        return [metric.value for metric in bounded(app).metric]

    app = visit(page, "many.owl", tab=EVALUATE)
    app.session_state[slot] = FILE
    app.run()
    first = figures()
    monkeypatch.setattr(encoder, "encode", None)
    with monkeypatch.context() as patch:
        patch.delattr(Judge, "predict")
        patch.delattr(Judge, "rank")
        app.slider[0].set_value(0.01).run()
        assert len(figures()) == len(first) > 0
    app.pills[0].set_value("few").run()
    assert len(figures()) == len(first)
