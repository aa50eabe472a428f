import numpy as np
import pytest

from owl_core.memory import Memory
from owl_core.training.corpus import Corpus


@pytest.fixture(scope="module")
def classes(encoder, tickets):
    corpus = Corpus.encoded(encoder, *tickets[:2])
    return [corpus.seen_class(label, rows) for label, rows in corpus.rows.items()]


def test_whitened_distance_is_the_mahalanobis_distance(classes):
    deviations = np.concatenate([seen.vectors - seen.vectors.mean(axis=0) for seen in classes]).astype(float)
    pooled = deviations.T @ deviations
    shrinkage = 384 / (384 + (240 - 12) / 2)
    covariance = (1 - shrinkage) * pooled / np.diag(pooled).mean() + shrinkage * np.eye(384)
    gap = classes[0].vectors[0] - classes[1].vectors[0]
    whitened = Memory(classes).whitened.project(gap)
    assert whitened @ whitened == pytest.approx(gap @ np.linalg.solve(covariance, gap), rel=1e-4)


def test_statistics_updated_by_difference_equal_those_from_scratch(classes):
    memory = Memory(classes[:-1])
    assert memory.whitened is not memory.unwhitened
    updated = memory.with_classes(classes[1:])
    np.testing.assert_allclose(updated.whitened.centres, Memory(classes[1:]).whitened.centres, atol=1e-6)


def test_the_ranker_is_exact_and_repeats_the_last_of_a_small_class(classes):
    query, members = classes[0].vectors[:1], classes[1].vectors
    by_hand = sorted((float(query[0] @ member) for member in members), reverse=True)
    assert classes[1].neighbour_index.top_cosines(query, 5)[0] == pytest.approx(by_hand[:5], abs=1e-6)
    assert classes[1].neighbour_index.top_cosines(query, 22)[0] == pytest.approx(by_hand + by_hand[-1:] * 2, abs=1e-6)


def test_tightness_leaves_each_member_out(classes):
    first, *others = classes[0].vectors
    centre, tightness = np.mean(others, axis=0), classes[0].neighbour_index.tightness(3)
    assert tightness.to_centre[0] == pytest.approx(first @ centre / np.linalg.norm(centre), abs=1e-5)
    assert tightness.to_neighbours[0] == pytest.approx(np.sort(np.array(others) @ first)[-3:].mean(), abs=1e-5)
