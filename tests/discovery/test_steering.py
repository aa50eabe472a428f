import numpy as np
import pytest

from owl_core import Classifier, OwlError
from owl_core.discovery.proposals import proposals_for

SUBJECTS = {
    "lost luggage": ["Still no sign of my {}", "Who handles {} here?", "I filed a {} claim", "{} again, two suitcases"],
    "cold food": ["We were served {}", "{} for dinner", "Why is it always {}?", "I paid for a meal and got {}"],
    "password reset": ["The {} link has expired", "I asked for a {}", "{} email never came", "How does {} work?"],
}
TEXTS = [f"@AcmeAir {form.format(subject)} XXXX 4471" for subject, forms in SUBJECTS.items() for form in forms]
NON_ANSWERS = ["n/a", "N/A", "-", "None.", "No comment", "<p>nothing to add</p>", "无"]


@pytest.fixture(scope="module")
def grouping():
    return Classifier().grouping([*TEXTS, *NON_ANSWERS, ""])


def members(grouping):
    return {each.name: sorted(each.indices) for each in grouping.proposals}


def test_groups_are_named_by_phrases_and_non_answers_come_last(grouping):
    assert members(grouping) == {
        "Lost luggage": [0, 1, 2, 3],
        "Cold food": [4, 5, 6, 7],
        "Password reset": [8, 9, 10, 11],
        "Non-answers": list(range(12, 19)),
    }
    assert [each.non_answers for each in grouping.proposals] == [False, False, False, True]
    assert grouping.strays == (19,)


@pytest.mark.parametrize("text", ["No parking", "Nothing works", "None of the lifts work", "5", "👍"])
def test_a_short_answer_is_an_answer(text):
    assert [each.non_answers for each in Classifier().discover([text] * 3)] == [False]


def test_a_split_undoes_a_merge_and_the_other_proposals_stay(grouping):
    first, second, *rest = grouping.proposals
    merged = grouping.renamed(1, " Both  of them ").merged([1, 0])
    assert members(merged)["Both of them"] == sorted(first.indices + second.indices)
    assert list(merged.proposals[1:]) == rest
    assert members(merged.split(0)) == members(grouping)


def test_a_dropped_proposal_becomes_strays(grouping):
    dropped = grouping.dropped(0)
    assert dropped.proposals == grouping.proposals[1:]
    assert set(dropped.strays) == {*grouping.proposals[0].indices, 19}


def test_regrouping_keeps_what_the_user_named(grouping):
    mine, rest, _ = grouping.renamed(2, "Mine").regrouped(2).proposals
    assert (mine.name, mine.indices) == ("Mine", grouping.proposals[2].indices)
    assert set(rest.indices) <= set(range(12)) - set(mine.indices)
    assert len(rest.indices) > 4


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda found: found.regrouped(0), "whole number"),
        (lambda found: found.regrouped(2.5), "whole number"),
        (lambda found: found.dropped(9), "no proposal 9"),
        (lambda found: found.merged([1, 1]), "at least two"),
        (lambda found: found.renamed(0, " "), "empty"),
        (lambda found: found.renamed(0, found.proposals[1].name.upper()), "Another proposal"),
        (lambda _: Classifier().grouping(["Late again"] * 5).split(0), "too few different texts"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(grouping, step, cause):
    with pytest.raises(OwlError, match=cause):
        step(grouping)


@pytest.mark.parametrize(("groups", "expected"), [(None, 11), (1, 1), (7, 7)])
def test_texts_that_shade_into_each_other_are_no_blob(groups, expected):
    vectors = 2 + np.random.default_rng(0).normal(size=(400, 384))
    proposals = Classifier().discover([f"text {row}" for row in range(400)], vectors, groups=groups)
    assert len({each.name for each in proposals}) == expected


def test_a_group_that_is_a_seen_class_says_so(support):
    seen = Classifier()
    seen.add(TEXTS, [subject for subject, forms in SUBJECTS.items() for _ in forms])
    more = [f"@AcmeAir {text}" for text in ("you lost my luggage", "my luggage is lost", "lost luggage, please help")]
    assert [each.same_as for each in seen.discover(more)] == ["lost luggage"]
    assert [each.same_as for each in support.discover(TEXTS[4:8], groups=1)] == [None]


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["我的信用卡丢了", "信用卡怎么还款", "请帮我办信用卡", "信用卡被冻结了"], "信用卡"),
        (["The VPN is down", "No luck with the VPN", "VPN: 404", "vpn?", "My VPN, again"], "VPN"),
        (["It was not helpful", "Not helpful at all", "They were not helpful"], "Not helpful"),
        (["@acme 12", "XXXX/XX", "https://example.com/a"], "Unnamed group"),
    ],
)
def test_any_group_can_be_named_against_the_other_texts(texts, name):
    classifier, everything = Classifier(), [*texts, *TEXTS]
    vectors = classifier.encoder.encode(everything)
    [proposal] = proposals_for(classifier._judge(), everything, vectors, [range(len(texts))])
    assert (proposal.name, sorted(proposal.texts)) == (name, sorted(texts))
