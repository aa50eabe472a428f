import random

import pytest

from owl_core.preparation import mask, may_name_someone

DETAILS = {
    "email": [
        "maria.g@example.com", "sean.o'neill+shop@mail.example.co.uk", "jürgen@bücher.example", "иван@пример.рф",
        "kim (at) example (dot) org", "kim at example dot org", "kim @ example.org", "kim%40example.org",
    ],
    "phone": [
        "07700 900123", "+44 (0)20 7946 0958", "(202) 555-0143", "202.555.0143 x12", "2025550143", "555-0143",
        "030/123456", "01.23.45.67.89", "+81 3-1234-5678", "612 34 56 78",
    ],
    "card": [
        "4111 1111 1111 1111", "4111111111111111", "3782-822463-10005", "5555\n5555\n5555\n4444",
        "4111, 1111, 1111, 1111",
    ],
    "account": [
        "GB82WEST12345698765432", "GB82 WEST 1234 5698 7654 32", "NL91-ABNA-0417-1643-00", "NO93 8601 1117 947",
        "MT84 MALT 0110 0001 2345 MTLC AST0 01S",
    ],
    "address": [
        "14 Elm Road, Leeds LS6 2AB", "Flat 3, 9 Queen's Gardens, London SW1A 1AA", "12 Kingsway, Hove BN3 4TQ",
        "M1 1AE", "742 N. Maple Ave, Apt 4B, Springfield, IL 62704-1234", "24 Sussex Dr, Ottawa, ON K1M 1M4",
        "PO Box 12, Reno, NV 89501",
        "Berliner Straße 5a, 80331 München", "8 rue de la République, 69001 Lyon", "Calle de Alcalá 42, 28014 Madrid",
        "Keizersgracht 12, 1015 CJ Amsterdam", "〒100-0001 東京都千代田区千代田1-1",
    ],
    "handle": ["@maria_g", "@li.wei88", "u/throwaway_42"],
    "link": [
        "https://www.linkedin.com/in/maria-g", "facebook.com/maria.g", "https://maria.github.io",
        "https://example.com/help?customer=maria", "www.example.org/shop/users/maria",
    ],
    "reference": [
        "48291736", "ORD-2024-001234", "1Z999AA10123456784", "550e8400-e29b-41d4-a716-446655440000", "078-05-1120",
    ],
}  # fmt: skip
FULL_WIDTH = {code: code + 0xFEE0 for code in b"0123456789@"}


@pytest.mark.parametrize("kind", DETAILS)
@pytest.mark.parametrize(
    "style",
    [str, str.lower, str.upper, lambda text: text.translate(FULL_WIDTH), lambda text: text.replace(" ", "\xa0")],
    ids=["as written", "lower case", "upper case", "full width", "no-break spaces"],
)
def test_a_detail_gets_the_mask_of_its_kind_however_it_is_written(kind, style):
    masked = {detail: mask(f"Café ½: use {style(detail)}, as before.") for detail in DETAILS[kind]}
    assert masked == dict.fromkeys(DETAILS[kind], f"Café ½: use [{kind}], as before.")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("DOB: 03/04/1981, seen 05/06/2024", "DOB: [date of birth], seen 05/06/2024"),
        ("I was born on the 3rd of April 1981.", "I was born on the [date of birth]."),
        ("née le 3 février 1981", "née le [date of birth]"),
        ("sort code 12-34-56, account no. 12345678", "sort code [account], account no. [account]"),
        ("order 2025550143 and booking QX4T7B", "order [reference] and booking [reference]"),
        ("my card ending in 4242", "my card ending in [card]"),
        ("zip code 62704", "zip code [address]"),
        ("username: kim, password: hunter2", "username: [handle], password: [password]"),
        (r"C:\Users\kim\report.txt", r"C:\Users\[handle]\report.txt"),
        (".@airline my bag is lost", ".[handle] my bag is lost"),
        ("请联系li@example.com或13812345678谢谢", "请联系[email]或[phone]谢谢"),
        ("Dr. Okafor and Mrs van der Berg were kind", "Dr. [name] and Mrs [name] were kind"),
        (
            "Dear Mr Keller, it broke. Regards, Prof. Dr. Eva Lind",
            "Dear Mr [name], it broke. Regards, Prof. Dr. [name]",
        ),
        ("My name is Dr Okafor and it broke", "My name is Dr [name] and it broke"),
        ("my name is ola nowak and I am locked out", "my name is [name] and I am locked out"),
        ("It broke.\nKind regards,\nZoë Adams", "It broke.\nKind regards,\n[name]"),
        ("Hi Ola,\nIt broke.\r\nThanks,\r\nJürgen Öst\r\n", "Hi [name],\nIt broke.\r\nThanks,\r\n[name]\r\n"),
        ("It broke. Thank you, Ola Nowak", "It broke. Thank you, [name]"),
        ("<p>Write to anna&#64;example.com</p>", "<p>Write to [email]</p>"),
        ("It broke. Ola Nowak, ola@example.com", "It broke. [name], [email]"),
        ("Ring 07700 900456. Ola Nowak", "Ring [phone]. [name]"),
        ("from: ola nowak\nsubject: printer", "from: [name]\nsubject: printer"),
    ],
)
def test_the_words_around_a_detail_show_what_it_is(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It failed on 2025-03-03 10:00:00 and again on 04/03/2025 9:15.",
        "I paid $1,250,000.00, then €25000000, for 10,000 to 19,999 units at 3.14159265 each.",
        "Fiscal years 2001-2005 and 2006, 2007, 2008, 2009 under Public Law 107-171.",
        "Flight UA1234 left at 5.30, so meet me @5pm. The PS5 1TB runs Office365, version 16.0.4266.1001.",
        "It is 2 hours down the road, and a 3 hour drive. I wrote via email 3 times.",
        "Hello Team,\nHi Outlook is down. Thanks\nExcel crashes too.",
        "See https://example.com/help/returns or www.example.com.",
        "My name is spelled wrong, the Dr said so, and MS Office crashes. Dear Customer Service, my username is wrong.",
    ],
)
def test_a_text_with_no_detail_stays_as_it_came(text):
    assert mask(text) == text


def test_masking_a_masked_text_changes_nothing():
    rng = random.Random(0)
    pieces = [
        *(detail for details in DETAILS.values() for detail in details),
        "Mr",
        "Ola Nowak",
        "dob",
        "1/2/80",
        "pin",
    ]
    for _ in range(300):
        masked = mask("".join(rng.choice(pieces) + rng.choice(["", " ", ", ", "\n", "-"]) for _ in range(4)))
        assert mask(masked) == masked


def test_a_card_number_is_masked_whatever_stands_beside_it():
    for text in ("03/04/24 4111 1111 1111 1111 12/25", "$4111111111111111", "no4111-1111-1111-1111x"):
        assert "111" not in mask(text)


def test_texts_that_may_name_someone_are_told_from_those_that_do_not():
    named = ["I spoke to Priya about it.", "Ola Nowak was rude.", "ask mr okafor", "It broke. Tom", "Ask [name]."]
    unnamed = ["My parcel is late. Where is it?", "On Monday I'm sure I sent a PDF to [email].", ""]
    assert list(filter(may_name_someone, named + unnamed)) == named
