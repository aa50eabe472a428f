import pytest

from owl_core import Classifier
from owl_core.decision.judge import Judge
from owl_core.evaluation import held_out
from owl_core.evaluation.health import ClassHealth, Health
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CHECK

EVALUATE = {"check-tab": "Evaluate"}
PARCEL = "My parcel is two weeks late and has still not been delivered"


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    """Every click checks the classes again, with a fit for each round."""
    monkeypatch.setattr(held_out, "FOLDS", 3)


@pytest.fixture
def check(visit, support):
    """Save `support` as it now is, and return Class health on that file with a classifier that watches it."""
    opened = []

    def run():
        opened.append(Classifier.open(workspace_files.create("mine", support)))
        return visit(CHECK, "mine.owl"), opened[0]

    yield run
    opened[0].close()


@pytest.mark.parametrize(("remedy", "labels"), [("Move there", ["Late delivery"]), ("Remove", [])])
def test_a_mislabelled_example_is_corrected_and_that_is_undone(check, support, remedy, labels):
    support.add([PARCEL], ["![x](x.png)"])
    support.merge_classes(["Password reset"], "![x](x.png)")
    app, saved = check()
    assert not any("x.png" in element.value for element in [*app.markdown, *app.caption, *app.subheader])
    press(app, remedy)
    assert [example.label for example in saved.examples(containing=PARCEL)] == labels
    press(app, "Undo")
    assert saved.class_sizes == support.class_sizes


def test_a_split_class_is_merged(check, support):
    support.move_examples([example.id for example in support.examples("App crash")[::2]], "App failure")
    app, saved = check()
    press(app, "Merge")
    assert saved.class_sizes["App crash"] == 20


def test_one_copy_is_kept_and_a_tiny_class_gets_examples(check, support):
    support.add([PARCEL, PARCEL, "Are you hiring?"], ["Late delivery", "Jobs", "Jobs"])
    app, saved = check()
    app.text_area[0].set_value("Any vacancies?\n\nWhere do I send my CV?")
    press(app, "Add examples")
    assert saved.class_sizes["Jobs"] == 4
    press(app, "Keep this copy")
    assert len(saved.examples(containing=PARCEL)) == 1


def test_keeping_a_copy_says_first_which_class_would_go(check, support):
    support.add([PARCEL, PARCEL], ["Late delivery", "Parcels"])
    app, _ = check()
    assert "In “Late delivery”. “Parcels” would have no example left, so the class would be deleted." in said(app)


def test_the_threshold_moves_without_classifying_and_is_saved(visit, monkeypatch):
    app = visit(CHECK, tab=EVALUATE)
    press(app, "Use the demo's incoming tickets")
    assert app.metric[0].label == "Macro F1"
    with monkeypatch.context() as patch:
        patch.delattr(Judge, "predict")
        app.slider[0].set_value(0.9).run()
    assert not app.exception
    assert "at a threshold of 90%" in said(app)
    press(app, "Save 90%")
    assert "The threshold is now 90%" in said(app)


def test_one_click_counts_a_near_miss_as_its_class(visit):
    rows = f"text,label\n{PARCEL},late_delivery\n{PARCEL},late_delivery\nSaturn has rings,space\n"
    app = visit(CHECK, tab=EVALUATE, state={"evaluation-file": Upload("checked.csv", rows.encode())})
    assert app.dataframe[1].value.iloc[0].tolist() == ["late_delivery", 2, "Late delivery", "lines 2-3"]
    app.toggle[-1].set_value(True).run()
    assert app.dataframe[0].value.iloc[0].tolist() == ["Late delivery", 2, 1, 1, 100]
    assert app.dataframe[1].value["Label"].tolist() == ["space"]
    assert "Macro F1 covers 1 of your 12 classes" in said(app)


def test_a_row_that_its_annotator_rejected_is_not_evaluated(visit):
    rows = f"text,label,answer\nSaturn has rings,Late delivery,reject\n{PARCEL},Late delivery,accept\n"
    app = visit(CHECK, tab=EVALUATE, state={"evaluation-file": Upload("checked.csv", rows.encode())})
    assert app.dataframe[0].value.iloc[0].tolist() == ["Late delivery", 1, 1, 1, 100]
    assert "rejected by the annotator" in said(app)


def test_a_clean_sample_is_not_called_free_of_findings(visit, monkeypatch):
    sample = Health((ClassHealth("a", 30_000, 20_000, 20_000, 0),), (), (), (), unchecked=10_000)
    monkeypatch.setattr(Classifier, "health", lambda *_, **__: sample)
    app = visit(CHECK)
    assert "Only 20,000 of your 30,000 examples were checked" in said(app)
    assert "Nothing to mend" not in [heading.value for heading in app.subheader]


def test_the_own_examples_need_no_file(visit):
    app = visit(CHECK, tab=EVALUATE)
    app.segmented_control(key="test-on").set_value("My own examples").run()
    assert "240 texts against 9 classes" in said(app)


def test_labels_are_added_and_taken_off_in_a_multi_label_workspace(check, support):
    lacking, wrong = "I forgot my password. My parcel is a week late.", "I can't remember my password"
    for label in set(support.classes) - {"Password reset", "Late delivery", "App crash"}:
        support.remove_class(label)
    support.multi_label = True
    support.add([lacking, wrong], [["Password reset"], ["Password reset", "App crash"]])
    app, saved = check()
    press(app, "Add this label")
    press(app, "Take this label off")
    found = [sorted(answer.labels) for answer in saved.predict([lacking, wrong])]
    assert found == [["Late delivery", "Password reset"], ["Password reset"]]
