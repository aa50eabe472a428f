"""Reviewing a kept file: the whole routine, and that a key takes only what was on the screen."""

import io
import json
import re
import shutil

import pandas as pd
from playwright.sync_api import expect

from owl_core import Classifier
from owl_core.utils.environment import ASSETS

DEMO = pd.read_csv(ASSETS / "demo/examples.csv")
MARKUP = "**Jobs** [1](x) <img src=a> :red[now]"
PRESS_AS_THE_NEXT_TEXT_APPEARS = """card => new MutationObserver((_, observer) => {
  observer.disconnect();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "0", bubbles: true }));
}).observe(card.parentNode, { childList: true })"""


def asked(page):
    """Wait until a text takes keys, and return its row."""
    about = page.locator('.card[aria-busy="false"] .about').inner_text()
    return int(re.match(r"Row (\d+)", about)[1]) - 1


def answer(page, keys, news):
    """Type for the text in view, and return its row once the page has said `news` about it."""
    row, turn = asked(page), page.locator(".card").get_attribute("data-turn")
    page.keyboard.type(keys)
    expect(page.locator(".card")).not_to_have_attribute("data-turn", turn)
    expect(status := page.locator("p.status[role=status]")).not_to_contain_text("Saving")
    expect(status).to_contain_text(news)
    return row


def on_key(page, number):
    asked(page)
    return page.locator(".choices span").nth(number - 1).inner_text()


def test_from_an_unlabelled_file_by_keyboard_and_over_a_kill_to_the_download(new_analyst, serve, server, tmp_path):
    texts = DEMO["text"][DEMO["label"].isin(["Password reset", "Late delivery", "App crash", "Discount code"])]
    tickets = pd.DataFrame({"ticket": [f"T-{at}" for at in range(len(texts))], "text": texts})
    (tmp_path / "workspaces").mkdir()
    Classifier.open(tmp_path / "workspaces/killed.owl").close()

    with serve(tmp_path, "app") as doomed:  # It ends with SIGKILL.
        analyst = new_analyst(doomed)
        page = analyst.page
        analyst.open("classify_a_file?workspace=killed.owl")
        analyst.upload("tickets.csv", tickets.to_csv(index=False).encode())
        analyst.the(page.get_by_role("button", name="Keep", exact=True)).click()
        analyst.press("Tick all")
        analyst.sees("Untick all")
        analyst.press("Accept the ticked")
        analyst.press("Review one at a time")
        analyst.write("Your name", "Ada")
        page.locator(".card .text").click()

        row, unlikely = asked(page), on_key(page, 2)
        expect(page.locator(".card .text")).to_have_text(tickets["text"].iloc[row])
        expect(page.locator(".card dd")).to_have_text(f"T-{row}")
        decided = {answer(page, "2", f"is “{unlikely}”"): unlikely}
        decided[answer(page, "nNeeds a call, 1st\n", "is “Needs a call, 1st”")] = "Needs a call, 1st"
        skipped = answer(page, "s", "Skipped")
        changed = answer(page, "1", "Saved")
        answer(page, "b", "")
        assert answer(page, "fa call\n", "is “Needs a call, 1st”") == changed
        decided[changed] = "Needs a call, 1st"
        undone = answer(page, "1", "Saved")
        answer(page, "u", f"Undone: your decision on row {undone + 1}")
        assert answer(page, "nNo class\n", "has no class") == undone
        decided[undone], lost = "", asked(page)
    page.keyboard.press("0")
    expect(page.locator("p.status[role=status]")).to_contain_text(f"hasn't answered yet for row {lost + 1}")
    unanswered = page.evaluate("({ ...sessionStorage })")
    page.close()

    shutil.copytree(tmp_path / "workspaces", server.home / "workspaces", dirs_exist_ok=True)
    analyst = new_analyst(server)
    analyst.page.add_init_script(f"Object.assign(sessionStorage, {json.dumps(unanswered)})")  # As if it were that tab.
    analyst.open("review?workspace=killed.owl")
    analyst.sees(f"Not saved: row {lost + 1} has no class")
    analyst.sees("4 of 80 rows are checked")
    assert asked(analyst.page) not in decided
    workbook = io.BytesIO(analyst.download("Download the results"))
    results = pd.read_excel(workbook, engine="calamine", keep_default_na=False)
    checked = results[results["checked"]]
    assert checked["prediction"].to_dict() == decided
    assert (set(checked["checked_by"]), skipped in decided) == ({"Ada"}, False)
    assert results[["ticket", "text"]].to_numpy().tolist() == tickets.to_numpy().tolist()
    assert (results["prediction"] != "").mean() > 0.7


def test_a_key_takes_only_what_was_on_the_screen_and_never_waits_for_the_server(analyst):
    page, path = analyst.page, analyst.server.home / "workspaces/reviewed.owl"
    path.parent.mkdir(exist_ok=True)
    with Classifier.open(path) as colleague:
        file = colleague.keep(DEMO[DEMO["label"].isin(["App crash", "Late delivery"])], "tickets", "text")
        analyst.open("review?workspace=reviewed.owl")
        analyst.press("One at a time", "tab")
        analyst.sees("There are no classes yet")
        first = answer(page, f"n{MARKUP}\n", f"is “{MARKUP}”")
        twin = answer(page, f"n{MARKUP.upper()}\n", f"is “{MARKUP}”")

        analyst.sees("1 class, 2 examples")
        assert on_key(page, 1) == MARKUP
        page.locator(".card").evaluate(PRESS_AS_THE_NEXT_TEXT_APPEARS)
        third = answer(page, "10", "A key came before you could read this text")
        assert {row: each.labels for row, each in file.decisions.items()} == dict.fromkeys(
            [first, twin, third], (MARKUP,)
        )

        file.note([taken := asked(page)], ["Theirs"], by="Bo")
        answer(page, "1", f"Row {taken + 1} was not saved")
        assert file.decisions[taken].labels == ("Theirs",)
        answer(page, "s", "Skipped")
        expect(page.locator(".refusal")).to_contain_text("This row's decision has changed")

        quick = []
        with file.store.writing():  # Meanwhile the server can save nothing.
            for _ in range(3):
                quick.append(asked(page))
                page.keyboard.press("0")
        analyst.sees(f"Saved: row {quick[-1] + 1} has no class")
        assert [row for row, each in file.decisions.items() if not each.labels] == quick
