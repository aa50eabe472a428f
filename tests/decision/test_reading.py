"""Texts as they arrive: wrapped, long, mistyped, or in another language."""

import numpy as np
import pytest

from owl_core import Classifier

MAIL = (
    "Good afternoon,\n\n{}\n\nBest regards,\nA. Sample\nPurchasing, Example Ltd\n\n"
    "On Tue, 4 Feb 2025 at 10:02, Support <help@example.com> wrote:\n> Your invoice is attached."
)
CHATTER = [
    "We painted the kitchen last weekend.",
    "The neighbours have adopted two kittens.",
    "My brother is training for a marathon.",
    "It rained for most of October here.",
    "The choir meets on Thursday evenings now.",
]
GERMAN = ["Ich möchte eine Kopie meiner Rechnung", "Bitte schicken Sie mir die Rechnung", "Wo finde ich die Quittung"]


@pytest.mark.every_preset
def test_a_mail_gets_the_answer_of_its_message_as_a_query_and_as_an_example(preset, support, tickets, incoming):
    texts = [row["text"] for row in incoming[::4] if "thank" not in row["text"].lower()]
    mails, expected = [MAIL.format(text) for text in texts], support.probabilities(texts)
    np.testing.assert_allclose(support.probabilities(mails), expected, atol=1e-3)
    np.testing.assert_allclose(support.probabilities(mails, support.encoder.encode(mails)), expected, atol=1e-3)
    plain, wrapped = Classifier(preset), Classifier(preset)
    plain.add(tickets[0][::4], tickets[1][::4])
    wrapped.add([MAIL.format(text) for text in tickets[0][::4]], tickets[1][::4])
    np.testing.assert_allclose(wrapped.probabilities(texts), plain.probabilities(texts), atol=0.03)
    assert wrapped.examples()[0].text == MAIL.format(tickets[0][0])


def test_the_explanation_tells_what_was_ignored_and_weighs_only_the_rest(support):
    mail = MAIL.format("My parcel is late.")
    explanation = support.explain(mail)
    assert (explanation.text, explanation.read_as) == (mail, None)
    assert [each.text.strip() for each in explanation.passages if not each.ignored] == ["My parcel is late."]
    assert [each.word for each in support.word_effects(mail)] == ["My", "parcel", "is", "late."]


@pytest.mark.parametrize("place", [0, 3, 5])
def test_one_telling_sentence_in_a_long_message_counts(support, place):
    telling = "The app crashes when I open it."
    text = " ".join([*CHATTER[:place], telling, *CHATTER[place:]])
    [answer], [without] = support.predict([text], support.encoder.encode([text])), support.predict([" ".join(CHATTER)])
    assert (answer.label, without.outcome) == ("App crash", "unknown")
    assert support.explain(text).prediction.probability == pytest.approx(answer.probability, abs=1e-3)
    assert support.explain(" ".join([*CHATTER, telling, *CHATTER])).read_as == telling


def test_typos_are_read_as_the_words_of_the_examples(support):
    texts = {"Pasword resett": "Password reset", "Need an invocie": "Invoice copy", "Refudn wanted": "Refund request"}
    assert [answer.label for answer in support.predict(texts)] == list(texts.values())
    assert "read as “refund wanted”" in support.explain("Refudn wanted").reason


def test_a_real_word_is_not_taken_for_a_typo(support):
    explanation = support.explain("A parcel of land with a crush barrier")
    assert (explanation.read_as, explanation.prediction.rejected) == (None, True)


@pytest.mark.parametrize(
    "text", ["Mein Paket ist leider noch unterwegs", "Morgen regnet es im Gebirge", "Где мой заказ", "我的包裹在哪里"]
)
def test_a_foreign_text_gets_no_class_for_its_language_and_is_told_what_reads_it(support, text):
    support.add(GERMAN, ["Invoice copy"] * 3)
    support.threshold = 0
    [answer] = support.predict([text])
    assert (answer.label, answer.needs_encoder) == (None, "multilingual")
    assert "multilingual encoder" in support.explain(text).reason


def test_a_foreign_text_that_shares_its_words_with_a_class_is_judged_by_them(support):
    support.add(GERMAN, ["Invoice copy"] * 3)
    answers = support.predict([GERMAN[0], "Bitte schicken Sie mir eine Kopie der Rechnung"])
    assert [(answer.label, answer.needs_encoder) for answer in answers] == [("Invoice copy", None)] * 2


def test_english_codes_and_typos_are_not_called_foreign(support, incoming):
    texts = [row["text"] for row in incoming] + ["Pakage stil missng", "ERR_CONN_RESET 0x80070005", "USB-C HDMI dongle"]
    assert {answer.needs_encoder for answer in support.predict(texts)} == {None}


def test_a_product_with_a_borrowed_name_gets_its_class(support):
    support.add(
        ["Orange juice", "Pressed apple juices", "Garam masalas", "Curry powders"], ["Drinks"] * 2 + ["Spices"] * 2
    )
    answers = support.predict(["Aam Panna Nimbu Juice", "Kashmiri Mirch Masala", "Dulce de Leche"])
    assert [answer.needs_encoder for answer in answers] == [None] * 3
    assert [answer.best_label for answer in answers[:2]] == ["Drinks", "Spices"]
    assert support.predict(["MEIN PAKET IST LEIDER NOCH UNTERWEGS"])[0].needs_encoder == "multilingual"


@pytest.mark.parametrize("wrapping", ["{}", "[#48213] {}", MAIL])
def test_a_wrapping_hides_no_counter_example_and_no_conflict(support, tickets, wrapping):
    newsletter = " ".join([*CHATTER, "The app crashes when I open it.", *CHATTER])
    support.add_counter_examples([newsletter])
    support.add(["My parcel is late."] * 2, ["Late delivery", "Another"])
    causes = [support.explain(wrapping.format(text)).cause for text in (newsletter, "My parcel is late.")]
    assert causes == ["counter-example", "conflict"]
