import pytest

from owl_core.experiments.jobs import Job
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import META_TRAINING, PAPER_RESULTS, SWEEPS
from owl_core.utils import environment


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def can_start(app):
    return any(button.label.startswith("Start") for button in app.button)


@pytest.mark.parametrize("page", [META_TRAINING, SWEEPS, PAPER_RESULTS], ids=lambda page: page.title)
def test_a_run_can_start_at_the_first_click_unless_the_extra_is_missing(visit, page, monkeypatch):
    assert can_start(visit(page))
    monkeypatch.setattr(environment, "find_spec", lambda module: None)
    app = visit(page)
    assert "pip install" in said(app)
    assert not can_start(app)


@pytest.mark.parametrize("page", [SWEEPS, PAPER_RESULTS], ids=lambda page: page.title)
def test_a_page_of_plots_opens_on_a_recorded_run_with_its_command(visit, page):
    app = visit(page)
    assert "A recorded run" in said(app)
    assert "owl " in app.code[0].value
    assert app.get("plotly_chart")


def test_too_few_classes_get_a_message_in_place_of_the_button(visit):
    app = visit(META_TRAINING)
    app.selectbox(key="experiment-data").select("This workspace").run()
    assert "needs at least 20 classes" in said(app)
    assert not can_start(app)
    assert Job.all("train") == []


@pytest.mark.parametrize("page", [META_TRAINING, SWEEPS], ids=lambda page: page.title)
def test_a_multi_label_workspace_is_refused_as_data(visit, support, page):
    support.multi_label = True
    workspace_files.create("themes", support)
    app = visit(page, "themes.owl")
    app.selectbox(key="experiment-data").select("This workspace").run()
    assert "sweeps need single labels" in said(app)
    assert not can_start(app)


def test_a_file_with_several_classes_for_a_text_is_refused(visit):
    survey = Upload("survey.csv", (environment.ASSETS / "demo" / "survey.csv").read_bytes())
    app = visit(SWEEPS, state={"experiment-data": "A file of yours", "experiment-file": [survey]})
    assert "sweeps need single labels" in said(app)
    assert not can_start(app)
