import pytest
from playwright.sync_api import expect

from owl_core import Classifier
from tests.experiments.small import few_intents

pytestmark = pytest.mark.ship


def test_train_through_a_reload_and_switch_the_matcher_on_and_off(analyst):
    page, path, data = analyst.page, analyst.server.home / "workspaces/intents.owl", few_intents()
    path.parent.mkdir(exist_ok=True)
    with Classifier.open(path) as classifier:
        classifier.add(data.texts, data.labels)

    analyst.open("meta_training?workspace=intents.owl")
    analyst.choose("Data", "This workspace")
    analyst.choose("Matcher", "The paper's network")
    analyst.sees("20 classes, 100 examples")
    analyst.unfold("More settings")
    analyst.choose("Pace", "Quick")
    analyst.press("Start training")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()

    page.reload()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.get_by_role("button", name="Use it")).to_have_count(0)
    analyst.sees("Both were tested on")
    model = analyst.download("Download the new model")
    analyst.press("Upload a model")
    analyst.upload("model.safetensors", model, within="stPopoverBody")
    analyst.press("Switch to this model")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("A trained model is on")
    expect(page.get_by_role("button", name="It is in use")).to_be_disabled()
    analyst.press("Switch back")
    expect(page.get_by_test_id("stSidebar")).not_to_contain_text("A trained model is on")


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
