import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.model import shipped_model
from owl_core.utils.text import digests
from owl_core.workspace import column_choices
from owl_core.workspace.labels import stored_labels

ADA = "ada.quill@example.org", "4111 1111 1111 1111", "Ada Quill"
BEN = "ben@elsewhere.example.com", "5555 5555 5555 4444", "Ben Okoro"


def desk(address, card, name):
    """Return a workspace that has a person's details in every place that can hold a text."""
    classifier = Classifier("fast")
    classifier.use_model(replace(shipped_model(), description=f"Trained for {address}").to_bytes())
    texts = [
        f"My card {card} was charged twice",
        f"The invoice is wrong.\n\nKind regards,\n{name}",
        "Reset my password",
    ]
    classifier.add(texts, ["Billing", "Billing", f"Ask {address}"], descriptions={"Billing": f"Sent to {address}"})
    classifier.add([f"My parcel is late, tell {address}"], ["Delivery"], proposed=True)
    classifier.add([f"Greetings from {address}"], [[]])
    classifier.add([f"Withdrawn by {name}"], ["Billing"])
    classifier.undo()
    classifier.collect([f"Jupiter has many moons, says {address}"])
    column_choices.remember(store_of(classifier), [f"Notes of {name}"], {"text": [f"Notes of {name}"]})
    table = pd.DataFrame({"text": [f"Send a refund to {address}"], f"Notes of {name}": ["a private cell"]})
    classifier.keep(table, "Week 1", "text").label([0], ["Billing"], by="Rita Reviewer")
    classifier.threshold = 0.6
    return classifier


@pytest.fixture(scope="module")
def ada():
    return desk(*ADA)


def rows_of(contents, query, tmp_path):
    (path := tmp_path / "read.owl").write_bytes(contents)
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def test_a_backup_has_the_kept_files_the_decisions_and_the_history(ada, tmp_path):
    ada.save_backup(path := tmp_path / "backup.owl")
    assert path.read_bytes() == ada.backup_bytes()
    with Classifier.open(path) as backup:
        assert (backup.history, backup.examples()) == (ada.history, ada.examples())
        assert backup.files["Week 1"].decisions == ada.files["Week 1"].decisions
        backup.undo()
        assert backup.threshold == 0.5
    with pytest.raises(OwlError, match="exists already"):
        ada.save_backup(path)


@pytest.mark.parametrize("private", [b"Withdrawn", b"Rita Reviewer", b"a private cell", b"Week 1", b"Notes of"])
def test_a_copy_to_share_lacks_what_only_a_backup_has(ada, private):
    assert (private in ada.backup_bytes(), private in ada.to_bytes()) == (True, False)


def test_a_masked_copy_is_the_same_whoever_the_details_belong_to(ada, tmp_path):
    mine, other = ada.to_bytes(masked=True), desk(*BEN).to_bytes(masked=True)
    assert not [detail for detail in (*ADA, "Quill") if detail.encode() in mine]
    tables = rows_of(mine, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'marks'", tmp_path)
    for [table] in tables:  # Vectors, digests and the fit are among them. The marks are random numbers.
        assert rows_of(mine, f"SELECT * FROM {table}", tmp_path) == rows_of(other, f"SELECT * FROM {table}", tmp_path)


def test_a_masked_copy_keeps_sources_and_settings_and_encodes_the_masked_texts(ada, tmp_path):
    copy = Classifier.from_bytes(contents := ada.to_bytes(masked=True))
    listing = "SELECT text, source, vector FROM examples UNION SELECT text, source, vector FROM counter_examples"
    texts, sources, vectors = zip(*rows_of(contents, listing, tmp_path), strict=True)
    assert dict(zip(texts, sources, strict=True)) == {
        "My card [card] was charged twice": "file",
        "The invoice is wrong.": "file",
        "Reset my password": "file",
        "Greetings from [email]": "file",
        "My parcel is late, tell [email]": "proposal",
        "Send a refund to [email]": "person",
    }
    stored = np.frombuffer(b"".join(vectors), "<f4").reshape(len(texts), -1)
    np.testing.assert_allclose(stored, copy.encoder.encode(texts), atol=1e-4)
    assert list(copy.classes) == [name.replace(ADA[0], "[email]") for name in ada.classes]
    assert (copy.threshold, copy.trained_model, copy.history) == (0.6, None, [])
    with pytest.raises(OwlError, match="kept files"):
        ada.to_bytes(files=True, masked=True)


def test_texts_that_become_equal_vote_and_classes_stay_apart():
    classifier, names = Classifier("fast"), [f"Ask {ADA[0]}", f"Ask {BEN[0]}"]
    classifier.add([f"Write to {name}@example.org" for name in "abc"], [names[0], names[0], names[1]])
    classifier.add(["Write to d@example.org"], ["007"], proposed=True)  # This name means nothing without an example.
    assert Classifier.from_bytes(classifier.to_bytes(masked=True)).class_sizes == {
        "Ask [email]": 1,
        "Ask [email] (2)": 0,
    }


def test_a_masked_copy_knows_which_classes_each_text_was_judged_for():
    survey = Classifier("fast", multi_label=True)
    texts = [f"Cold pool, says {ADA[0]}", "Rude staff and a cold pool", "No comment", "Lovely breakfast"]
    survey.add(texts[:3], [["Pool"], ["Pool", "Staff"], []], unchecked=[["Staff"], [], []])
    survey.add([texts[0], texts[2], texts[3]], [["Staff"], [], ["Food"]], proposed=True)
    copy = Classifier.from_bytes(survey.to_bytes(masked=True))

    def labels(classifier, texts):
        found = stored_labels(store_of(classifier).snapshot(), hashes := digests(texts))
        return [found[digest] for digest in hashes.tolist()]

    assert labels(copy, ["Cold pool, says [email]", *texts[1:]]) == labels(survey, texts)
