import pytest

from benchmarks.languages import right_answers
from owl_core import Classifier, OwlError
from owl_core._assets import ASSETS
from owl_core.review.language import needs_multilingual
from owl_core.tables import read_table

REQUESTS = read_table(ASSETS / "multilingual" / "requests.csv")


@pytest.mark.parametrize("language", ["English", "German", "Spanish", "Chinese"])
def test_other_languages_are_noticed_unless_the_encoder_reads_them(language):
    assert needs_multilingual("fast", list(REQUESTS[language])) == (language != "English")
    assert not needs_multilingual("multilingual", list(REQUESTS[language]))


@pytest.mark.parametrize("texts", [[], ["42", ""], ["Canon EOS 4000D 18-55mm", "Bosch GSR 12V-15", "wher is my ordr"]])
def test_codes_and_typos_are_no_other_language(texts):
    assert not needs_multilingual("fast", texts)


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
