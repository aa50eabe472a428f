import pandas as pd

from owl_core import Classifier
from owl_core.tables import read_table
from owl_core.tables.labels import names_in
from owl_core.ui.shell import demo, workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, REPORT


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def test_a_new_subject_becomes_a_class(visit, support):
    with Classifier.open(path := workspace_files.create("reported", support)) as classifier:
        classifier.keep(read_table(demo.WEEKS), "Four weeks")
    app = visit(REPORT, "reported.owl", tab={"report-tab": "What is new"})
    next(box for box in app.text_input if box.label == "Name of the class").set_value("Fresh")
    next(button for button in app.button if button.label == "Make it a class").click().run()
    assert "It is the class “Fresh” now" in said(app)
    with Classifier.open(path) as classifier:
        assert classifier.class_sizes["Fresh"] >= 5
        assert not any(example.checked for example in classifier.examples("Fresh"))


def test_a_survey_shows_the_classes_that_come_together(visit):
    survey = read_table(demo.WEEKS.with_name("survey.csv"))
    with Classifier.open(workspace_files.create("themes")) as classifier:
        classifier.multi_label = True
        classifier.add(survey["text"], [names_in(cell) for cell in survey["themes"]])
        texts = [f"Breakfast was cold. The Wi-Fi kept dropping in room {number}." for number in range(12)]
        classifier.keep(pd.DataFrame({"text": [*survey["text"], *texts]}), "Answers", "text")
    app = visit(REPORT, "themes.owl")
    assert "add up to 100%" in said(app)
    assert "Classes that come together" in [heading.value for heading in app.subheader]


def test_the_column_of_dates_is_found_and_quarters_can_be_chosen(visit, support):
    created = ["2025-03-31T10:00:00", "9999-12-31", "2025-04-01T10:00:00"]
    table = pd.DataFrame({"id": ["45660", "45661", "45662"], "text": ["Where is it?", "It broke", "Refund me"]})
    with Classifier.open(workspace_files.create("dated", support)) as classifier:
        classifier.keep(table.assign(created=created), "Tickets", "text")
    app = visit(REPORT, "dated.owl")
    boxes = {box.label: box for box in app.selectbox}
    assert boxes["Over time"].value == "created"
    boxes["Period"].select("quarter").run()
    assert "Q2 2025" in said(app)
    assert "row 2 of “Tickets”" in said(app)


def test_a_report_is_filtered_and_weighted_and_a_swapped_quote_stays_out(visit, support):
    weeks = read_table(demo.WEEKS)[:120]
    channel = weeks["channel"].iloc[0]
    with Classifier.open(workspace_files.create("filtered", support)) as classifier:
        classifier.keep(weeks[["text", "channel"]].assign(weight="2"), "Tickets", "text")
    app = visit(REPORT, "filtered.owl")
    quote = next(each.proto.body for each in app.get("html") if "owl-line" in each.proto.body)
    next(button for button in app.button if button.label == "Swap").click().run()
    next(box for box in app.selectbox if box.label == "Weights").select("weight").run()
    assert "effective base of 120" in said(app)
    assert quote not in said(app)
    next(box for box in app.selectbox if box.label == "Filter by").select("channel").run()
    next(box for box in app.multiselect if box.label == "Only rows with").select(channel).run()
    assert f"The base is {sum(weeks['channel'] == channel)} texts" in said(app)


def test_both_pages_count_the_coded_rows_beside_the_shares(visit, support):
    with Classifier.open(workspace_files.create("coded", support)) as classifier:
        file = classifier.keep(pd.DataFrame({"text": ["Where is it?", "It broke", "Refund me"]}), "Tickets", "text")
        file.label([0, 1, 2], [[classifier.classes[0]]] * 3)
    for page in REPORT, CLASSIFY_A_FILE:
        assert " 3 coded" in visit(page, "coded.owl").get("plotly_chart")[0].proto.spec
