"""`wrappings.txt` holds model-written ways in which a message arrives, one a line, with `{}` for the message."""

from pathlib import Path

import pytest

from owl_core.preparation import prepare
from owl_core.utils.text import canonical

LINES = Path(__file__).with_name("wrappings.txt").read_text(encoding="utf-8").splitlines()
WRAPPINGS = [line.replace("\\n", "\n") for line in LINES]
MESSAGES = ["My card was declined at the shop.", "how do I top up with a cheque?", "Error E-4012 on order 88231."]


@pytest.mark.parametrize("wrapping", WRAPPINGS, ids=range(1, len(WRAPPINGS) + 1))
def test_a_wrapping_leaves_the_message_alone(wrapping):
    assert [prepare(wrapping.replace("{}", message)) for message in MESSAGES] == MESSAGES


def test_windows_line_ends_change_nothing():
    texts = [wrapping.replace("{}", MESSAGES[0]).replace("\n", "\r\n") for wrapping in WRAPPINGS]
    assert set(map(prepare, texts)) == {MESSAGES[0]}


@pytest.mark.parametrize("message", MESSAGES)
def test_flattened_lines_never_lose_the_message_and_mostly_lose_the_wrapping(message):
    prepared = [prepare(canonical(wrapping.replace("{}", message))) for wrapping in WRAPPINGS if "\n" in wrapping]
    assert all(message in text for text in prepared)
    assert prepared.count(message) >= 0.8 * len(prepared)
