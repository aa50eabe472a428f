from collections import Counter

import numpy as np
import pytest

from owl_core import Classifier

HOURS = ["What time do you open on Sunday?", "When does the shop open on Sundays?", "Are you open on Sunday morning?"]
UNRELATED = ["My cat sleeps in the sink", "The Treaty of Westphalia ended a war", "Simmer the lentils with cumin"]


@pytest.fixture
def rejected(support, incoming):
    answers = support.predict(row["text"] for row in incoming)
    return [row for row, answer in zip(incoming, answers, strict=True) if answer.rejected]


def test_the_held_back_classes_are_proposed_and_most_strays_left_out(support, rejected):
    proposals = support.discover(row["text"] for row in rejected)
    commonest = [Counter(rejected[at]["expected"] for at in each.indices).most_common(1)[0] for each in proposals[:3]]
    assert {label for label, _ in commonest} == {"Delete my data", "Job application", "Opening hours"}
    assert all(count >= 0.8 * len(each.indices) for (_, count), each in zip(commonest, proposals, strict=False))
    grouped = [at for each in proposals for at in each.indices]
    assert len(grouped) == len(set(grouped))
    assert np.mean([at in grouped for at, row in enumerate(rejected) if not row["expected"]]) < 0.3


def test_a_proposal_describes_itself_and_takes_no_name_that_is_in_use(support):
    [proposal] = support.discover(HOURS)
    assert "open" in proposal.keywords
    assert "open" in proposal.name.lower()
    assert proposal.typical == tuple(HOURS[at] for at in proposal.indices)
    assert proposal.nearest_class in support.classes
    support.add(["anything"], [proposal.name])
    assert support.discover(HOURS)[0].name not in support.classes


def test_the_order_of_the_texts_changes_no_proposal(support, rejected):
    def proposed(texts):
        return [(each.name, [texts[at] for at in each.indices]) for each in support.discover(texts)]

    texts = [row["text"] for row in rejected]
    assert proposed(texts) == proposed(texts[::-1])


@pytest.mark.parametrize("with_classes", [True, False])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["", " ", "", ""], []),
        (HOURS[:1], []),
        (UNRELATED, []),
        (HOURS, [[0, 1, 2]]),
        ([*HOURS, *UNRELATED[:1]], [[0, 1, 2]]),
        (HOURS[:1] * 50, [list(range(50))]),
        (["12345"] * 3, [[0, 1, 2]]),
    ],
)
def test_tiny_inputs_get_sensible_answers(support, with_classes, texts, expected):
    classifier = support if with_classes else Classifier()
    assert [sorted(proposal.indices) for proposal in classifier.discover(texts)] == expected


def test_points_beyond_the_sample_join_their_groups(support, monkeypatch):
    monkeypatch.setattr("owl_core.discovery.clustering._SAMPLE", 200)
    random, truth = np.random.default_rng(0), np.arange(900) % 6
    vectors = random.normal(size=(6, 384))[truth] + random.normal(size=(900, 384))
    proposals = support.discover([f"text {row}" for row in range(900)], vectors)
    assert sorted(sorted(each.indices) for each in proposals) == [list(range(first, 900, 6)) for first in range(6)]
