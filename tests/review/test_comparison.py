from collections import Counter

import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.discovery import inbox

HOURS = ["What are your opening hours?", "What time do you close today?", "When do you open on Sunday?"]
STRAY = "Saturn has rings and many moons"


@pytest.fixture
def file(support, incoming):
    texts = [STRAY, "", *HOURS, "What time do you open today?", *(row["text"] for row in incoming[:40])]
    return support.keep(pd.DataFrame({"text": texts}), "week")


def test_the_preview_and_the_comparison_count_the_answers_that_change(support, file, monkeypatch):
    texts = [*HOURS, *(each.text + " please" for each in support.examples("App crash"))]
    before, revision = support.predict(file.texts()), support.revision
    impact = support.impact(texts, "Mixed")
    monkeypatch.setattr(inbox, "_MOST_TESTED", 20)
    assert "In a sample of 20 of the kept files' 45 rows not checked yet" in support.impact(texts, "Mixed").summary
    support.add(texts, ["Mixed"] * len(texts))
    pairs = [(old.label, new.label) for old, new in zip(before, support.predict(file.texts()), strict=True)]
    changed = {row: pair for row, pair in enumerate(pairs) if pair[0] != pair[1]}
    assert impact.changed_from[None] >= 4
    assert len(impact.changed_from) > 1
    assert impact.changed_from == Counter(old for old, _ in changed.values())
    found = support.compare(support.frozen(revision), file)
    assert {row: (move.before, move.after) for move in found.moves for row in move.rows} == changed
    assert (found.revisions, found.checked) == ((revision, support.revision), 0)


def test_a_checked_row_is_not_better_for_being_stored_or_renamed(support, file):
    start = support.frozen()
    file.label([0], ["App crash"])
    assert support.predict([STRAY])[0].label == "App crash"
    found = support.compare(start, file)
    assert (found.checked, found.better, found.right) == (1, 0, (0, 0))
    row = int(file.unchecked("App crash").idxmax())
    file.label([row], ["App crash"])
    support.rename_class("App crash", "Bugs")
    found = support.compare(support.frozen(support.revision - 1), file)
    assert (found.moves[0].before, found.moves[0].after) == ("App crash", "Bugs")
    assert (found.better, found.worse, found.right) == (0, 0, (1, 1))


def test_labels_tell_better_from_worse_even_against_no_classes(support):
    texts, labels = ["My app closes by itself at launch", STRAY], ["App crash", "space"]
    gained, lost = support.compare(Classifier(), texts, labels), Classifier().compare(support, texts, labels)
    assert (gained.rows["effect"].tolist(), gained.right) == (["better", ""], (1, 2))
    assert (lost.better, lost.worse) == (0, 1)
    assert support.compare(support, []).moves == []
    with pytest.raises(OwlError, match="2 texts and 1 label"):
        support.compare(support, texts, ["a"])


@pytest.mark.parametrize("new", ["Hours", "Opening | closing"])
def test_with_several_classes_a_text_the_summary_counts_the_rows_that_gained_a_class(new):
    parcel, fee = "My parcel is late", "I was charged twice"
    with Classifier(multi_label=True) as classifier:
        classifier.add([parcel, fee], [["Delivery"], ["Billing"]])
        before = classifier.frozen()
        classifier.add([parcel, HOURS[0], fee], [["Delivery", new], [new], ["Delivery"]], move=True)
        found = classifier.compare(before, [parcel, HOURS[0], fee])
    changes = [(each.label, each.gained, each.lost) for each in found.class_changes]
    assert changes == [(new, (0, 1), ()), ("Billing", (), (2,)), ("Delivery", (2,), ())]
    assert f"2 rows gained “{new}”. 1 row lost “Billing”." in found.summary
