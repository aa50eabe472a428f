"""The library's messages, as they should read in a browser."""

import re

_CONTROLS = {
    "--header": "“First row” under “Reading options”",
    "--no-header": "“First row” under “Reading options”",
    "--encoding": "“Encoding” under “Reading options”",
    "--shape column-per-class": "“One column per class”",
    "--shape file-per-class": "“One file per class”",
    "--text-column": "“Column of texts”",
    "--label-column": "“Column of classes”",
    "set decimal to “comma” (--decimal comma)": "set “Decimal mark” to “Comma” under “Options”",
    "set dates to “day-first” (--dates day-first)": "set “Dates” to “Day first” under “Options”",
}
# A remedy ends its sentence, which tells it from the same words in a quoted text.
_REMEDY = re.compile(rf"(?<= )({'|'.join(map(re.escape, _CONTROLS))})(?=\.|$)")


def with_controls(message: str) -> str:
    """Name the page's control where a message names a command's option."""
    return _REMEDY.sub(lambda remedy: _CONTROLS[remedy[0]], message)
