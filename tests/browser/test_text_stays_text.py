"""Markdown and HTML in everything that a user can name or write, on every page and in the report."""

import socket
from urllib.parse import quote

import pandas as pd
import pytest
from playwright.sync_api import expect

from owl_core import Classifier
from owl_core.ui.shell import navigation

# Every piece of markup below has "zz" in its address or its text.
RENDERED = """
    img[src$=zz], img[src$="zz.png"], a[href*=zz]:not([data-testid=stPageLink-NavLink]), svg a,
    .katex, .MathJax, .stMarkdownColoredText, :is(b, i, em, strong, code, tspan):text-is("zz")
"""
WORKSPACE = "__zz__ www.zz.test"  # All the markup that a workspace's name can hold.
FILE = "![](zz.png) **zz** <i>zz<i>.csv"


@pytest.fixture
def markup():
    """Links to a port of our own, which nobody may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}/zz"
        # The short pieces come first, since charts cut names short.
        yield f'<b>zz</b> **zz** ![]({url}) <img src="{url}"> [zz]({url}) <a href="{url}">zz</a> $zz$ :red[zz] `zz`'
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def leaks(analyst):
    return [*analyst.outside, *analyst.page.locator(RENDERED).evaluate_all("all => all.map(each => each.outerHTML)")]


def stays_text(analyst, text):
    analyst.sees(text)
    assert leaks(analyst) == []


def report_stays_text(analyst, contents, path):
    path.write_bytes(contents)
    page, analyst.page = analyst.page, analyst.page.context.new_page()
    analyst.page.goto(path.as_uri())
    expect(analyst.page.locator(".ytick", has_text="<b>zz</b>").first).to_be_visible()
    expect(analyst.page.locator("h1")).to_contain_text("**zz**")
    buttons = analyst.page.locator(".modebar-btn").evaluate_all("all => all.map(each => each.dataset.title)")
    assert "Download plot as a PNG" in buttons
    assert not [title for title in buttons if "share" in title.lower()]
    assert leaks(analyst) == []
    analyst.page = page


def csv_of(table):
    return table.to_csv(index=False).encode()


def fill_workspace(path, markup):
    """Give every page something to say: a duplicate, a confused pair, thin classes, an inbox and a counter-example."""
    parcels = [f"{markup} Where is my parcel {number}?" for number in range(6)]
    path.parent.mkdir(exist_ok=True)
    with Classifier.open(path) as classifier:
        classifier.add(parcels[:4], [markup] * 4)
        classifier.add(parcels[3:], [f"{markup} too"] * 3)
        classifier.add(["I forgot my password"], ["#000001"])
        classifier.add_counter_examples([f"{markup} What a lovely day"])
        classifier.describe_class(markup, markup)
        classifier.threshold = 0.99
    return parcels


def test_markup_stays_text_on_every_page_and_in_the_report(analyst, markup, tmp_path):
    page, visited, fetched = analyst.page, set(), []
    page.on("request", lambda request: fetched.append(request.url))
    parcels = fill_workspace(analyst.server.home / "workspaces" / f"{WORKSPACE}.owl", markup)
    texts = [*parcels[:2], *(f"**zz** <b>zz</b> ![](zz.png) How long do I bake loaf {number}?" for number in range(8))]
    rows = csv_of(pd.DataFrame({"text": texts, "label": markup, markup: markup}))

    def go_to(place):
        visited.add(place)
        analyst.go_to(place.title)

    analyst.open(f"?workspace={quote(WORKSPACE)}.owl")
    analyst.press("New workspace")
    analyst.write("Name", FILE)
    analyst.press("Create")
    stays_text(analyst, f"“{FILE}” can't be a workspace's name")
    page.keyboard.press("Escape")

    go_to(navigation.TRY_A_TEXT)
    analyst.try_text(parcels[0])
    expect(page.locator(".ytick", has_text="#000001")).to_be_visible()
    page.locator(".bars .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(markup)
    stays_text(analyst, WORKSPACE)
    page.get_by_role("combobox", name="Its class").click()
    page.get_by_role("option", name=f"{markup} too").hover()
    stays_text(analyst, parcels[0])
    page.keyboard.press("Escape")

    go_to(navigation.CLASSES)
    analyst.upload(FILE, rows)
    stays_text(analyst, f"{FILE}: 10 rows")
    analyst.choose("Labels that are not classes", markup)
    stays_text(analyst, f"Rows labelled only “{markup[:20]}")
    page.keyboard.press("Escape")
    analyst.press("Browse and edit", role="tab")
    analyst.tick(1)
    expect(page.locator(".owl-notice", has_text="Description")).to_contain_text(markup)
    stays_text(analyst, markup)

    go_to(navigation.CLASSIFY_A_FILE)
    analyst.upload(FILE, rows)
    analyst.write("Keep it as", markup[:60])
    page.get_by_role("button", name="Keep", exact=True).click()
    stays_text(analyst, "checked by a person")
    page.get_by_test_id("stDataFrame").hover()
    unguarded = page.get_by_role("button", name="Download as CSV", include_hidden=True)
    expect(unguarded).to_have_count(1)  # Or Streamlit has renamed it, and the style sheet no longer hides it.
    expect(unguarded).to_be_hidden()
    analyst.press("Show/hide columns")
    stays_text(analyst, markup)
    page.keyboard.press("Escape")
    analyst.choose("Closest class", f"{markup} too")
    stays_text(analyst, f"{markup} too")
    page.keyboard.press("Escape")

    go_to(navigation.REVIEW)
    analyst.press("Proposed classes", role="tab")
    page.get_by_role("button", name="Details").first.click()
    stays_text(analyst, "It would take")
    analyst.press("Other texts", role="tab")
    analyst.press("Map", role="radio")
    expect(page.locator(".annotation-text", has_text="<b>zz</b").first).to_be_visible()  # The name is cut there.
    stays_text(analyst, "Point at a mark")

    analyst.press("One at a time", role="tab")
    stays_text(analyst, "How long do I bake")

    go_to(navigation.REPORT)
    stays_text(analyst, "The most common subject")

    go_to(navigation.CHECK)
    stays_text(analyst, parcels[3])

    analyst.press("Evaluate", role="tab")
    analyst.upload(FILE, rows)
    expect(page.locator(".ytick", has_text="<b>zz</b").first).to_be_visible()
    stays_text(analyst, "The surest come first")
    report_stays_text(analyst, analyst.download("Download the report"), tmp_path / "evaluation.html")

    for place in (navigation.META_TRAINING, navigation.SWEEPS, navigation.PAPER_RESULTS, navigation.OPEN_WORLD_DEMO):
        go_to(place)
        stays_text(analyst, WORKSPACE)

    go_to(navigation.NEW_VARIABLE)
    old = pd.DataFrame({"size": range(40), markup: ["<b>zz</b> **zz**", "<i>zz</i>"] * 20})
    new = old.assign(**{markup: "", f"{markup} too": [0.5, 1.5, 0.5, 2.5] * 10})
    for place, table in enumerate([old, new]):
        file = {"name": FILE, "mimeType": "text/csv", "buffer": csv_of(table)}
        page.get_by_test_id("stMain").locator("input[type=file]").nth(place).set_input_files(file)
        analyst.sees(f"40 rows, {len(table.columns)} columns")
    expect(page.locator(".xtitle", has_text="by the baseline")).to_be_visible()
    stays_text(analyst, "1 new column: “<b>zz</b> **zz**")

    assert not [url for url in fetched if url.endswith("zz.png")]
    assert visited == {place for group in navigation.GROUPS.values() for place in group}


def test_the_services_page_asks_no_other_host_and_the_check_would_notice(serve, new_analyst, support, markup, tmp_path):
    support.save_copy(tmp_path / "support.owl")
    with serve(tmp_path, "serve", "support.owl") as service:
        reader = new_analyst(service)
        reader.page.goto(f"{service.url}/docs", wait_until="load")
        expect(reader.page.get_by_text("/predict").first).to_be_visible()
        assert leaks(reader) == []

    reader.page.goto("about:blank")
    reader.page.set_content(markup)
    assert len(reader.outside) == 1
    assert len(leaks(reader)) == 4  # The request, the bold text, the image and the link.
    reader.outside.clear()
