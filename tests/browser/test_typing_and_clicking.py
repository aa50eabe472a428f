"""Downloads and the inbox take what was typed just before a click, with no Enter and no pause."""

import re

import pandas as pd
from playwright.sync_api import expect

from owl_core import Classifier

PARCELS = ["Where is my parcel?", "My parcel is late", "The courier lost my parcel"]
BREAD = [f"How long should I bake {kind} bread in the oven?" for kind in ("rye", "wheat", "spelt", "white", "brown")]
BREAD += [f"How long should {kind} bread bake in an oven?" for kind in ("corn", "oat", "seed")]
MOONS = [f"How many moons orbit the planet {name}?" for name in ("Mars", "Saturn", "Jupiter", "Neptune", "Uranus")]


def type_and_click(analyst, field, text, button):
    page = analyst.page
    target = analyst.the(page.get_by_role("button", name=button))
    page.get_by_label(field, exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    target.click(delay=80)


def contrast(button):
    def luminance(colour):
        shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    colours = button.evaluate(
        "b => [getComputedStyle(b).backgroundColor, getComputedStyle(b.querySelector('p')).color]"
    )
    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


def test_a_download_has_the_rows_of_the_search_that_was_just_typed(analyst):
    page, downloads = analyst.page, []
    page.on("download", lambda download: downloads.append(download))
    analyst.open("classify_a_file")
    analyst.upload("week.txt", "\n".join(PARCELS + MOONS).encode())
    analyst.sees("8 of 8 rows")
    for search, rows in (("parcel", PARCELS), ("moons", MOONS)):
        with page.expect_download() as download:
            type_and_click(analyst, "Search the texts", search, "Download for Excel")
        assert pd.read_excel(download.value.path(), engine="calamine").iloc[:, 0].tolist() == rows

    held = []  # The browser is slow to ask for the next file, and the page is drawn again meanwhile.
    page.route("**/download/*", lambda route: held.append(route))
    analyst.press("or CSV")
    analyst.press("CSV as it is")
    expect(page.locator(".owl-preparing").first).to_be_visible()
    page.keyboard.press("Escape")
    analyst.press("Accepted")
    analyst.sees("No row passes these filters")
    with page.expect_download() as download:
        for route in held:
            route.continue_()
    assert download.value.path().read_bytes().count(b"moons orbit") == len(MOONS)
    analyst.go_to("Try a text")
    analyst.go_to("Classify a file")
    expect(page.get_by_label("Search the texts", exact=True)).to_have_value("moons")
    analyst.press("Accepted")
    analyst.sees("5 of 8 rows")
    assert len(downloads) == 3

    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
        assert contrast(analyst.the(page.get_by_role("button", name="Download for Excel"))) >= 4.5


def test_a_new_class_keeps_its_name_when_somebody_else_adds_the_first(analyst):
    (folder := analyst.server.home / "workspaces").mkdir(exist_ok=True)
    with Classifier.open(folder / "first.owl") as other_tab:
        analyst.open("classes?workspace=first.owl")
        analyst.press("Type or paste", role="tab")
        analyst.write("Name of the new class", "Moons")
        analyst.write("Examples, one a line", MOONS[0])
        other_tab.add(PARCELS, ["Late parcel"] * 3)
        analyst.press("Add to the workspace")
        analyst.sees("2 classes, 4 examples")
        assert other_tab.class_sizes == {"Late parcel": 3, "Moons": 1}


def test_the_inbox_takes_the_name_that_was_just_typed_or_says_why_not(analyst):
    (folder := analyst.server.home / "workspaces").mkdir(exist_ok=True)
    with Classifier.open(folder / "typing.owl") as other_tab:
        other_tab.add(PARCELS, ["Late parcel"] * 3)
        other_tab.collect(BREAD)
        first = other_tab.discover()[0].texts
        analyst.open("review?workspace=typing.owl")
        analyst.press("Tick all")
        analyst.press("Details")
        analyst.sees("It would take")

        type_and_click(analyst, "Name", "Late parcel", "Accept the ticked")
        analyst.sees("There is a class “Late parcel” already.")
        type_and_click(analyst, "Name", "late  Parcel", "Accept the ticked")
        analyst.sees("a second class beside “Late parcel”")
        assert other_tab.class_sizes == {"Late parcel": 3}

        analyst.tick(0)
        analyst.sees("That includes 1 unticked text")
        other_tab.add(["Has my parcel been sent?"], ["Late parcel"])
        type_and_click(analyst, "Name", "First", "Accept this group")
        analyst.sees("It also accepts 1 unticked text")
        assert {example.text for example in other_tab.examples("First")} == set(first[1:])

        other_tab.collect(MOONS)
        analyst.open("review?workspace=typing.owl")
        analyst.press("Tick all")
        analyst.sees("Untick all")
        other_tab.add(MOONS, ["Moons"] * len(MOONS))
        type_and_click(analyst, "Name", "Second", "Accept the ticked")
        analyst.sees("Nothing was done, since the workspace has changed")
        assert other_tab.classes == ["First", "Late parcel", "Moons"]


def test_on_a_phone_the_confusion_matrix_scrolls_and_keeps_its_cells_apart(analyst):
    analyst.open("check")
    analyst.press("Evaluate", role="tab")
    rows = [f"{text},App crash" for text in ["I forgot my password", "Please refund me", *PARCELS, *MOONS]]
    analyst.upload("checked.csv", "\n".join(["text,label", *rows]).encode())
    analyst.sees("The surest come first")
    analyst.page.set_viewport_size({"width": 390, "height": 844})
    matrix = analyst.page.locator(".st-key-wide-chart-Confusion-matrix")
    analyst.page.wait_for_function("m => m.clientWidth < 390 && m.scrollWidth > 390", arg=matrix.element_handle())
    assert matrix.locator(".nsewdrag").bounding_box()["width"] / matrix.locator(".xtick text").count() >= 36
