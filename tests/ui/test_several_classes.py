"""The pages on the survey demo, where a text may have several classes."""

import pytest

from owl_core.ui.review import checking
from owl_core.ui.shell import demo, navigation


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def said(app):
    return " ".join(each.proto.body for each in app.get("html"))


def classes_of(classifier, text):
    return {each.label for each in classifier.examples() if each.text == text}


@pytest.fixture
def survey():
    with demo.SURVEY.new_classifier() as classifier:
        yield classifier


@pytest.fixture
def on_survey(visit, survey):
    return lambda page, **options: visit(page, "survey", {"remembered:survey": (None, survey)}, **options)


def test_a_correction_sets_several_classes_and_a_new_class_leaves_the_others(on_survey, survey):
    app, text = on_survey(navigation.TRY_A_TEXT), demo.SURVEY.suggestions["Two themes"]
    assert set(app.multiselect[0].value) == {"Staff", "Wi-Fi"}
    app.multiselect[0].set_value(["Staff", "Price"])
    press(app, "Save these classes")
    assert classes_of(survey, text) == {"Staff", "Price"}
    next(box for box in app.main.text_input if box.label == "Name of the new class").set_value("Reception")
    press(app, "Start it with this text")
    assert classes_of(survey, text) == {"Staff", "Price", "Reception"}


def test_a_workspace_says_why_it_cannot_go_back_to_one_class(on_survey, survey):
    press(app := on_survey(navigation.CLASSES), "Give each text one class")
    assert "Some texts have several classes" in said(app)
    assert survey.multi_label


def test_the_filter_finds_a_row_by_any_of_its_classes(on_survey, survey):
    press(app := on_survey(navigation.CLASSIFY_A_FILE), "Use the demo's incoming answers")
    every = app.dataframe[0].value
    wanted = every["Classes"][every["Classes"].str.contains("|", regex=False)].iloc[0].split("|")[1]
    app.multiselect(key="result-classes").set_value([wanted]).run()
    expected = every["Classes"].str.contains(wanted) | (every["Closest class"] == wanted)
    assert app.dataframe[0].value["Text"].tolist() == every["Text"][expected].tolist()


def test_older_texts_are_saved_as_shown_though_the_workspace_has_changed(on_survey, survey, monkeypatch):
    monkeypatch.setattr(checking, "READING_SECONDS", 0)
    survey.add([text := "Friendly staff, but no space to park our car."], [["Staff"]])
    survey.add(["The car park was full.", "Nowhere to park the car."], [["Parking"]] * 2)
    app = on_survey(navigation.REVIEW, tab={"review-tab": "Older texts"})
    assert [box.value for box in app.main.checkbox] == [False] * 10
    app.main.checkbox[0].check()
    survey.add(["The pool was cold."], [["Parking"]])
    press(app, "Save these checks")
    assert "1 text with “Parking”, and 9 without" in said(app)
    assert classes_of(survey, text) == {"Staff", "Parking"}
