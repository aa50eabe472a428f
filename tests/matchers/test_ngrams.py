import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from owl_core import Classifier
from owl_core.memory.ngrams import grams_of


@given(texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=20), min_size=1, max_size=5))
def test_every_text_has_grams_and_they_ignore_its_neighbours(texts):
    rows, grams = grams_of(texts)
    for row, text in enumerate(texts):
        assert grams[rows == row].tolist() == grams_of([text])[1].tolist() != []


def test_case_spacing_and_punctuation_do_not_count():
    np.testing.assert_array_equal(grams_of(["HP-1020,  Toner!"])[1], grams_of(["hp 1020 toner"])[1])


def test_letters_decide_where_the_vectors_cannot(encoder):
    things = ["toner cartridge", "paper tray", "power cable", "ink refill", "drum unit"]
    classifier, vectors = Classifier(), encoder.encode(things)
    for label, model in (("1", "Zentrix ZX4410"), ("2", "Kovalo KV9025")):
        classifier.add([f"{model} {thing}" for thing in things], [label] * 5, vectors)
    answers = classifier.predict(["toner for zx4410", "toner for kv9025"], encoder.encode(["toner"] * 2))
    assert [answer.best_label for answer in answers] == ["1", "2"]
