"""Find the header and the data among rows of cells, and note anything that was left out or assumed.

Each decision takes the whole file into account. The file is read in several passes that keep only counts, so memory
does not grow with its length.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.columns import distinct, is_familiar, listed
from owl_core.tables.formats.base import TableFile, chunked
from owl_core.tables.source import Origin, Places, Source
from owl_core.utils import limits
from owl_core.utils.text import counted, has_letter

_MOST_TITLES = 10
_WORDS_IN_A_SENTENCE = 4
_MOST_FOOTER_ROWS = 12

_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")
_SALESFORCE = re.compile(r"Copyright \S+ [\d-]+ salesforce\b|Confidential Information - Do Not Distribute", re.I)
_TOTAL = re.compile(
    r"(?P<first>(Grand )?Totals?( \([\d,.]+ records?\))?)?( ?(Sum|Count|Avg|Max|Min|Unique))?( [^\s\d]*\d\S*)*"
)


@dataclass(slots=True)
class Row:
    """The cells of one row, and the line of the file that it starts on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that aren't blank."""
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()

    @property
    def has_familiar_name(self) -> bool:
        return any(map(is_familiar, self.cells))


Rows = Callable[[], Iterator[Row]]
"""A file's rows. Each call starts a new pass from the top."""


def top_row(rows: Rows) -> Row:
    """Return the row that the table starts with, below any titles. `rows` are those that aren't empty."""
    head = list(islice(rows(), _MOST_TITLES + 1))
    first = head[0]
    if first.has_familiar_name:  # A title may be a usual name too, such as "Feedback", but it stands alone.
        below = next((row for row in head if row.filled > 1), first)
        return below if first.filled == 1 and sum(map(is_familiar, below.cells)) > 1 else first
    for position, row in enumerate(head[1:], start=1):
        below_titles = all(above.filled < row.filled for above in head[:position])
        if below_titles and (row.has_familiar_name or (first.filled == 1 and is_grid(islice(rows(), position, None)))):
            return row
        after_a_gap = row.line > head[position - 1].line + 1
        if after_a_gap and len(row.cells) == 1 and row.has_familiar_name:
            return row
    return first


def is_header(top: Row, below: Iterable[Row]) -> bool:
    """Tell whether the top row holds column names rather than data.

    It is data if one of its cells occurs again in the same column, or if its only cell is a sentence.
    """
    if top.cells == ["text", "label"]:  # OWL's own header, whatever its texts and classes are called.
        return True
    recurring: set[str] = set()
    repeated = False
    for row in below:
        if row.cells == top.cells:
            repeated = True
        else:
            recurring.update([name for name, cell in zip(top.cells, row.cells, strict=False) if name == cell != ""])
    if any(is_familiar(name) for name in top.cells if name not in recurring):
        return True
    if len(top.cells) == 1 and len(top.cells[0].split()) >= _WORDS_IN_A_SENTENCE:
        return False
    return not any(map(str.strip, recurring)) and not repeated


def is_grid(rows: Iterable[Row]) -> bool:
    """Tell whether rows form a real table, rather than sentences that were split at their commas.

    The rows must all be equally wide, and no cell after the first may start with a space.
    """
    count, widths = 0, set()
    for row in rows:
        count += 1
        widths.add(len(row.cells))
        if len(widths) > 1 or any(cell.startswith(" ") for cell in row.cells[1:]):
            return False
    return count > 2


def lay_out(rows: Rows, origin: Origin, source: Source, dtype: type = str, notes: Sequence[str] = ()) -> TableFile:
    """Make a table of rows that may have titles above them and a footer below, and may have no header."""
    name, header, notes = origin.name, source.options.header, list(notes)
    last_filled, last_with_cells, footer = _end(rows, source)
    if footer:
        notes.append(f"Left out the footer below the table in {name} ({origin.places(footer)}).")

    def filled() -> Iterator[Row]:
        return (row for row in rows() if not row.is_empty and row.line <= last_filled)

    survey_header = None if header is False else _survey_header(list(islice(filled(), _MOST_TITLES + 3)))
    top, more_header = survey_header or (next(filled()) if header is False else top_row(filled), [])
    if more_header:
        header = True
        notes.append(f"Read {origin.places(more_header)} of {name} as part of the survey's header.")
    one_column = len(top.cells) == 1  # Then an empty row is an empty text, and keeps its place.
    header_end, last = max([top.line, *more_header]), last_with_cells if one_column else last_filled

    def below() -> Iterator[Row]:
        return (row for row in rows() if header_end < row.line <= last)

    def data() -> Iterator[Row]:
        return (row for row in below() if one_column or not row.is_empty)

    has_header = is_header(top, data()) if header is None else header
    names, first = (top.cells, []) if has_header else ([""] * len(top.cells), [top])
    body = _Body(top, unused={place for place, name in enumerate(names) if not name.strip()})
    for row in chain(first, below()):
        body.add(row)

    if not body.size:
        remedy = Message("Add one text a row below them, or if these are data, use ", Option.NO_HEADER, ".")
        raise OwlError(f"{name} has column names ({listed(names)}) but no rows. ", remedy)
    _check_widths(body, origin)
    columns = _columns(names, body.unused)
    if titles := [row.line for row in takewhile(lambda row: row.line < top.line, filled())]:
        notes.append(f"Left out the title above the table in {name} ({origin.places(titles)}).")
    if empty := body.empty.count:
        notes.append(f"Left out {counted(empty, 'empty row')} of {name} ({body.empty.in_words(origin.unit)}).")
    if header is None and not has_header:
        read = f"{name} seems to have no column names, so {origin.unit} {top.line} was read as data."
        notes.append(Message(read, " If not, use ", Option.HEADER, "."))
    is_doubtful = header is None and has_header and not top.has_familiar_name and not _stands_over_numbers(top, data())
    if is_doubtful:
        read = f"Read {origin.at(top.line)} as the column names: {listed(columns)}."
        notes.append(Message(read, " If it is data, use ", Option.NO_HEADER, "."))

    def chunks() -> Iterator[pd.DataFrame]:
        for chunk in chunked(chain(first, data()), body.size, source):
            cells = {
                column: [row.cells[place] if place < len(row.cells) else "" for row in chunk]
                for column, place in columns.items()
            }
            yield pd.DataFrame(cells, [row.line for row in chunk], dtype=dtype)

    return TableFile(body.size, chunks, origin, tuple(notes), top.line if is_doubtful else None)


def _end(rows: Rows, source: Source) -> tuple[int, int, list[int]]:
    """Return the table's last line that isn't empty, its last with any cells, and the lines of a footer below it."""
    tail, last_with_cells = deque[Row](maxlen=_MOST_FOOTER_ROWS), 0
    for above, row in enumerate(rows()):
        source.check_rows(above)
        if any(row.cells[limits.COLUMNS :]):
            limits.check_columns(len(row.cells), source.name)
        if not row.is_empty:
            tail.append(row)
        last_with_cells = row.line if row.cells else last_with_cells
    if not tail:
        raise OwlError(f"{source.name} is empty. It needs a line of column names, and then one text a row.")
    footer = _footer(list(tail))
    last = tail[-len(footer) - 1].line
    return last, last if footer else last_with_cells, footer


def _survey_header(head: list[Row]) -> tuple[Row, list[int]] | None:
    """Return the column names of a Qualtrics or SurveyMonkey export, and the lines of its other header rows."""
    for top, second, third in zip(head, head[1:], [*head[2:], Row(0, [])], strict=False):
        pairs = list(zip(top.cells, second.cells, strict=False))
        if any(cell.startswith('{"ImportId":') for cell in third.cells):
            return top, [second.line, third.line]
        if {("StartDate", "Start Date"), ("ResponseId", "Response ID")} & set(pairs):
            return top, [second.line]  # Qualtrics' workbooks have no third row.
        is_surveymonkey = ("Respondent ID", "") in pairs or (
            "Open-Ended Response" in second.cells and not second.cells[0]
        )
        if is_surveymonkey and top.filled > 1 and len(top.cells) == len(second.cells):
            names, question = [], ""
            for name, part in zip(top.cells, second.cells, strict=True):
                question = name or question  # It stands only over its first column.
                names.append(name if part in ("", "Response", "Open-Ended Response") else f"{question}: {part}")
            return Row(top.line, names), [second.line]
    return None


def _footer(tail: list[Row]) -> list[int]:
    """Return the lines that end a Salesforce report: its totals or its name, the copyright, and who ran it."""
    for position, row in enumerate(tail[2:], start=2):
        if _SALESFORCE.match("".join(row.cells).strip()) and all(below.filled == 1 for below in tail[position:]):
            above = _totals(tail[1:position]) or [each for each in [tail[position - 1]] if each.filled == 1]
            return [each.line for each in above + tail[position:]]
    return []


def _totals(rows: list[Row]) -> list[Row]:
    """Return the rows of totals at the end of a report, such as “Total, Sum, 120” followed by “Count, 2”."""
    for position in reversed(range(len(rows))):
        if not (match := _TOTAL.fullmatch(" ".join(" ".join(rows[position].cells).split()))):
            break
        if match["first"]:
            return rows[position:]
    return []


@dataclass(slots=True)
class _Body:
    """Statistics of the rows below the header, gathered in one pass."""

    top: Row
    unused: set[int]
    """The positions of the columns that have no name, and in which no value has been seen so far."""
    size: int = 0
    widths: set[int] = field(default_factory=set)
    overflows: bool = False
    """Whether a row has something beyond the header's last column."""
    empty: Places = field(default_factory=Places)
    first_ragged: Row | None = None
    more_ragged: Places = field(default_factory=Places)

    def add(self, row: Row) -> None:
        width = len(self.top.cells)
        if width > 1 and row.is_empty:
            self.empty.add(row.line)
            return
        self.size += 1
        self.widths.add(len(row.cells))
        if self.unused:
            self.unused -= {place for place, cell in enumerate(row.cells) if cell}
        if len(row.cells) != width and not row.is_empty:
            if self.first_ragged:
                self.more_ragged.add(row.line)
            self.first_ragged = self.first_ragged or row
            self.overflows |= any(map(str.strip, row.cells[width:]))

    @property
    def differs_by_trailing_delimiters(self) -> bool:
        """Whether the header and the rows differ in width only because one of them ends in empty cells."""
        unmet_names = self.top.cells[min(self.widths) :]
        return len(self.widths) == 1 and not self.overflows and not any(map(str.strip, unmet_names))


def _stands_over_numbers(top: Row, body: Iterable[Row]) -> bool:
    """Tell whether a word in the top row stands above a column of numbers, and so is surely its name."""
    columns = zip(top.cells, *(row.cells for row in islice(body, 20)), strict=False)
    return any(has_letter(name) and all(map(_NUMBER.fullmatch, cells)) for name, *cells in columns if len(cells) > 1)


def _check_widths(body: _Body, origin: Origin) -> None:
    """Refuse ragged rows, in which cells may have slipped into the wrong column."""
    if not (first := body.first_ragged) or body.differs_by_trailing_delimiters:
        return
    top, width, unit = body.top, len(body.top.cells), origin.unit
    others = f" The same goes for {body.more_ragged.in_words(unit)}." if body.more_ragged.count else ""
    remedy = (
        "Put quotes around any text that holds the separator"
        if len(first.cells) > width
        else "Add the missing cells, or put quotes around any text that holds a line break"
    )
    raise OwlError(
        f"{unit.title()} {first.line} of {origin.name} has {counted(len(first.cells), 'cell')}, "
        f"but {unit} {top.line} has {width}.{others} {remedy}."
    )


def _columns(names: Sequence[str], unused: set[int]) -> dict[str, int]:
    """Map each column's name to its position. An unnamed column is named by its number, or left out if it is empty."""
    places = [place for place in range(len(names)) if place not in unused]
    headers = distinct(names[place] if names[place].strip() else f"column {place + 1}" for place in places)
    return dict(zip(headers, places, strict=True))
