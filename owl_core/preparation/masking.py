"""Replace personal details by masks that say what they hide."""

import re

_PATTERNS = {
    "email": r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}",
    "account": r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b",
    "card": r"\b\d(?:[ -]?\d){12,18}\b",
    "phone": r"(?:\+|\b0)\d(?:[ -]?\d){8,12}\b",
    "date of birth": r"(?<=date of birth )\d[\d/.-]{5,9}",
}


def mask(text: str) -> str:
    """Return the text with each personal detail replaced by a mask, such as `[phone]`."""
    for kind, pattern in _PATTERNS.items():
        text = re.sub(pattern, f"[{kind}]", text)
    return text


def may_name_someone(text: str) -> bool:
    """Say whether the text has words that are capitalised like a person's name."""
    return bool(re.search(r"\b[A-Z][a-z]+ [A-Z][a-z']", text))
