from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.accepting_proposals import Draft
from owl_core.classifier import inbox_of, store_of
from owl_core.decision.judge import Judge
from owl_core.discovery.proposals import proposals_for

SUBJECTS = {
    "lost luggage": ["Still no sign of my {}", "Who handles {} here?", "I filed a {} claim", "{} again, two suitcases"],
    "cold food": ["We were served {}", "{} for dinner", "Why is it always {}?", "I paid for a meal and got {}"],
    "password reset": ["The {} link has expired", "I asked for a {}", "{} email never came", "How does {} work?"],
}
TEXTS = [f"@AcmeAir {form.format(subject)} XXXX 4471" for subject, forms in SUBJECTS.items() for form in forms]
NON_ANSWERS = ["n/a", "N/A", "-", "None.", "No comment", "<p>nothing to add</p>", "无"]


@pytest.fixture
def draft():
    classifier = Classifier()
    classifier.keep(pd.DataFrame({"text": [*TEXTS, *NON_ANSWERS]}), "survey", "text")
    return Draft(classifier, inbox_of(classifier))


def members(draft):
    return {group.label: sorted(group.proposal.indices) for group in draft.groups}


def test_groups_are_named_by_phrases_and_non_answers_come_last():
    proposals = Classifier().discover([*TEXTS, *NON_ANSWERS, ""])
    assert {each.name: sorted(each.indices) for each in proposals} == {
        "Lost luggage": [0, 1, 2, 3],
        "Cold food": [4, 5, 6, 7],
        "Password reset": [8, 9, 10, 11],
        "Non-answers": list(range(12, 19)),
    }
    assert [each.non_answers for each in proposals] == [False, False, False, True]


@pytest.mark.parametrize("text", ["No parking", "Nothing works", "None of the lifts work", "5", "👍"])
def test_a_short_answer_is_an_answer(text):
    assert [each.non_answers for each in Classifier().discover([text] * 3)] == [False]


def test_a_split_undoes_a_merge_and_the_other_groups_stay(draft):
    before, (first, second, *rest) = members(draft), draft.groups
    second.name = " Both  of them "
    merged = draft.merge([second, first])
    assert members(draft)["Both of them"] == sorted(first.proposal.indices + second.proposal.indices)
    assert draft.groups == [merged, *rest]
    draft.split(merged)
    assert sorted(members(draft).values()) == sorted(before.values())
    assert [group.label == "Both of them" for group in draft.groups[:2]] == [True, False]


def test_a_tick_is_no_check_for_the_half_that_a_split_gives_another_name(draft):
    merged = draft.merge(draft.groups[:2])
    draft.ticks |= dict.fromkeys(draft.members(merged), True)
    draft.split(merged)
    assert set(draft.ticks) == set(draft.members(draft.groups[0]))


@pytest.mark.parametrize("more", [True, False])
@pytest.mark.parametrize("work", ["tick", "tick all", "tick a text", "drop", "merge", "split"])
def test_regrouping_keeps_the_work_on_a_group(draft, work, more):
    first, second, *_ = before = draft.groups
    {
        "tick": lambda: setattr(first, "chosen", True),
        "tick all": lambda: [setattr(group, "chosen", True) for group in before],
        "tick a text": lambda: draft.ticks.update({first.proposal.texts[0]: True}),
        "drop": lambda: draft.drop(first),
        "merge": lambda: draft.merge([first, second]),
        "split": lambda: draft.split(first),
    }[work]()

    def holders():
        return [group for group in draft.groups if set(group.proposal.texts) & set(first.proposal.texts)]

    worked_on = holders()
    draft.regroup(more=more)
    assert (holders(), draft.has_settled_some) == (worked_on, False)


def test_a_dropped_group_leaves_its_texts_in_the_inbox(draft):
    first, *rest = draft.groups
    assert not draft.is_edited
    draft.drop(first)
    assert (draft.groups, draft.is_edited) == (rest, True)
    assert set(first.proposal.texts) <= set(draft.classifier.inbox)


def test_regrouping_keeps_what_the_user_named(draft):
    named = draft.groups[2]
    named.name, indices = "Mine", named.proposal.indices
    draft.regroup(more=False)
    mine, rest, _ = draft.groups
    assert (mine.name, mine.proposal.indices) == ("Mine", indices)
    assert set(rest.proposal.indices) <= set(range(12)) - set(indices)
    assert len(rest.proposal.indices) > 4


@pytest.mark.parametrize("groups", [0, 2.5])
def test_an_impossible_number_of_groups_is_refused(groups):
    with pytest.raises(OwlError, match="whole number"):
        Classifier().discover(TEXTS, groups=groups)


def test_a_group_is_not_merged_with_itself(draft):
    with pytest.raises(OwlError, match="at least two"):
        draft.merge(draft.groups[:1] * 2)


def test_copies_of_one_text_are_not_split():
    classifier, texts = Classifier(), ["Late again"] * 5
    draft = Draft(classifier, replace(inbox_of(classifier), texts=texts, vectors=classifier.encoder.encode(texts)))
    with pytest.raises(OwlError, match="too few different texts"):
        draft.split(draft.groups[0])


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
    [proposal] = proposals_for(Judge.of(store_of(classifier).snapshot()), everything, vectors, [range(len(texts))])
    assert (proposal.name, sorted(proposal.texts)) == (name, sorted(texts))
