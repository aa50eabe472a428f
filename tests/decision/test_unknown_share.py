import numpy as np
import pytest

from owl_core import Classifier, OwlError

TEXT = "Something is wrong with my order"


def odds_of_a_class(classifier):
    total = sum(list(classifier.explain(TEXT).probabilities.values())[:8])
    return total / (1 - total)


def test_the_share_moves_the_odds_by_bayes_rule(support):
    support.unknown_share = "about half"
    even = odds_of_a_class(support)
    support.unknown_share = 0.2
    assert odds_of_a_class(support) == pytest.approx(4 * even, rel=1e-3)


def test_expecting_more_unknown_texts_rejects_more_and_changes_no_likeliest_class(support, incoming):
    texts, rejected, best = [row["text"] for row in incoming], [], set()
    for share in (0, "few", "About half", "most", 1):
        support.unknown_share = share
        answers = support.predict(texts)
        rejected.append(sum(answer.rejected for answer in answers))
        best.add(tuple(answer.best_label for answer in answers))
    assert np.all(np.diff(rejected) >= 0)
    assert rejected[1] < rejected[3]
    assert (len(best), support.threshold) == (1, 0.5)


def test_it_is_saved_and_can_be_undone(tmp_path):
    with Classifier.open(tmp_path / "a.owl") as classifier:
        classifier.unknown_share = "20%"
    with Classifier.open(tmp_path / "a.owl") as classifier:
        assert classifier.unknown_share == 0.2
        classifier.undo()
        assert classifier.unknown_share is None


@pytest.mark.parametrize("share", [20, -0.1, "lots", "nan", "", float("inf"), [0.5]])
def test_an_impossible_share_lists_the_possible_ones(support, share):
    with pytest.raises(OwlError, match="about half"):
        support.unknown_share = share
