import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.accepting_proposals import Draft
from owl_core.classifier import inbox_of, store_of
from owl_core.utils.text import digests
from owl_core.workspace.labels import stored_labels

BREAD = [
    f"How long should I bake {kind} {shape} in the oven?"
    for kind in ("rye", "wheat", "spelt", "white", "brown", "corn")
    for shape in ("bread", "rolls", "loaves", "buns")
]
MOONS = [f"How many moons orbit the planet {name}?" for name in ("Mars", "Saturn", "Jupiter", "Neptune", "Uranus")]
PARCELS = [f"The courier lost my parcel of {goods}" for goods in ("books", "shoes", "toys", "tea", "lamps", "pens")]
NOTHING = ["n/a", "N/A", "none", "-"]


@pytest.fixture
def draft():
    classifier = Classifier()
    classifier.keep(pd.DataFrame({"text": [*BREAD, *MOONS, *PARCELS, *NOTHING]}), "survey", "text")
    draft = Draft(classifier, inbox_of(classifier))
    if len(bread := [group for group in draft.groups if set(draft.members(group)) <= set(BREAD)]) > 1:
        draft.merge(bread)
    return draft


def holding(draft, text):
    [group] = [group for group in draft.groups if text in draft.members(group)]
    return group


def test_a_small_subject_is_not_lumped_with_a_large_one():
    groups = [set(proposal.texts) for proposal in Classifier().discover(BREAD + MOONS)]
    assert set(MOONS) in groups
    assert set().union(*groups) == {*BREAD, *MOONS}


def test_accepting_stores_the_typical_core_of_several_groups_in_one_change(draft):
    classifier, bread, moons = draft.classifier, holding(draft, BREAD[0]), holding(draft, MOONS[0])
    bread.name, moons.name, members = " Baking ", "Moons", draft.members(bread)
    draft.ticks |= {members[0]: False, members[-1]: True}
    draft.accept([bread, moons])
    assert {example.text for example in classifier.examples("Baking")} == {*members[1:12], members[-1]}
    assert classifier.class_sizes == {"Baking": 12, "Moons": 5}
    assert len(classifier.history) == 1
    assert bread not in draft.groups

    classifier.undo()
    assert holding(draft, BREAD[0]).label == "Baking"
    draft.core_only = False
    assert draft.examples(bread) == members[1:]


@pytest.mark.parametrize("multi_label", [False, True])
def test_only_the_texts_that_were_ticked_by_hand_are_checked(draft, multi_label):
    classifier, moons = draft.classifier, holding(draft, MOONS[0])
    classifier.multi_label, moons.name = multi_label, "Moons"
    draft.ticks |= {MOONS[0]: True, PARCELS[0]: True}
    draft.accept([moons])
    draft.reject(holding(draft, PARCELS[0]))
    texts = [*MOONS[:2], *PARCELS[:2], "n/a"]
    stored = stored_labels(store_of(classifier).snapshot(), hashes := digests(texts))
    assert [stored[digest].held for digest in hashes] == [{"Moons"}] * 2 + [{None}] * 3
    assert [bool(stored[digest].checked) for digest in hashes] == [True, False, True, False, False]


def test_steering_leaves_accepted_and_renamed_groups_alone(draft):
    holding(draft, MOONS[0]).name = "Moons"
    draft.accept([holding(draft, PARCELS[0])])
    draft.regroup(more=True)
    moons = holding(draft, MOONS[0])
    assert set(draft.members(moons)) == set(MOONS)
    assert moons.name == "Moons"
    assert not {text for group in draft.groups for text in draft.members(group)} & set(PARCELS)

    merged = draft.merge([holding(draft, BREAD[0]), moons])
    assert merged.name == "Moons"
    draft.split(merged)
    draft.drop(holding(draft, MOONS[0]))
    assert not {text for group in draft.groups for text in draft.members(group)} & set(MOONS)


def test_a_text_that_somebody_has_decided_meanwhile_is_not_stored(draft):
    bread = holding(draft, BREAD[0])
    bread.name, shown = "Baking", draft.examples(bread)
    draft.classifier.add(shown[:1], ["Ovens"])
    draft.classifier.add_counter_examples(shown[1:2])
    draft.accept([bread])
    assert {example.text for example in draft.classifier.examples("Baking")} == set(shown[2:])


def test_names_that_would_surprise_are_told_or_refused(draft):
    moons, parcels = holding(draft, MOONS[0]), holding(draft, PARCELS[0])
    draft.classifier.add(["Where is my order?"], ["Delivery"])
    for name, words in [("No class", "not the same"), ("Delivery", "already"), ("delivery", "almost the same")]:
        parcels.name = name
        assert words in draft.warnings([parcels])[0]
    for name, words in [("DELIVERY", "two groups"), (" ", "no name")]:
        moons.name = name
        with pytest.raises(OwlError, match=words):
            draft.accept([moons, parcels])
    parcels.into = "Delivery"
    assert draft.warnings([parcels]) == []
    draft.classifier.remove_class("Delivery")
    with pytest.raises(OwlError, match="is gone"):
        draft.accept([parcels])
    assert draft.classifier.classes == []


def test_a_group_can_be_confirmed_as_no_class_or_dismissed(draft):
    draft.reject(holding(draft, "n/a"))
    assert set(draft.classifier.counter_examples) == set(NOTHING)
    draft.ticks[MOONS[0]] = False
    draft.dismiss(holding(draft, MOONS[0]))
    assert set(draft.classifier.inbox) == {*BREAD, *PARCELS, MOONS[0]}
    draft.classifier.files["survey"].delete()
    assert draft.has_lost_a_file


@pytest.mark.parametrize("multi_label", [False, True])
def test_accepting_sets_the_non_answers_apart_in_the_same_change_unless_they_were_dropped(draft, multi_label):
    classifier, moons = draft.classifier, holding(draft, MOONS[0])
    classifier.multi_label = multi_label
    changes = len(classifier.history)
    assert draft.accept([moons]).counter_examples == len(NOTHING)
    assert {answer.outcome for answer in classifier.predict(NOTHING)} == {"unknown"}
    assert len(classifier.history) == changes + 1
    assert classifier.unchecked_counts == ({moons.label: len(NOTHING)} if multi_label else {})

    classifier.undo()
    draft.drop(holding(draft, "n/a"))
    draft.accept([moons])
    assert not classifier.counter_examples


def test_the_non_answers_can_be_made_a_class(draft):
    group = holding(draft, "n/a")
    group.is_no_class, group.name = False, "Nothing to improve"
    draft.accept([holding(draft, MOONS[0])])
    draft.accept([group])
    assert not draft.classifier.counter_examples
    assert {answer.label for answer in draft.classifier.predict(NOTHING)} == {"Nothing to improve"}
