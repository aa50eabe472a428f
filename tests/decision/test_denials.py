"""A text is never accepted as its opposite, and a harmless negation costs it nothing."""

import pytest

from owl_core import Classifier

EXAMPLES = {
    "Praise": ["The guide was friendly", "The tour was interesting", "The bus was comfortable", "A wonderful day out"],
    "Complaint": ["The driver was rude", "The museum was boring", "The hotel was noisy", "The boat was not safe"],
    "Refund": ["I want a refund", "Please refund my ticket", "Give me my money back", "Can I get a refund?"],
    "Missing tickets": ["My tickets have not arrived", "The tickets never came", "Where are my tickets?"],
    "Food": ["The food was tasty", "Lovely meals", "The soup was delicious", "Lunch was excellent"],
}


def taught(examples, **options):
    classifier = Classifier(**options)
    classifier.add([text for texts in examples.values() for text in texts], [k for k, v in examples.items() for _ in v])
    return classifier


@pytest.fixture(scope="module")
def tours():
    return taught(EXAMPLES)


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("The guide was not friendly", "Praise"),
        ("The tour wasn’t very interesting", "Praise"),
        ("The bus was far from comfortable", "Praise"),
        ("The guide was anything but pleasant", "Praise"),
        ("An unfriendly guide", "Praise"),
        ("The driver was never rude", "Complaint"),
        ("The hotel was not noisy at all", "Complaint"),
        ("I don't want a refund", "Refund"),
        ("I changed my mind, so there is no need to refund my ticket", "Refund"),
        ("My tickets have arrived", "Missing tickets"),
    ],
)
def test_a_denial_is_unsure_and_the_reason_quotes_what_it_denies(tours, text, opposite):
    explanation = tours.explain(text)
    assert (explanation.prediction.outcome, explanation.denied_labels) == ("unsure", (opposite,))
    assert explanation.denies in EXAMPLES[opposite]
    assert f"“{explanation.denies}”, an example of “{opposite}”, but seems to say the opposite" in explanation.reason


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The tour couldn't have been better", "Praise"),
        ("I can't fault the friendly guide", "Praise"),
        ("The guide was not only friendly but funny", "Praise"),
        ("The boat was really not safe", "Complaint"),
        ("I can't get a refund", "Refund"),
        ("Please refund my unwanted ticket", "Refund"),
        ("I want an unconditional refund", "Refund"),
        ("The driver shouldn't have been rude", "Complaint"),
        ("You haven't refunded me yet", "Refund"),
        ("Have my tickets arrived?", "Missing tickets"),
        ("The food was not tasty", "Food"),
        ("The soup was awful", "Food"),
    ],
)
def test_a_text_that_agrees_with_its_class_or_is_about_its_topic_keeps_it(tours, text, label):
    assert tours.predict([text])[0].label == label


def test_a_negation_in_a_long_message_without_punctuation_denies_nothing(tours):
    text = (
        "hello tour not booked ticket refund request monday morning please refund ticket "
        "money back bank account booking number attached thanks"
    )
    assert tours.predict([text])[0].label == "Refund"


def test_what_is_yet_to_happen_has_not_happened():
    classifier = taught({"Still waiting": ["I am yet to receive my PIN", "We have yet to receive the PIN"]})
    assert classifier.predict(["I haven't received my PIN"])[0].label == "Still waiting"
    assert classifier.explain("I have received my PIN").denied_labels == ("Still waiting",)


def test_a_denial_that_becomes_an_example_teaches_its_paraphrases():
    classifier, text = taught({"Praise": EXAMPLES["Praise"]}), "The guide was really not friendly"
    assert classifier.predict([text])[0].outcome == "unsure"
    classifier.add(["The guide was not friendly"], ["Praise"])
    assert classifier.predict([text])[0].label == "Praise"


def test_a_class_with_no_words_but_praise_can_be_compared():
    assert taught({"Praise": ["Great", "Very good"]}).explain("It was not purple").denied_labels == ()


@pytest.mark.parametrize("other", ["The soup was delicious", "We had some lunch"])
def test_with_several_classes_only_the_denied_one_is_lost(other):
    classifier = taught({name: EXAMPLES[name] for name in ("Refund", "Food", "Missing tickets")}, multi_label=True)
    assert set(classifier.predict([f"{other}. I want a refund."])[0].labels) == {"Food", "Refund"}
    explanation = classifier.explain(f"{other}. I don't want a refund.")
    assert (explanation.prediction.labels, explanation.scores[0].label) == (("Food",), "Food")
    assert "opposite" in explanation.reason


def test_tickets_that_say_what_failed_are_no_denials_of_their_class(tickets, incoming):
    with Classifier() as desk:
        desk.add(*tickets)
        known = [row["text"] for row in incoming if row["expected"] in desk.classes]
        rejected = [text for text, answer in zip(known, desk.predict(known), strict=True) if answer.label is None]
        assert [text for text in rejected if desk.explain(text).denied_labels] == []
