from playwright.sync_api import expect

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
