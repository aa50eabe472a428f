"""Classes that have a name or a description, and no examples."""

import pytest

from owl_core import Classifier, OwlError

HOURS, QUESTION = "Opening hours", "What are your opening hours on Sunday?"


@pytest.mark.every_preset
def test_names_alone_classify_and_reject(preset):
    classifier = Classifier(preset)
    for name in (HOURS, "Refund request", "Password reset"):
        classifier.describe_class(name)
    answers = classifier.predict([QUESTION, "I need to reset my password", "Saturn has rings", "asdf qwer"])
    assert [answer.label for answer in answers] == [HOURS, "Password reset", None, None]
    assert "has no examples yet" in classifier.explain(QUESTION).reason


def test_a_description_speaks_for_a_name_that_says_nothing(support):
    with pytest.raises(OwlError, match="Describe the class"):
        support.describe_class("007")
    support.describe_class("007", "What time does the shop open or close?")
    assert support.predict(["When does your shop open?"])[0].label == "007"
    with pytest.raises(OwlError, match="Describe the class"):
        support.describe_class("007", " ")


def test_it_is_provisional_exactly_while_it_has_no_examples(tmp_path):
    with Classifier.open(tmp_path / "shop.owl") as classifier:
        classifier.describe_class(HOURS, "When the shop is open")
        assert (classifier.class_sizes, classifier.examples()) == ({HOURS: 0}, [])
        classifier.add([QUESTION], [HOURS])
        assert classifier.class_sizes == {HOURS: 1}
        classifier.remove_examples([example.id for example in classifier.examples()])
    with Classifier.open(tmp_path / "shop.owl") as classifier:
        assert (classifier.class_sizes, classifier.descriptions) == ({HOURS: 0}, {HOURS: "When the shop is open"})


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c.remove_class(HOURS),
        lambda c: c.rename_class(HOURS, "Hours"),
        lambda c: c.merge_classes([HOURS], "App crash"),
        lambda c: c.merge_classes([HOURS, "App crash"], "Both"),
        lambda c: c.merge_classes(["App crash"], HOURS),
    ],
)
def test_every_change_to_a_class_works_on_it_and_loses_no_example(support, change):
    support.describe_class(HOURS, "When the shop is open")
    before = support.class_sizes
    change(support)
    assert support.class_sizes != before
    assert len(support.examples()) == sum(support.class_sizes.values()) == 240
    support.undo()
    assert support.class_sizes == before


def test_the_checks_take_no_name_for_an_example(support):
    support.describe_class(HOURS)
    support.describe_class("Gift cards")
    health = support.health()
    assert not health.duplicates
    assert {each.label for each in health.needing_examples} >= {HOURS, "Gift cards"}
    assert support.evaluate_hiding([HOURS]).coverage > 0.5
    assert support.impact([QUESTION], HOURS).inbox_taken == 0
    with pytest.raises(OwlError, match="no example"):
        support.remove_examples([0])


def test_nothing_calls_a_name_an_example():
    classifier = Classifier()
    classifier.describe_class(HOURS)
    [nearest] = classifier.explain(QUESTION).scores[0].neighbours
    assert "no examples yet" in nearest.text
    with pytest.raises(OwlError, match="labelled file"):
        classifier.evaluate_hiding([])


@pytest.mark.parametrize("into", ["Damaged item", "A new class"])
def test_a_merge_keeps_the_description(support, into):
    support.describe_class("App crash", "The program stops")
    support.merge_classes(["App crash"], into)
    assert support.descriptions == {into: "The program stops"}
