from dataclasses import replace

import pytest

from owl_core import Classifier, OwlError
from owl_core.evaluation.metrics import F1
from owl_core.experiments import SweepSettings, Training, TrainSettings
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.jobs import Job, Status, work
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.experiments.settings import PACES
from owl_core.model import shipped_model
from owl_core.tables import read_table
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSES, META_TRAINING, PAPER_RESULTS, SWEEPS
from owl_core.utils import environment
from tests.experiments.small import BRIEF_PACE, few_intents


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def labelled(elements, label):
    return next(element for element in elements if element.label == label)


def download(app, label):
    labelled(app.button, label).click().run()
    [*_, asked] = app.session_state["pressed-downloads"].values()
    return asked.make()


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


def test_a_sweep_runs_as_its_form_says_and_its_best_cell_is_starred(visit, monkeypatch):
    monkeypatch.setitem(PACES, "quick", BRIEF_PACE)
    monkeypatch.setattr(Job, "start", lambda job: work(job.folder))  # In this process, which has that pace.
    with Classifier.open(workspace_files.create("intents")) as classifier:
        classifier.add((data := few_intents()).texts, data.labels)
    app = visit(SWEEPS, "intents.owl", {"experiment-data": "This workspace"})
    labelled(app.selectbox, "Pace").select("quick")
    labelled(app.number_input, "Repeats").set_value(1)
    labelled(app.checkbox, "Only the two lines, not the whole grid").check()
    labelled(app.button, "Start the sweep").click().run()
    assert "✓ Finished" in said(app)
    assert app.get("plotly_chart")[1].proto.spec.count("\\u2605") == 1
    assert len(read_table(download(app, "Results for Excel"))) == 5


def test_a_mistyped_value_leaves_the_rest_of_the_form_as_it_was(visit):
    app = visit(SWEEPS)
    labelled(app.selectbox, "Pace").select("published").run()
    labelled(app.multiselect, "Values of k").set_value(["5", "ten"]).run()
    assert "Values of k must be whole numbers" in said(app)
    assert labelled(app.selectbox, "Pace").value == "published"


def test_a_run_that_another_tab_has_deleted_is_not_called_interrupted():
    job = Job.create(few_intents(), SweepSettings())
    Job.all("sweep")[0].delete()
    with pytest.raises(OwlError, match="has been deleted"):
        _ = job.status


def test_switching_the_encoder_asks_before_it_turns_a_trained_model_off(visit, support):
    support.use_model(replace(shipped_model(), description="A trained matcher").to_bytes())
    workspace_files.create("trained", support)
    app = visit(CLASSES, "trained.owl")
    app.radio(key="encoder-fast").set_value("multilingual").run()
    labelled(app.button, "Switch the encoder").click().run()
    assert "it would be switched off" in said(app)
    assert "A trained model is on" in said(app)


def test_a_stopped_sweep_downloads_as_partial(visit):
    stopped = Job.create(few_intents(), SweepSettings(n=(1, 3)))
    (stopped.folder / RESULTS_FILE).write_text("k,n,run,weighted_f1,macro_f1\n1,1,1,70,60\n")
    app = visit(SWEEPS)
    assert "Best so far" in said(app)
    table = read_table(download(app, "Results for Excel"))
    assert table[["data", "status"]].to_numpy().tolist() == [["intents.csv", "partial"]]
    assert "Partial: The paper matcher with the fast encoder, on intents.csv" in download(app, "Plots as HTML")


def test_a_run_made_elsewhere_meets_this_workspaces_matcher_and_is_switched_on_and_off(visit):
    job = Job.create(few_intents(), TrainSettings(), shipped_model().to_bytes())
    (job.folder / MODEL_FILE).write_bytes(replace(shipped_model(), description="A trained matcher").to_bytes())
    Status("done", training=Training("A trained matcher", (), 4, F1(2, 2), F1(1, 1))).save(job.folder)
    with Classifier("multilingual") as classifier:
        classifier.add(["Wo bleibt mein Paket?"], ["Lieferung"])
        workspace_files.create("post", classifier)
    gain = job.score(shipped_model("multilingual").to_bytes()).macro - 2

    app = visit(META_TRAINING, "post.owl")
    assert f"The new matcher is worse here, by {gain:.1f} points" in said(app)
    assert labelled(app.selectbox, "Encoder").value == "multilingual"
    assert "would replace this workspace&#x27;s “multilingual”" in said(labelled(app.button, "Use it").click().run())
    assert "A trained model is on" not in said(app)
    assert "Switched to: A trained matcher" in said(labelled(app.button, "Use it").click().run())
    switched = said(labelled(app.button, "Switch back").click().run())
    assert "Switched to: The shipped matcher, with the multilingual encoder" in switched
