"""Every trained model keeps the contract of the shipped one, and can be switched on and off."""

import json
import math

import numpy as np
import pytest
import safetensors.numpy

from owl_core import Classifier, OwlError
from owl_core.experiments import TrainSettings, train
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.model import read_model

TEXTS = ["The app keeps crashing", "Where is my parcel?", "word " * 300 + "end"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The runs so far, and their one folder, so that the BiLSTM is trained once."""
    return {}, tmp_path_factory.mktemp("models")


@pytest.fixture(params=["context-fast", "paper-fast", "context-bilstm", "paper-bilstm"])
def trained(request, runs, intents, shorter_pace):
    """The settings, the outcome and the model file of each matcher on each encoder."""
    (done, folder), (matcher, encoder) = runs, request.param.split("-")
    if (settings := TrainSettings(matcher=matcher, encoder=encoder, pace="quick")) not in done:
        done[settings] = train(intents, settings, folder), (folder / MODEL_FILE).rename(folder / request.param)
    return settings, *done[settings]


def probabilities(classifier):
    return [answer.probability for answer in classifier.predict(TEXTS)]


def test_training_lowers_the_loss_on_classes_that_it_never_saw(trained):
    settings, outcome, _ = trained
    assert outcome.curve[-1].loss < outcome.curve[0].loss
    assert outcome.current.macro > 60
    if settings.encoder == "fast":  # A BiLSTM learns too little from the built-in set's 420 texts to carry over.
        losses = [epoch.validation_loss for epoch in outcome.curve]
        assert min(losses) < (losses[0] if settings.matcher == "context" else 0.95 * math.log(2))  # A coin's loss.
        assert outcome.new.macro > 40  # Rejecting everything would score about 10.


def test_only_a_bilstm_needs_format_2_and_it_splits_sentences(trained):
    settings, _, file = trained
    about = json.loads(safetensors.numpy.load_file(file)["about"].tobytes())
    assert about["format"] == (2 if settings.encoder == "bilstm" else 1)
    if settings.encoder == "bilstm":
        assert len(read_model(file.read_bytes()).encoder.vocabulary.numbers("My card. It broke")) == 5


def test_a_model_is_switched_on_travels_with_the_workspace_and_is_switched_off(trained, support, tmp_path):
    settings, _, file = trained
    support.collect(["My cat sleeps in the sink"])
    support.add_counter_examples(["My car keeps crashing"])
    examples, shipped = support.examples(), probabilities(support)
    support.use_model(file)
    assert support.encoder.name.startswith(settings.encoder)
    assert probabilities(support) != pytest.approx(shipped, abs=1e-3)

    assert len(support.inbox) + len(support.discover()) <= 1
    support.save_copy(tmp_path / "copy.owl")
    with Classifier.open(tmp_path / "copy.owl") as copy:
        assert copy.trained_model == file.read_bytes()
        assert probabilities(copy) == pytest.approx(probabilities(support), abs=1e-4)
        copy.use_model(None)
        assert copy.inbox == support.inbox
        assert (copy.examples(), probabilities(copy)) == (examples, pytest.approx(shipped, abs=1e-4))
    support.use_model(None)
    assert support.inbox == ["My cat sleeps in the sink"]
    support.undo()
    support.undo()
    assert (support.trained_model, probabilities(support)) == (None, pytest.approx(shipped, abs=1e-4))


def test_answers_ignore_the_batch_and_agree_with_their_explanations(trained, support, encode_afresh):
    support.use_model(trained[2])
    support.add(["When do you open?"], ["Hours"])
    assert support.predict([]) == []
    for text, together in zip(TEXTS, support.predict(TEXTS), strict=True):
        alone = support.explain(text)
        assert alone.scores[0].label == together.best_label
        assert max(alone.probabilities.values()) == pytest.approx(together.probability, abs=1e-3)


def test_a_switch_that_fails_midway_changes_nothing(trained, support):
    def interrupt(done, total):
        raise KeyboardInterrupt

    if trained[0].encoder == "fast":
        support.use_model(trained[2], progress=interrupt)  # Nothing needs encoding, so nothing interrupts it.
        assert support.trained_model
    else:
        with pytest.raises(KeyboardInterrupt):
            support.use_model(trained[2], progress=interrupt)
        assert (support.revision, support.encoder.name) == (1, "fast")


def test_vectors_from_before_a_switch_are_never_stored_after_it(trained, support):
    def switch(done, total):
        support.use_model(trained[2])

    if trained[0].encoder == "fast":
        assert support.add(["a new text"], ["new"], progress=switch).total == 1
    else:
        with pytest.raises(OwlError, match="switched meanwhile"):
            support.add(["a new text"], ["new"], progress=switch)


def test_a_damaged_or_foreign_model_is_refused(trained, support, tmp_path):
    tensors = safetensors.numpy.load_file(trained[2])
    about = json.loads(tensors["about"].tobytes())
    last = max(name for name in tensors if name.endswith(("score.weight", "weights.2")))

    def with_about(**changes):
        return tensors | {"about": np.frombuffer(json.dumps(about | changes).encode(), np.uint8)}

    spoiled = [
        ({name: tensor for name, tensor in tensors.items() if name != last}, "damaged"),
        (tensors | {last: tensors[last] * np.nan}, "damaged"),
        (tensors | {last: np.ones((3, 3), "f4")}, "damaged"),
        (tensors | {"matcher.k": np.array([10**9])}, "damaged"),
        (with_about(format=99), "newer OWL"),
    ]
    files = [(safetensors.numpy.save(each), cause) for each, cause in spoiled]
    for contents, cause in [*files, (b"a,b", "not an OWL")]:
        with pytest.raises(OwlError, match=cause):
            support.use_model(contents)
    with pytest.raises(OwlError, match="can't be read"):
        support.use_model(tmp_path / "missing.safetensors")
    assert support.revision == 1


def test_vectors_have_unit_length_and_the_end_of_a_long_text_counts(trained):
    one, other = read_model(trained[2].read_bytes()).encoder.encode(
        ["my " * 300 + end * 100 for end in ("car ", "card ")]
    )
    assert np.linalg.norm([one, other], axis=1) == pytest.approx([1, 1], abs=1e-5)
    assert one @ other < 0.999


def test_a_model_answers_in_a_multi_label_workspace(trained, support):
    support.multi_label = True
    support.add(TEXTS[:1], [["App crash", "Urgent"]])
    support.use_model(trained[2])
    assert sorted(support.predict(TEXTS[:1])[0].labels) == ["App crash", "Urgent"]
    explanation = support.explain("I forgot my password again").at(0.02)
    above = [score.label for score in explanation.scores if score.probability > 0.02]
    assert list(explanation.prediction.labels) == above
