"""An export as it comes: e-mails with overlapping classes and some wrong labels. The templates are model-written."""

import io
import random

import pandas as pd
import pytest
from playwright.sync_api import expect

from owl_core import Classifier

SUBJECTS = {
    "Billing": ["I was charged twice for the {}", "The invoice for the {} is wrong", "You billed a fee on the {}"],
    "Refund": ["I want a refund for the {}", "When is the {} refunded", "I returned the {} and want my money back"],
    "Delivery": ["The {} has not arrived", "The courier lost the {}", "Tracking for the {} has not moved"],
    "Damage": ["The {} came broken", "There is a crack in the {}", "The {} is dented and scratched"],
}
SHARED = {  # Whoever labels these chooses either class.
    ("Billing", "Refund"): "There is a problem with the money for the {}",
    ("Delivery", "Damage"): "Something went wrong with the shipment of the {}",
}
THINGS = ["lamp", "kettle", "desk", "monitor", "blender", "chair", "printer", "toaster", "mirror", "heater"]
NEW_THINGS = ["speaker", "shelf", "fan", "keyboard"]
WHEN = ["I ordered in May", "from last week", "for my office", "I bought on Monday", "in my last order"]
STRANGERS = ["Jupiter has dozens of moons", "Who won the football final?", "Our choir is looking for a tenor"]
GERMAN = "Die Lampe ist leider zerbrochen angekommen und ich möchte eine neue"
NAMES = ["Ana Ruiz", "Tom Becker", "Priya Nair", "Li Wei"]
GREETINGS = ["Hi team,\n\n", "Dear Sir or Madam,\n\n", "Good morning,\n", ""]
SIGNATURES = ["\n\nKind regards,\n{}\nOffice Manager\n+44 20 7946 0000", "\n\nThanks,\n{}", "\n\nSent from my iPhone"]
QUOTES = ["\n\nOn Mon, 3 Jun 2024 at 09:12, Shop <help@example.com> wrote:\n> {}", ""]
WRONG_LABELS = 0.08


def mail(draw, message):
    """Wrap a message. What it quotes is about any class."""
    quoted = draw.choice(draw.choice(list(SUBJECTS.values()))).format("sofa")
    signature = draw.choice(SIGNATURES).format(draw.choice(NAMES))
    return draw.choice(GREETINGS) + message + signature + draw.choice(QUOTES).format(quoted)


def about(draw, template, things):
    return mail(draw, template.format(f"{draw.choice(things)} {draw.choice(WHEN)}") + ".")


def history(draw):
    rows = [(about(draw, SHARED[pair], THINGS), label) for pair in SHARED for label in pair for _ in range(20)]
    for label in list(SUBJECTS) * 80:
        given = draw.choice(list(SUBJECTS)) if draw.random() < WRONG_LABELS else label
        rows.append((about(draw, draw.choice(SUBJECTS[label]), THINGS), given))
    return pd.DataFrame(rows, columns=["body", "label"]).drop_duplicates("body")


def next_week(draw):
    rows = [(about(draw, draw.choice(SUBJECTS[label]), NEW_THINGS), label) for label in list(SUBJECTS) * 20]
    rows += [(about(draw, template, THINGS), "either") for template in list(SHARED.values()) * 10]
    rows += [(mail(draw, text), "none") for text in [*STRANGERS, GERMAN]]
    return pd.DataFrame(rows, columns=["body", "truth"])


def downloaded(analyst):
    analyst.press("or CSV")
    contents = analyst.download("CSV as it is")
    analyst.page.keyboard.press("Escape")
    return pd.read_csv(io.BytesIO(contents), keep_default_na=False)


@pytest.mark.ship
def test_overlapping_mail_goes_from_the_upload_to_the_download(analyst):
    draw, page = random.Random(0), analyst.page
    examples, texts = history(draw), next_week(draw)
    analyst.open("classes")
    analyst.upload("mail.csv", examples.to_csv(index=False).encode())
    analyst.press(f"Add {len(examples)} examples")
    analyst.sees("Each change is saved to")

    analyst.go_to("Classify a file")
    analyst.upload("next-week.csv", texts.to_csv(index=False).encode())
    analyst.sees(f"{len(texts)} of {len(texts)} rows")
    analyst.sees("1 text was rejected for its language")
    results = downloaded(analyst)
    assert list(results.columns[2:]) == ["prediction", "best_class", "probability", "rejected", "outcome"]
    assert results["body"].tolist() == texts["body"].tolist()
    plain = results[results["truth"].isin(SUBJECTS)]
    assert (plain["prediction"] == plain["truth"]).mean() >= 0.9
    assert set(results["outcome"][results["truth"] == "none"]) == {"unknown"}
    assert results["rejected"].tolist() == (results["outcome"] != "accepted").tolist()

    analyst.unfold("Rejection settings")
    analyst.press("Find the threshold")
    analyst.press("as the threshold")
    analyst.sees("This is the saved threshold")
    with Classifier.open(analyst.server.home / "workspaces/mail.owl", create=False) as saved:
        assert saved.threshold == saved.threshold_for(0.9)
        outcomes = [answer.outcome for answer in saved.predict(texts["body"].tolist())]
    analyst.sees(f"of this file: {outcomes.count('accepted')} of {len(texts)} rows")
    results = downloaded(analyst)
    assert results["outcome"].tolist() == outcomes
    accepted = results[results["outcome"] == "accepted"]
    plain = accepted[accepted["truth"] != "either"]
    assert (plain["prediction"] == plain["truth"]).mean() >= 0.9
    assert len(accepted) - len(plain) < (texts["truth"] == "either").sum() / 2

    analyst.press("Unsure")
    analyst.sees(f"{outcomes.count('unsure')} of {len(texts)} rows. Revision")
    unsure = downloaded(analyst)
    assert set(unsure["outcome"]) == {"unsure"}
    either = unsure[unsure["truth"] == "either"].sort_values("probability")["body"]
    assert len(either) >= 5

    analyst.go_to("Try a text")
    analyst.try_text(text := next(text for text in either if "wrote:" in text))
    expect(analyst.verdict).to_contain_text("Unsure")
    [pair] = [pair for pair, template in SHARED.items() if template.format("") in text]
    rivals = page.locator(".owl-cards").first.locator(".owl-card > div:first-child > span")
    expect(rivals).to_have_count(2)
    assert set(rivals.all_inner_texts()) == set(pair)
    expect(page.locator(".owl-passages s").last).to_contain_text("wrote:")
    assert SHARED[pair].format("") not in " ".join(page.locator(".owl-passages s").all_inner_texts())
