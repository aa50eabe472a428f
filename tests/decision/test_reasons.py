import pytest

from owl_core import OwlError


def as_it_is(classifier):
    pass


def with_a_tiny_class(classifier):
    classifier.add(["Do you sell gift cards?"], ["Gift cards"])
    classifier.threshold = 0.9


CASES = {
    "accepted": (as_it_is, "The app closes when I open it", "This is “App crash”"),
    "empty": (as_it_is, " ", "empty"),
    "far": (as_it_is, "The Treaty of Westphalia ended the war", "far from every example"),
    "unusual": (as_it_is, "Get rid of my account and everything in it", "usual range"),
    "torn": (as_it_is, "It arrived broken, give me my money back", "torn between"),
    "few examples": (with_a_tiny_class, "Can I send a present to a friend?", "only 1 example"),
    "counter-example": (lambda c: c.add_counter_examples(["My car crashed"]), "My car has crashed", "My car crashed"),
    "conflict": (lambda c: c.add(["twice", "twice"], ["a", "b"]), "twice", "“a” and “b”"),
    "unsure": (lambda c: setattr(c, "threshold", 0.999), "The app closes when I open it", "not enough"),
}


@pytest.mark.parametrize("cause", CASES)
def test_the_reason_follows_from_the_evidence(support, cause):
    prepare, text, words = CASES[cause]
    prepare(support)
    explanation = support.explain(text)
    assert explanation.cause == cause
    assert words in explanation.reason


def test_a_distant_counter_example_is_not_given_as_the_reason(support):
    support.add_counter_examples(["my cat is sick"])
    explanation = support.explain("the dog barks")
    assert explanation.counter_example is not None
    assert explanation.cause == "far"


def test_a_counter_example_is_not_said_to_be_like_itself(support):
    support.add_counter_examples(["My car crashed"])
    assert "this very text" in support.explain("My car crashed").reason


def test_a_stored_example_stands_where_it_stands_among_its_class(support):
    standing = support.explain(support.examples()[0].text).standing
    assert len(standing.members) == standing.class_size == 20
    assert min(abs(member - standing.nearness) for member in standing.members) < 1e-4


def test_words_pull_toward_their_own_class_and_away_from_the_other(support):
    text = "My parcel is late so refund me"
    for label, toward, away in [("Late delivery", "late", "refund"), ("Refund request", "refund", "late")]:
        effects = {each.word: each.effect for each in support.word_effects(text, label)}
        assert list(effects) == text.split()
        assert effects[toward] > 0 > effects[away]


def test_a_long_text_is_weighed_in_runs_of_words_that_cover_it(support):
    text = " ".join(["the app crashed again today"] * 20)
    effects = support.word_effects(text)
    assert len(effects) <= 40
    assert " ".join(each.word for each in effects) == text
    with pytest.raises(OwlError, match="no class called"):
        support.word_effects("two words", "missing")


def test_the_longer_a_text_the_fewer_its_parts(support):
    assert [len(support.word_effects("a" * length + " word" * 80)) for length in (1, 49_000, 100_000)] == [27, 4, 0]


def test_whatever_its_cause_a_text_that_only_a_raised_threshold_rejects_is_said_to_be(support, incoming):
    with_a_tiny_class(support)
    support.threshold = 0.5
    support.add_counter_examples(["My car crashed"])
    texts = [*(row["text"] for row in incoming[:40]), "Do you have gift cards?", "The app crashed in my car"]
    raised = [answer.at(0.999) for answer in map(support.explain, texts) if not answer.prediction.rejected]
    rejected = [answer for answer in raised if answer.prediction.rejected]
    assert {"unsure", "few examples"} <= {answer.cause for answer in rejected}
    for answer in rejected:
        assert answer.cause not in ("unusual", "far")
        assert "99.9%" in answer.reason
