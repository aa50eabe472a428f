"""Generated texts that belong to no class, slips of the keyboard, and class names that say nothing."""

import string
from collections.abc import Callable

import numpy as np

_KEYBOARD_ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_OPENINGS = ["hi", "hello", "hey there", "ok", "excuse me", "quick question", "i want to know", "can u tell me", "so"]
_ENDINGS = ["pls", "please", "thanks", "thx", "asap", "??", "...", "if possible", "let me know"]
_EMPTY_NAMES = ["class", "group", "category", "topic", "cluster", "label", "type", "cat", "intent", "c", "t", "code"]


def gibberish(random: np.random.Generator, count: int) -> dict[str, str]:
    """Return keyboard mashes, random letters, runs of symbols and bare numbers, each with the number of its kind."""

    def drawn(alphabet: str, most: int) -> str:
        return "".join(random.choice(list(alphabet), random.integers(1, most + 1)))

    def words(alphabet: str) -> str:
        return " ".join(drawn(alphabet, 8) + drawn(alphabet, 3) for _ in range(random.integers(1, 7)))

    kinds: list[Callable[[], str]] = [
        lambda: words(string.ascii_lowercase),
        lambda: words(_KEYBOARD_ROWS[random.integers(3)]),
        lambda: words(string.ascii_letters + string.digits),
        lambda: drawn(string.punctuation, 8),
        lambda: drawn(string.ascii_lowercase + "?!.", 1) * int(random.integers(1, 12)),
        lambda: drawn(string.digits, 12),
        lambda: drawn(string.digits, 4) + drawn(".,-/: ", 1) + drawn(string.digits, 4),
    ]
    return {draw(): str(kind) for kind, draw in enumerate(kinds) for _ in range(count // len(kinds))}


def mistyped(random: np.random.Generator, text: str) -> str:
    """Add typing mistakes to a text, and perhaps a greeting, as in a live chat."""

    def slip(word: str) -> str:
        at, wrong = random.integers(1, len(word) - 1), random.choice(list(string.ascii_lowercase))
        slips = [word[at + 1], word[at] * 2 + word[at + 1], word[at + 1] + word[at], wrong + word[at + 1]]
        return word[:at] + str(slips[random.integers(len(slips))]) + word[at + 2 :]

    words = [slip(word) if len(word) > 3 and random.random() < 0.2 else word for word in text.split()]
    before, after = (random.choice(some) if random.random() < 0.3 else "" for some in (_OPENINGS, _ENDINGS))
    return " ".join([before, *words, after]).strip()


def meaningless_names(count: int) -> list[list[str]]:
    """Return families of names such as `A`, `B`, … and `topic 1`, `topic 2`, …, each with `count` names."""
    letters = [string.ascii_uppercase[number % 26] * (1 + number // 26) for number in range(count)]
    return [letters, *([f"{word} {number + 1}" for number in range(count)] for word in _EMPTY_NAMES)]
