import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from owl_core.evaluation.metrics import F1, REJECTED, decide


@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 5)), min_size=1, max_size=40))
def test_f1_agrees_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    ours = F1.of(truth, predicted)
    for average in ("weighted", "macro"):
        theirs = f1_score(truth, predicted, labels=np.unique(truth), average=average, zero_division=0)
        assert getattr(ours, average) == pytest.approx(100 * theirs)


def test_a_half_or_less_is_rejected_and_only_the_best_class_meets_its_threshold():
    table = np.array([[0.5, 0.2], [0.51, 0.2], [0.7, 0.8]])
    assert decide(table).tolist() == [REJECTED, 0, 1]
    assert decide(table, np.array([0.5, 0.9])).tolist() == [REJECTED, 0, REJECTED]
