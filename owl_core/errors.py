"""The one error that OWL raises on purpose, and the message that an error or a note carries."""

from enum import StrEnum
from typing import Self


class Option(StrEnum):
    """A command-line option that an error message recommends. The app shows the name of its own control instead."""

    HEADER = "--header"
    NO_HEADER = "--no-header"
    ENCODING = "--encoding"
    SHEET = "--sheet"
    COLUMN_PER_CLASS = "--shape column-per-class"
    FILE_PER_CLASS = "--shape file-per-class"
    LABELLED = "--shape labelled"
    FRAME = "--shape frame"
    TEXT_COLUMN = "--text-column"
    LABEL_COLUMN = "--label-column"
    SINGLE_LABELS = "--single-labels"
    MULTI_LABEL = "--multi-label"
    NOT_CODED = "--blank-rows not-coded"
    NO_CLASS = "--blank-rows no-class"
    CONFLICTS = "--conflicts"
    DECIMAL_COMMA = "decimal to “comma” (--decimal comma)"
    DAY_FIRST = "dates to “day-first” (--dates day-first)"


class Message(str):
    """A string that keeps the `parts` it was joined from, so that each `Option` among them can be reworded."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        message = super().__new__(cls, "".join(parts))
        message.parts = tuple(each for part in parts for each in (part.parts if isinstance(part, Message) else [part]))
        return message


class OwlError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""

    def __init__(self, *parts: str) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)
