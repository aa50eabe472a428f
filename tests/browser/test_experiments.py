import re
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from owl_core import Classifier
from owl_core.experiments import MODEL_FILE, RESULTS_FILE, Dataset, SweepSettings, Training, TrainSettings
from owl_core.experiments.datasets import BUILTIN_FILE
from owl_core.experiments.jobs import Job, Status
from owl_core.model import shipped_model
from owl_core.review.metrics import F1
from owl_core.tables import read_table


def test_train_through_a_reload_switch_the_matcher_on_and_off_and_sweep(analyst):
    page, sidebar = analyst.page, analyst.page.get_by_test_id("stSidebar")
    analyst.open("meta_training")
    analyst.choose("Data", "This workspace")
    analyst.sees("the data has 12 such classes")
    analyst.choose("Data", "Built-in set")
    analyst.sees("Start training")
    analyst.unfold("More settings")
    analyst.choose("Pace", "Quick")
    analyst.settle()
    analyst.press("Start training")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()

    page.reload()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.get_by_role("button", name="Use it")).to_have_count(0)
    analyst.sees("Both were tested on")
    analyst.press("Use it")
    expect(sidebar).to_contain_text("A trained model is on")
    model = analyst.download("Download the new model")

    analyst.go_to("Try a text")
    expect(analyst.verdict).to_contain_text("Accepted")
    analyst.go_to("Meta-training")
    analyst.press("Switch back")
    expect(sidebar).not_to_contain_text("A trained model is on")
    analyst.press("Upload a model")
    analyst.upload("model.safetensors", model, within="stPopoverBody")
    analyst.press("Switch to this model")
    expect(sidebar).to_contain_text("A trained model is on")

    analyst.go_to("Sweeps")
    analyst.unfold("Run a new sweep")
    analyst.unfold("More settings")
    analyst.choose("Pace", "Quick")
    page.get_by_role("spinbutton", name="Repeats").fill("1")
    page.get_by_text("Only the two lines").click()
    analyst.settle()
    analyst.press("Start the sweep")
    analyst.sees("✓ Finished")
    expect(page.locator(".heatmap-label", has_text="★")).to_have_count(1)
    assert len(read_table(analyst.download("Results for Excel"))) == 5


def test_news_does_not_move_the_tables(analyst):
    analyst.open("classes")
    analyst.press("Browse and edit", role="tab")
    analyst.tick(0)
    analyst.press("Remove class")
    analyst.sees("Removed “App crash”")
    table = analyst.page.get_by_test_id("stDataFrame").filter(visible=True).first
    with_news = table.bounding_box()["y"]
    analyst.tick(0)
    expect(analyst.page.get_by_text("Removed “App crash”")).to_have_count(0)
    assert table.bounding_box()["y"] == with_news


def test_runs_made_elsewhere_meet_this_workspaces_matcher_and_a_stopped_sweep_downloads_as_partial(
    serve, new_analyst, tmp_path, monkeypatch
):
    monkeypatch.setenv("OWL_HOME", str(tmp_path))
    rows = pd.read_csv(BUILTIN_FILE).groupby("label").head(5).head(100)
    data = Dataset("intents.csv", rows["text"].tolist(), rows["label"].tolist())
    job = Job.create(data, TrainSettings(), shipped_model().to_bytes())
    (job.folder / MODEL_FILE).write_bytes(replace(shipped_model(), description="A trained matcher").to_bytes())
    Status("done", training=Training("A trained matcher", (), 4, F1(2, 2), F1(1, 1))).save(job.folder)
    stopped = Job.create(data, SweepSettings(n=(1, 3)))
    (stopped.folder / RESULTS_FILE).write_text("k,n,run,weighted_f1,macro_f1\n1,1,1,70,60\n")
    with Classifier.open(tmp_path / "post.owl", "multilingual") as classifier:
        classifier.add(["Wo bleibt mein Paket?"], ["Lieferung"])
    gain = job.score(shipped_model("multilingual").to_bytes()).macro - 2

    with serve(tmp_path, "app", str(tmp_path / "post.owl")) as server:
        analyst = new_analyst(server)
        analyst.open("meta_training")
        analyst.sees(f"The new matcher is worse here, by {gain:.1f} points")
        analyst.unfold("Train a new matcher")
        analyst.unfold("More settings")
        expect(analyst.page.get_by_role("combobox", name="Encoder").last).to_have_value(re.compile("^Multilingual"))
        analyst.press("Use it")
        analyst.sees("Switched to: A trained matcher")
        analyst.press("Switch back")
        analyst.sees("Switched to: The shipped matcher, with the multilingual encoder")

        analyst.go_to("Sweeps")
        analyst.sees("Best so far")
        table = read_table(analyst.download("Results for Excel"))
        assert table[["data", "status"]].to_numpy().tolist() == [["intents.csv", "partial"]]
        assert b"Partial: The paper matcher with the fast encoder, on intents.csv" in analyst.download("Plots as HTML")
