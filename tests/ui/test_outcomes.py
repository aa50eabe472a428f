from collections import Counter

import pandas as pd
import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.results import OUTCOMES
from owl_core.review.unkept_file import UnkeptFile
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, TRY_A_TEXT

GERMAN = "Ich habe mein Passwort vergessen und komme nicht mehr hinein"


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def headings(app):
    return [heading.value for heading in app.subheader]


def press(app, label):
    [button] = [button for button in app.button if label in button.label]
    assert not button.click().run().exception
    return said(app)


def tried(app, text):
    app.text_area[0].set_value(text)
    return press(app, "Classify")


@pytest.mark.parametrize("threshold", [0, 0.5, 0.873, 0.9999])
def test_a_files_outcomes_are_the_librarys_at_any_threshold(support, incoming, threshold):
    texts = [row["text"] for row in incoming] + ["", incoming[0]["text"]]
    document = read_document(to_bytes(pd.DataFrame({"id": range(len(texts)), "text": texts}), "csv"), "week.csv")
    upload = UnkeptFile(store_of(support), document, ["text"], document.table.copy)
    assert upload.answers(threshold=threshold)["outcome"].tolist() == [
        each.at(threshold).outcome for each in support.predict(texts)
    ]


def test_a_file_is_counted_and_filtered_by_outcome(visit, support, incoming):
    app = visit(CLASSIFY_A_FILE)
    press(app, "incoming tickets")
    app.slider[0].set_value(0.95).run()
    counts = Counter(answer.at(0.95).outcome for answer in support.predict(row["text"] for row in incoming))
    assert [int(metric.value) for metric in app.metric] == [counts[outcome] for outcome in OUTCOMES]
    app.segmented_control[0].set_value(["? Unsure"]).run()
    assert app.dataframe[0].value["Outcome"].tolist() == ["? Unsure"] * counts["unsure"]


def test_an_unsure_text_opens_with_its_two_likeliest_classes(visit, support, tickets):
    text, label = tickets[0][0], tickets[1][0]
    support.add([text], ["<b>Other</b>"])
    workspace_files.create("tickets", support)
    app = visit(TRY_A_TEXT, "tickets.owl")
    assert "? Unsure" in tried(app, text)
    assert headings(app)[0] == "The two likeliest classes"
    rivals = next(html.proto.body for html in app.get("html") if 'class="owl-cards"' in html.proto.body)
    assert rivals.count('class="owl-card"') == 2
    assert label in rivals
    assert "&lt;b&gt;Other" in rivals
    tried(app, tickets[0][1])
    assert "The two likeliest classes" not in headings(app)


def test_what_was_ignored_is_struck_out_as_text_and_kept_short(visit):
    app = visit(TRY_A_TEXT)
    assert "What was read" not in headings(app)
    quote = "> Is 1 < 2 & **so** on?\n" * 500
    assert "✓ Accepted" in tried(app, f"I forgot my password\n\nOn 3 May 2024, Ana wrote:\n{quote}")
    [shown] = [html.proto.body for html in app.get("html") if 'class="owl-passages"' in html.proto.body]
    assert "I forgot my password\n<s>On 3 May" in shown
    assert "1 &lt; 2 &amp; **so**" in shown
    assert len(shown) < 1000


def test_a_text_rejected_for_its_language_offers_the_encoder_that_reads_it(visit):
    app = visit(TRY_A_TEXT)
    assert "The multilingual encoder would read it" in tried(app, GERMAN)
    assert "✓ Accepted" in press(app, "Switch to the multilingual encoder")


def test_a_few_foreign_rows_in_an_english_file_are_counted(visit, incoming):
    table = pd.DataFrame({"text": [GERMAN, GERMAN, *(row["text"] for row in incoming)]})
    app = visit(CLASSIFY_A_FILE, state={"texts-file": Upload("a.csv", table.to_csv(index=False).encode())})
    assert "2 texts were rejected for their language" in said(app)
    assert "Switch to the multilingual encoder" in [button.label for button in app.button]


def test_a_precision_is_worked_out_on_request_and_once_for_each_version(visit, support, incoming, monkeypatch):
    target, calls, held_out = support.held_out().target(0.9), [], Classifier.held_out
    monkeypatch.setattr(Classifier, "held_out", lambda self, progress: calls.append(1) or held_out(self))
    accepted = sum(answer.probability > target.threshold for answer in support.predict(row["text"] for row in incoming))
    support.threshold = 0.8
    with Classifier.open(workspace_files.create("tickets", support)) as saved:
        table = pd.DataFrame(incoming).to_csv(index=False).encode()
        app = visit(CLASSIFY_A_FILE, "tickets.owl", {"texts-file": Upload("a.csv", table)})
        assert not calls
        assert f"{accepted} of {len(incoming)} rows" in press(app, "Find the threshold")
        assert saved.threshold == 0.8
        assert "This is the saved threshold" in press(app, "as the threshold")
        assert (saved.threshold, int(app.metric[0].value)) == (target.threshold, accepted)
        app.number_input(key="precision").set_value(95).run()
        assert len(calls) == 1
        saved.remove_class(saved.classes[0])
        assert "Find the threshold" in [button.label for button in app.run().button]


def test_a_precision_that_the_examples_cannot_support_offers_nothing_to_save(visit, support):
    support.merge_classes(support.classes[1:], "Rest")
    support.remove_examples(example.id for example in support.examples("Rest")[2:])
    workspace_files.create("few", support)
    app = visit(TRY_A_TEXT, "few.owl")
    app.number_input(key="precision").set_value(99)
    assert "support a promise of 99% right" in press(app, "Find the threshold")
    assert not [button for button in app.button if button.label.startswith("Save")]


@pytest.mark.parametrize(("threshold", "words"), [(0.873, "87.3%"), (0.9999, "99.99%")])
def test_a_fine_threshold_survives_the_slider(visit, support, threshold, words):
    support.threshold = threshold
    workspace_files.create("tickets", support)
    app = visit(TRY_A_TEXT, "tickets.owl").run()
    assert app.slider[0].value == threshold
    assert f"The threshold, under Rejection settings, is {words}." in [caption.value for caption in app.caption]
    assert not [button for button in app.button if button.label.startswith("Save")]
