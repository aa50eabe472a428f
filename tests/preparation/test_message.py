import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core.preparation import Passage, passages, prepare, sentences
from owl_core.utils.limits import TEXT_CHARACTERS
from owl_core.utils.text import canonical, is_blank

CONTENT = [
    "How do I center a <div>",
    "<div> is not centred",
    "Why is List<String> not a List<Object>?",
    "Is a < b the same as b > a?",
    "Should I write <br> or <br/>?",
    "What goes between <p> and </p>?",
    "Tea & biscuits at AT&T",
    "std::sort fails with [ORA-00942] at a[12]",
    "@Entity(mutable=false) is ignored",
    "Order #4411 came broken",
    "Bought on Amazon.com™ for 3 @ 12.50",
    "Hello Kitty backpack with a broken zip",
    "Hi-fi speaker, black",
    "Hello world, in Scala",
    "Best practices for backups. Best Buy refused the card.",
    "The nurses were lovely. Thank you for the kind care",
    "Two hours on hold. Thanks for nothing!",
    "It is late. I hope to get a refund.",
    "It is late. I hope you can send a good replacement.",
    "It is late. Please let me know your contact details.",
    "The toolbar is gone. Please advise how to get it back.",
    "It is late. Please let me know what to do.",
    "It is late. Can you help me with my email?",
    "It is late. I would appreciate it if you could cancel it.",
    "It is late. As regards Invoice Seven, nobody paid it.",
    "You have a fantastic, dedicated team.",
    'It shows this. "Sorry, no seats left"',
    "This is odd. I got an email by mistake, please delete my account",
    "Too much post. Please unsubscribe us from this mailing list.",
    "A breach. The email went to the wrong recipient and held confidential files.",
    "Be warned. We received this email from an external sender.",
    "Term. The recipient shall not disclose confidential or proprietary information.",
    "The parcel is lost. Sent from my office on Monday, it was never scanned.",
    "Book a trip\nFrom: Oslo\nTo: Rome\nDate: 3 March",
    "No refund yet.\nOn Monday your agent wrote:\nwe will pay in two days",
    "No refund yet. On 3 May at 10:00 your agent wrote: we will pay. Nothing came.",
    "Two things fail:\n- Printer\n- Scanner",
    "These are down\nMail Server\nSales Portal",
    "The count is wrong\n>>> len(rows)\n0",
    "At noon he fell. The City Fire Department reported it to the District Office.",
    "Support.\nAdvice.",
    "Parking,\nToilets,\nFood",
    "Please reset the password for\nJohn Smith\nSales Manager\n555-123-4567",
    "We have a new starter:\nJohn Smith\nSales Manager\n555-123-4567",
    "Hire a car\nVan: small\nDate: 3 March",
    "Thank you so much!",
    "https://example.com/only-a-link",
    "<div></div>",
    "?!",
]


@pytest.mark.parametrize("text", CONTENT)
def test_a_text_with_nothing_to_ignore_stays_whole(text):
    assert canonical(prepare(text)) == canonical(text)
    assert passages(text) == (Passage(text, ignored=False),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("I restarted it.\nThanks,\nbut it still fails", "I restarted it.\nbut it still fails"),
        ("It jams.\n\nRegards,\nSam Lee\nBuyer\n\nP.S. The toner is low", "It jams.\nP.S. The toner is low"),
        ("It jams.\n\nThanks,\nSam\n\nThe scanner jams as well.", "It jams.\nThe scanner jams as well."),
        ("It jams.\nThanks\nSam\nError 0x80070005", "It jams.\nError 0x80070005"),
        ("It jams. Please help. Windows Update Stuck.", "It jams. Windows Update Stuck."),
        ("Thanks! Password Reset", "Password Reset"),
        ("Hi, no reply yet, please help. request: 1-2345 thanks", "no reply yet, request: 1-2345 thanks"),
        (
            "> Is it plugged in?\nYes it is.\n> Any light?\nA red one.",
            "Is it plugged in?\nYes it is.\nAny light?\nA red one.",
        ),
        ("Fish &amp; chips cost &#163;9", "Fish & chips cost £9"),
        ("<p>Un<b>paid</b> bill</p><ul><li>May</li><li>June</li></ul>", "Unpaid bill\nMay\nJune"),
    ],
)
def test_content_among_courtesies_and_markup_stays(text, message):
    assert prepare(text) == message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Thank you!\n\nOn 3 May 2025 at 10:00, Al wrote:\n> Your card is on its way.", "Thank you!"),
        ("Thank you!\n\nSent from my iPhone", "Thank you!"),
        ("[#123] https://example.com/a", "[#123] https://example.com/a"),
        ("> The lift is stuck", "The lift is stuck"),
        ("From: a@example.com\nTo: b@example.com\nSubject: Lift\n\nHi,\nIt is stuck", "Lift\nIt is stuck"),
        ("Lift\nFrom: Al\nSent: Monday\nSubject: FW: Lift\n\nIt is stuck", "Lift\nLift\nIt is stuck"),
        ("FYI\n\nFrom: Al\nSent: Monday\nSubject: Lift\n\nIt is stuck", "Lift\nIt is stuck"),
    ],
)
def test_where_nothing_would_be_left_the_next_best_part_stays(text, message):
    assert prepare(text) == message


@pytest.mark.parametrize(
    ("form", "read"),
    [
        ("Name: Eva Roth\nEmail: eva@example.org\nPhone: +44 20 7946 0123\nMessage: {}", "{}"),
        ("Name: Eva Roth Email: eva@example.org Message: {}", "{}"),
        ("First Name: Eva | Last Name: Roth | Phone Number: 555-0123 | Your Message: {}", "{}"),
        ("name:\neva\n\ne-mail:\neva@example.org\n\nphone:\n\ncomments:\nHello,\n{}\n\nRegards,\nEva", "{}"),
        ("**Name:** Eva\n**Enquiry:** {}\n**Email:** eva@example.org", "{}"),
        ("<p><b>Name:</b> Eva</p><p><b>E-Mail:</b> eva@example.org</p><p><b>Nachricht:</b> {}</p>", "{}"),
        ("Name: Eva Email: eva@example.org Subject: Kettle Message: {}", "Kettle {}"),
        ("From: Eva <eva@example.org>\nSubject: Kettle\nMessage: {}", "Kettle {}"),
        ("Email: eva@example.org\nProduct: Kettle\nMessage: {}", "Product: Kettle {}"),
        ("Email: eva@example.org\nPhone: Galaxy S24\nMessage: {}", "Phone: Galaxy S24 {}"),
        ("Name: spelled wrong again\nEmail: bounces\nMessage: {}", "Name: spelled wrong again Email: bounces {}"),
        ("Name: TypeError\nMessage: {}", "Name: TypeError {}"),
        ("Email: eva@example.org\nMessage: {} Error Message: E4", "{} Error Message: E4"),
    ],
)
def test_a_contact_form_is_read_without_its_field_names_and_the_senders_details(form, read):
    for message in ("My kettle leaks.", "Heating broken in flat 12"):
        assert canonical(prepare(form.format(message))) == read.format(message)


def test_emoji_are_spelled_once_whatever_their_skin_tone():
    assert prepare("👍👍🏽 👍") == prepare("👍") == "thumbs up"
    assert prepare("late again😡😡") == "late again enraged face"


def test_passages_show_what_was_ignored():
    assert passages("<p>Hi Al,</p><p>The lift is stuck 😡</p><p>Thanks, Bo</p>") == (
        Passage("Hi Al,\n", ignored=True),
        Passage("The lift is stuck 😡\n", ignored=False),
        Passage("Thanks, Bo", ignored=True),
    )


def test_sentences_end_at_stops_and_lines_but_not_at_titles():
    assert sentences("Dr. Lee paid 3.50 twice. Why?\nNo answer") == ["Dr. Lee paid 3.50 twice.", "Why?", "No answer"]


PIECES = [
    *["Hi", "Thanks", "Best", "regards", "Sam", "İ", "but", "card", "FYI", "this email", "confidential", "sender"],
    *[" ", " ", "\n", "\r", ",", ".", ":", "-", "--", ">", "©", "👍", "\ufe0f", "\u200b", "\x00", "12", "@al"],
    *["<p>", "</p>", "<br>", "&nbsp;", "&#1;", "From:", "Subject:", "On 1 May 10:00", "wrote:", "http://a.b", "[#1]"],
]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=14).map("".join)))
def test_any_text_leaves_something_and_its_passages_agree(text):
    prepared, runs = prepare(text), passages(text)
    assert is_blank(text) or not is_blank(prepared)
    if "<" not in text and "&" not in text:
        assert canonical("".join(run.text for run in runs)) == canonical(text)
    if text.isascii() and "&" not in text:
        assert prepared.split() == " ".join(run.text for run in runs if not run.ignored).split()


@pytest.mark.parametrize(
    "piece",
    [
        *["<div>", "<a ", "<br><!--", "On 1 a ", "\n ", "a@", "-", "_", "[#", "From: ", "Re: ", "www.", "1 ", "> "],
        *["\nFrom: a@b.c\nSubject: x", "\nOn 1 May 2025 10:00 Al wrote:", "Name: a Email: Message: "],
    ],
)
def test_the_longest_text_is_prepared_whatever_it_repeats(piece):
    """A pattern that is quadratic would take hours."""
    opening = "Hi, it fails.\nThanks -- wrote: "
    assert "it fails" in prepare(opening + piece * ((TEXT_CHARACTERS - len(opening)) // len(piece)))


def test_a_plain_text_imports_no_library():
    code = (
        "import sys; from owl_core.preparation import prepare; prepare('Hi,\\nmy café card is lost: help');"
        "assert not {'emoji', 'selectolax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_encoder_reads_the_prepared_text(encoder):
    wrapped = "Hello,\n\nMy card is lost.\n\nKind regards,\nSam"
    np.testing.assert_array_equal(encoder.encode([wrapped]), encoder.encode_prepared(["My card is lost."]))
    assert not np.allclose(encoder.encode([wrapped]), encoder.encode_prepared([wrapped]), atol=1e-3)


def test_an_endless_joined_emoji_is_spelled():
    assert prepare("👩\u200d" * 50_000).startswith("woman")
