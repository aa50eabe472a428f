import os
from pathlib import Path

import pytest

from benchmarks.languages import right_answers
from owl_core import Classifier, OwlError
from owl_core.encoders import language
from owl_core.encoders.language import needs_multilingual
from owl_core.sklearn import OwlClassifier
from owl_core.tables import read_table
from owl_core.utils.environment import ASSETS
from owl_core.workspace import Rows
from tests.conftest import read_rows

REQUESTS = read_table(ASSETS / "multilingual" / "requests.csv")
LABELLED = REQUESTS[REQUESTS["label"] != ""]
ENGLISH, GERMAN, LABELS = (list(LABELLED[column]) for column in ("English", "German", "label"))


@pytest.mark.parametrize("column", ["English", "German", "Spanish", "Chinese"])
def test_other_languages_are_noticed_unless_the_encoder_reads_them(column):
    assert needs_multilingual("fast", list(REQUESTS[column])) == (column != "English")
    assert not needs_multilingual("multilingual", list(REQUESTS[column]))


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["42", ""],
        ["Canon EOS 4000D 18-55mm", "Bosch GSR 12V-15", "wher is my ordr"],
        ["Café latte", "Crème brûlée", "Piña colada", "Pain au chocolat"],
        ["👍", "¯\\_(ツ)_/¯", "ಠ_ಠ"],
        ["Kindergarten", "Rendezvous", "Tortilla"],
        ["\uff37\uff48\uff45\uff52\uff45 \uff49\uff53 \uff49\uff54"],
        [f"{text}\n\n-- \nJürgen Weiß\nGeschäftsführer, Müller und Söhne GmbH" for text in ENGLISH],
    ],
)
def test_names_codes_typos_and_signatures_are_no_other_language(texts):
    assert not needs_multilingual("fast", texts)


def test_a_fifth_of_the_texts_decides_whatever_their_order():
    for foreign, expected in [(5, False), (18, True)]:
        texts = [f"{text} {number}" for text in ENGLISH + GERMAN[:foreign] for number in range(10)]
        assert needs_multilingual("fast", texts) == needs_multilingual("fast", texts[::-1]) == expected


@pytest.mark.parametrize("name", ["it_tickets", "bigbasket_types", "amazon_electronics_titles"])
def test_real_english_exports_stay_english(name):
    if not (folder := os.environ.get("OWL_TEST_EXPORTS")):
        pytest.skip(f"Set OWL_TEST_EXPORTS to a folder that holds {name}.csv.")
    assert not needs_multilingual("fast", [row["text"] for row in read_rows(next(Path(folder).rglob(f"{name}.csv")))])


def test_plain_english_never_loads_the_identifier(monkeypatch, tickets):
    monkeypatch.setattr(language, "_identifier", None)
    assert not needs_multilingual("fast", ENGLISH)
    assert not needs_multilingual("fast", tickets[0])


def test_foreign_first_examples_switch_the_encoder_in_the_same_change(tmp_path):
    with Classifier.open(tmp_path / "new.owl") as classifier:
        classifier.describe_class("Opening hours", "When the shop is open")
        classifier.add_counter_examples(["Who won the match?"])
    with Classifier.open(tmp_path / "new.owl") as classifier, Classifier("multilingual") as named:
        before = classifier.probabilities(ENGLISH)
        named.describe_class("Opening hours", "When the shop is open")
        named.add_counter_examples(["Who won the match?"])
        for either in (classifier, named):
            either.add(GERMAN, LABELS)
        assert classifier.encoder.name == "multilingual"
        assert classifier.probabilities(ENGLISH) == pytest.approx(named.probabilities(ENGLISH), abs=1e-3)
        assert "multilingual" in classifier.undo().description
        assert (classifier.encoder.name, classifier.classes) == ("fast", ["Opening hours"])
        assert classifier.probabilities(ENGLISH) == pytest.approx(before, abs=1e-3)


def test_a_named_encoder_stays(tmp_path):
    Classifier.open(tmp_path / "named.owl", "fast").close()
    Classifier.open(tmp_path / "unnamed.owl").close()
    chosen = Classifier()
    chosen.use_encoder("fast")
    for classifier in (
        Classifier.from_bytes(Classifier("fast").to_bytes()),
        Classifier.open(tmp_path / "named.owl"),
        Classifier.open(tmp_path / "unnamed.owl", "fast"),
        chosen,
    ):
        classifier.add(GERMAN[:9], LABELS[:9])
        assert classifier.encoder.name == "fast"


def test_given_vectors_name_the_encoder_that_made_them(encoder):
    classifier = Classifier()
    classifier.add(GERMAN[:9], ["old"] * 9, encoder.encode(GERMAN[:9]))
    classifier.remove_class("old")
    classifier.add(GERMAN[:9], LABELS[:9])
    assert classifier.encoder.name == "fast"


def test_later_examples_and_unlabelled_rows_switch_nothing():
    classifier = Classifier()
    classifier.add([ENGLISH[0], *GERMAN], [LABELS[0], *[""] * len(GERMAN)])
    classifier.add(GERMAN, LABELS)
    assert classifier.encoder.name == "fast"


def test_first_examples_that_are_overtaken_keep_the_encoder_of_the_others(monkeypatch):
    classifier, plan = Classifier(), Rows.plan

    def overtaken(*arguments):
        monkeypatch.undo()
        classifier.add(ENGLISH[:3], LABELS[:3])
        return plan(*arguments)

    monkeypatch.setattr(Rows, "plan", overtaken)
    classifier.add(GERMAN, LABELS)
    assert (classifier.encoder.name, len(classifier.examples())) == ("fast", 3 + len(GERMAN))


def test_a_failed_download_says_why_it_was_tried_and_changes_nothing(monkeypatch):
    def offline(_):
        raise OwlError("It can't be downloaded.")

    classifier = Classifier()
    monkeypatch.setattr(language, "load_encoder", offline)
    with pytest.raises(OwlError, match=r"aren't English.*downloaded.*fast"):
        classifier.add(GERMAN, LABELS)
    assert classifier.history == []


def test_the_estimator_follows_the_language_too():
    assert OwlClassifier().fit(GERMAN, LABELS).classifier_.encoder.name == "multilingual"


def test_examples_in_one_language_answer_queries_in_another():
    assert right_answers("multilingual").to_numpy().min() > 0.6


def test_switching_the_encoder_keeps_everything_and_can_be_undone(support, tmp_path):
    support.describe_class("Opening hours", "When the shop is open")
    before, query = support.class_sizes, ["Die App stürzt beim Öffnen ständig ab"]
    support.use_encoder("multilingual")
    assert (support.class_sizes, support.predict(query)[0].label) == (before, "App crash")
    support.save_copy(tmp_path / "copy.owl")
    with pytest.raises(OwlError, match="multilingual"):
        Classifier.open(tmp_path / "copy.owl", "fast")
    support.undo()
    assert support.encoder.name == "fast"
