"""Praise and criticism on the pages, on the survey demo."""

import pandas as pd
import pytest

from owl_core import OwlError
from owl_core.ui.components import sentiment
from owl_core.ui.review import checking
from owl_core.ui.shell import access, demo, navigation

DIVIDED = demo.SURVEY.suggestions["Two themes"]
TEXTS = [DIVIDED, "The receptionist was rude and unhelpful.", "The wifi was <b>excellent</b> and very fast."]


def said(app):
    return " ".join(each.proto.body for each in app.get("html"))


def switch(app):
    return next(each for each in app.toggle if each.label == "Tell praise from criticism")


def polarities(classifier, text):
    return {label: (each.polarity, each.checked) for label, each in classifier.sentiments([text])[0].items()}


@pytest.fixture
def survey():
    with demo.SURVEY.new_classifier() as classifier:
        classifier.keep(pd.DataFrame({"text": TEXTS}), "answers")
        yield classifier


@pytest.fixture
def on_survey(visit, survey):
    return lambda page, **options: visit(page, "survey", {"remembered:survey": (None, survey)}, **options)


@pytest.fixture
def downloads(monkeypatch):
    """Make the model seem missing and its download fail. The list gets an entry for each attempt."""
    attempts = []

    def fail(progress=None):
        attempts.append(progress)
        raise OwlError("Its download failed.")

    monkeypatch.setattr(sentiment, "is_downloaded", lambda: False)
    monkeypatch.setattr("owl_core.sentiment.load_network", fail)
    return attempts


def test_a_failed_download_leaves_the_switch_off_and_is_not_tried_again(on_survey, survey, downloads):
    app = on_survey(navigation.CLASSIFY_A_FILE)
    assert not downloads
    assert "Its download failed." in said(switch(app).set_value(True).run())
    assert (switch(app.run()).value, survey.sentiment, len(downloads)) == (False, False, 1)


def test_a_visitor_of_the_demo_starts_no_download(visit, downloads, monkeypatch):
    monkeypatch.setenv(access.DEMO_VARIABLE, "1")
    with demo.TICKETS.new_classifier() as classifier:
        classifier.keep(pd.DataFrame({"text": TEXTS}), "answers")
        app = visit(navigation.CLASSIFY_A_FILE, state={"remembered:demo": (None, classifier)})
        assert switch(app).disabled
        app.session_state["sentiment-asked"] = {switch(app).key: True}
        assert "switched off in this shared demo" in said(app.run())
        assert not downloads
        assert not classifier.sentiment


def test_the_filters_find_the_rows_that_fault_one_class(on_survey, survey):
    app = on_survey(navigation.CLASSIFY_A_FILE)
    assert "Classes and sentiments" not in app.dataframe[0].value
    survey.files["answers"].sentiments()
    switch(app).set_value(True).run()
    assert app.dataframe[0].value["Classes and sentiments"][0] == "▼ Negative: Wi-Fi | ▲ Positive: Staff"
    app.segmented_control(key="result-polarities").set_value(["negative"]).run()
    assert app.dataframe[0].value["Text"].tolist() == TEXTS[:2]
    app.multiselect(key="result-classes").set_value(["Staff"]).run()
    assert app.dataframe[0].value["Text"].tolist() == TEXTS[1:2]


def test_a_click_corrects_one_sentiment_of_a_text(on_survey, survey):
    app = on_survey(navigation.TRY_A_TEXT)
    assert "▼ Negative" not in said(app)
    survey.use_sentiment()
    assert "Wi-Fi: “the wifi kept dropping" in said(app.run())
    next(each for each in app.segmented_control if f"{each.key}".endswith(str(hash("Staff")))).set_value("mixed").run()
    assert "◆ Mixed (checked)" in said(app)
    assert polarities(survey, DIVIDED) == {"Staff": ("mixed", True), "Wi-Fi": ("negative", False)}


def test_review_saves_what_is_shown_but_not_over_a_newer_correction(on_survey, survey, monkeypatch):
    monkeypatch.setattr(checking, "READING_SECONDS", 0)
    survey.use_sentiment()
    app = on_survey(navigation.REVIEW, tab={"review-tab": "Praise or criticism"})
    assert "&lt;b&gt;" in said(app)
    next(each for each in app.segmented_control if each.label == "Row 2").set_value("neutral")
    survey.label_sentiments([DIVIDED], [{"Staff": "mixed"}])
    next(button for button in app.button if button.label == "Save these sentiments").click().run()
    assert polarities(survey, DIVIDED) == {"Staff": ("mixed", True), "Wi-Fi": ("negative", True)}
    assert polarities(survey, TEXTS[1]) == {"Staff": ("neutral", True)}
    assert "No sentiment is left" in said(app)
