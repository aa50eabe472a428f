import numpy as np
import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.decision.judge import Judge
from owl_core.discovery.proposals import proposals_for

OTHERS = [f"{word} {number}" for word in ("Invoice", "Printer", "Password", "Parcel", "Tax") for number in range(4)]


def name_of(texts):
    classifier, everything = Classifier(), [*texts, *OTHERS]
    vectors = classifier.encoder.encode(everything)
    [proposal] = proposals_for(Judge.of(store_of(classifier).snapshot()), everything, vectors, [range(len(texts))])
    return proposal.name


def discovered(groups):
    """Return each proposal's name, and which of the groups it holds. The vectors keep the groups well apart."""
    texts, truth = [text for group in groups for text in group], np.repeat(range(len(groups)), list(map(len, groups)))
    random = np.random.default_rng(0)
    vectors = random.normal(size=(len(groups), 384))[truth] + 0.3 * random.normal(size=(len(texts), 384))
    return {each.name: set(truth[list(each.indices)]) for each in Classifier().discover(texts, vectors)}


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (
            ["I was well looked after", "We were looked after", "I felt looked after", "Looked after"],
            "Being looked after",
        ),
        (["They cancelled it", "Cancelled again", "A cancelled train", "My cancelled train"], "Cancelled train"),
        (
            ["The pool, the beach", "What a pool", "Pool? Beach!", "The pool is by the beach"],
            "Pool & beach",
        ),
        (["My phone was stolen", "Help, phone was stolen", "His phone was stolen", "Phone was stolen"], "Stolen phone"),
        (["I lost my wallet", "Lost my wallet", "I have lost my wallet", "Just lost my wallet"], "Lost wallet"),
        (["Can I book a room?", "Book a room", "Please book a room", "To book a room"], "Booking a room"),
        (["Close my account", "Please close my account", "Can you close my account?"], "Closing my account"),
        (["How long do transfers take?", "How long do transfers last?", "How long do transfers need?"], "Transfers"),
        (["The gate", "A gate agent", "My gate, my agent", "Gate? Agent!", "No gate", "The gate agent"], "Gate agent"),
        ([text.encode().decode("cp1252") for text in ("vpn 机器", "机器 vpn", "机器", "机器")], "Vpn"),
        (["My refund 😒", "A refund? 😒😒", "Refund 😒", "😒 The refund"], "Refund"),
        (["お支払いができません", "お支払いは明日です", "お支払いを忘れました"], "お支払い"),
        (["アカウントが開けません", "アカウントを消したい", "古いアカウントに戻りたい"], "アカウント"),
        (["商品の交換をしたい", "商品の交換はできますか", "商品の交換が遅いです"], "商品の交換"),
    ],
)
def test_a_name_is_a_noun_phrase_in_whole_words(texts, name):
    assert name_of(texts) == name


def test_groups_that_differ_only_in_how_they_say_good_are_one():
    forms = ["{}", "All {}", "Very {}", "It was {}", "{}, thanks", "Everything was {}"]
    words = ["good", "excellent", "great food", "lovely food", "good parking", "not good"]
    found = discovered([[form.format(word) for form in forms] for word in words])
    assert sorted(map(sorted, found.values())) == [[0, 1], [2, 3], [4], [5]]
    assert found["General praise"] == {0, 1}


def test_many_small_subjects_are_not_lumped_together():
    random, truth = np.random.default_rng(0), np.arange(420) % 60
    vectors = 3 + random.normal(size=(60, 384))[truth] + 2.4 * random.normal(size=(420, 384))
    proposals = Classifier().discover([f"text {row}" for row in range(420)], vectors)
    assert np.mean([np.bincount(truth[list(each.indices)]).max() / len(each.indices) for each in proposals]) > 0.8
