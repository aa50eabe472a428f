"""Model-written ways in which a message arrives, one a line, with `{}` for the message.

`outlook.txt` holds the replies whose header looks the same as that of a forward, and `wrappings.txt` all the others.
"""

from pathlib import Path

import pytest

from owl_core.preparation import prepare
from owl_core.utils.text import canonical


def read(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


WRAPPINGS, OUTLOOK = read("wrappings.txt"), read("outlook.txt")
MESSAGES = ["My card was declined at the shop.", "how do I top up with a cheque?", "Error E-4012 on order 88231."]


@pytest.mark.parametrize("wrapping", WRAPPINGS, ids=range(1, len(WRAPPINGS) + 1))
def test_a_wrapping_leaves_the_message_alone(wrapping):
    assert [prepare(wrapping.replace("{}", message)) for message in MESSAGES] == MESSAGES


@pytest.mark.parametrize("wrapping", OUTLOOK, ids=range(1, len(OUTLOOK) + 1))
def test_the_mail_under_an_outlook_header_is_read_unless_the_writer_has_a_message_of_their_own(wrapping):
    assert [prepare(wrapping.replace("{}", message)) for message in MESSAGES[:2]] == MESSAGES[:2]
    for note in ("Another for billing", "I think this customer needs a call"):
        own, _subject, body = prepare(wrapping.replace("{}", note)).split("\n")
        assert own == note
        assert body in wrapping.rpartition("\n")[2]


def test_windows_line_ends_change_nothing():
    texts = [wrapping.replace("{}", MESSAGES[0]).replace("\n", "\r\n") for wrapping in WRAPPINGS]
    assert set(map(prepare, texts)) == {MESSAGES[0]}


@pytest.mark.parametrize("message", MESSAGES)
def test_flattened_lines_never_lose_the_message_and_mostly_lose_the_wrapping(message):
    prepared = [prepare(canonical(wrapping.replace("{}", message))) for wrapping in WRAPPINGS if "\n" in wrapping]
    assert all(message in text for text in prepared)
    assert prepared.count(message) >= 0.8 * len(prepared)
