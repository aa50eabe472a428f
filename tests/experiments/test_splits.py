import re
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import OwlError
from owl_core.experiments.splits import Trial, split_classes
from owl_core.training.corpus import Corpus


def split(total, **options):
    return split_classes(map(str, range(total)), **({"train_encoder": True, "n": 9, "seed": 0} | options))


@given(total=st.integers(56, 700), train_encoder=st.booleans(), seed=st.integers(0, 99))
def test_every_class_has_exactly_one_role(total, train_encoder, seed):
    roles = astuple(split(total, train_encoder=train_encoder, n=19, seed=seed))
    assert sorted(int(name) for role in roles for name in role) == list(range(total))
    assert len(roles[1]) > 19


def test_the_551_product_classes_divide_as_recorded():
    assert list(map(len, astuple(split(551)))) == [200, 200, 51, 100]


@given(n=st.integers(1, 30), train_encoder=st.booleans())
def test_the_number_of_classes_asked_for_is_the_number_needed(n, train_encoder):
    with pytest.raises(OwlError, match="has 3 such classes") as refusal:
        split(3, n=n, train_encoder=train_encoder)
    needed = int(re.search(r"at least (\d+)", str(refusal.value))[1])
    assert len(split(needed, n=n, train_encoder=train_encoder).meta) > n


def test_a_trial_holds_out_a_third_and_nests_its_seen_sets(encoder, tickets):
    corpus = Corpus.encoded(encoder, *tickets[:2])
    trial = Trial.of(corpus, 1 / 3, run=1)
    assert sorted([*trial.queries, *np.concatenate(trial.stored)]) == list(range(240))
    assert len(trial.queries) == 12 * 7
    assert corpus.labels[trial.queries].tolist() == trial.order[trial.answers].tolist()
    (small, numbers), (large, _) = trial.memory(corpus, 3), trial.memory(corpus, 6)
    assert set(small.position) < set(large.position)
    assert [corpus.names[trial.order[number]] for number in numbers] == list(small.position)
