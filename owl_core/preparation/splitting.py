"""Cut a text into sentences."""

import re


def sentences(prepared: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?]) |\n", prepared) if part]
