"""Switching a trained model off restores the encoder that the workspace had before it."""

import lzma
from pathlib import Path

import pytest

from owl_core import Classifier
from owl_core.model import shipped_model
from tests.formats.mail_history import bilstm_model

TEXTS = ["Mein Paket ist nicht angekommen", "Wo bleibt meine Lieferung?", "Ich habe mein Passwort vergessen"]
LABELS = ["Lieferung", "Lieferung", "Anmeldung"]
QUERY = ["Mein Paket ist noch nicht da"]


@pytest.mark.parametrize("models", [["fast"], ["fast", "bilstm"]], ids=" then ".join)
def test_the_encoder_returns_after_a_restart_and_without_the_history(models, tmp_path):
    with Classifier.open(tmp_path / "post.owl", "multilingual") as classifier:
        classifier.add(TEXTS, LABELS)
        before = classifier.probabilities(QUERY)
        for name in models:
            classifier.use_model(bilstm_model() if name == "bilstm" else shipped_model(name).to_bytes())
        classifier.clear_history()
    with Classifier.open(tmp_path / "post.owl") as reopened:
        for classifier in (Classifier.from_bytes(reopened.to_bytes()), reopened):
            classifier.use_model(None)
            assert (classifier.encoder.name, classifier.trained_model) == ("multilingual", None)
            assert classifier.probabilities(QUERY) == pytest.approx(before, abs=1e-3)


def test_an_encoder_that_was_chosen_later_stays():
    classifier = Classifier("multilingual")
    classifier.use_model(bilstm_model())
    classifier.use_encoder("fast")
    classifier.use_model(None)
    assert (classifier.encoder.name, len(classifier.history)) == ("fast", 2)


def test_an_empty_workspace_can_still_choose_its_encoder_afterwards():
    classifier = Classifier()
    classifier.use_model(bilstm_model())
    assert classifier.encoder_for(TEXTS * 4, LABELS * 4).startswith("bilstm")
    classifier.use_model(None)
    assert classifier.encoder_for(TEXTS * 4, LABELS * 4) == "multilingual"


def test_a_file_of_format_1_finds_the_encoder_in_its_history(tmp_path):
    original = Path(__file__).parents[1] / "formats" / "format-1-mail.owl.xz"
    (tmp_path / "mail.owl").write_bytes(lzma.decompress(original.read_bytes()))
    with Classifier.open(tmp_path / "mail.owl") as classifier:
        while classifier.trained_model is None:
            classifier.undo()
        classifier.use_model(None)
        assert classifier.encoder.name == "multilingual"
