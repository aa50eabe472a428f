import json

import numpy as np
import pytest
import safetensors.numpy

from owl_core import OwlError
from owl_core.model import read_model
from owl_core.training.layers import Lexicon, Sequences
from tests.formats.mail_history import bilstm_model

TEXTS = ["The cat doesn't purr", "the cat doesn't bark", "a dog, a kitten, a kitten and a bolt, a bolt"]


def test_the_vocabulary_has_the_nltk_tokens_that_appear_twice():
    lexicon = Lexicon.of(TEXTS)
    assert lexicon.vocabulary.words == [",", "a", "bolt", "cat", "does", "kitten", "n't", "the"]
    assert lexicon.vocabulary.numbers("The dog") == [8, 0]
    assert Sequences(lexicon, ["cat " * 500, ""]).lengths.tolist() == [120, 1]


def test_a_full_stop_inside_a_text_is_no_part_of_its_word():
    assert Lexicon.of(["My phone. It broke"] * 2).vocabulary.words == [".", "broke", "it", "my", "phone"]


def test_a_model_of_format_1_reads_its_words_as_it_did():
    contents = bilstm_model()
    assert json.loads(safetensors.numpy.load(contents)["about"].tobytes())["format"] == 1
    assert read_model(contents).encoder.vocabulary.numbers("My parcel. My order") == [1, 0, 1, 3]


def test_the_token_table_puts_related_words_together():
    _, _, _, bolt, cat, _, kitten, *_ = Lexicon.of(TEXTS).embedding
    assert cat @ kitten > 2 * cat @ bolt


def test_glove_sets_the_width_and_may_hold_words_with_spaces(tmp_path):
    (tmp_path / "glove.txt").write_text("the 1 2 3\n. . . 4 5 6\ncat 7 8 9\r\n")
    embedding = Lexicon.of(TEXTS, tmp_path / "glove.txt").embedding
    np.testing.assert_array_equal(embedding[[0, 3, 4, 8]], [[0, 0, 0], [0, 0, 0], [7, 8, 9], [1, 2, 3]])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(None, "can't be read"), ("", "none of the words"), ("the 1 2\ncat 1\n", "Line 2"), ("the a b\n", "Line 1")],
)
def test_a_bad_glove_file_is_explained(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "glove.txt").write_text(contents)
    with pytest.raises(OwlError, match=cause):
        Lexicon.of(TEXTS, tmp_path / "glove.txt")
