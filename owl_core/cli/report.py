"""The command that reports on kept files or tables."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core import reporting
from owl_core.classifier import Classifier
from owl_core.cli.console import progress_bar, say, tell, warn
from owl_core.cli.inputs import STANDARD_STREAM, Commands, Reader, TextColumn, Workspace, existing, is_table
from owl_core.cli.outputs import check_output
from owl_core.errors import OwlError
from owl_core.reporting import wording
from owl_core.reporting.sources import File
from owl_core.reporting.tabulating import Table, effects_table, means_table, sentiment_table
from owl_core.results import Share
from owl_core.tables.columns import distinct
from owl_core.tables.dates import Unit
from owl_core.utils.files import write_whole
from owl_core.utils.types import Dates

commands = Commands()


@commands.command()
def report(
    workspace: Workspace,
    reader: Reader,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME|TABLE]...", help="Kept files or tables, oldest first. By default all kept."),
    ] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Compare its values. Repeatable.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Count only the rows with this value. Repeatable.")
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="Weight each row by its number there.")] = None,
    rating: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Show what goes with its stars or scores.")
    ] = None,
    date: Annotated[str | None, typer.Option(metavar="COLUMN", help="Follow the shares over its dates.")] = None,
    period: Annotated[Unit | None, typer.Option(help="By default, one that suits the dates.")] = None,
    dates: Annotated[Dates | None, typer.Option(help="How to read 01/02/2024, if that can't be told.")] = None,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help="Write .html or .xlsx. Repeatable.")
    ] = None,
    texts: Annotated[bool, typer.Option("--texts/--no-texts", help="Whether to quote typical texts.")] = True,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The report's title.")] = "",
    comment: Annotated[str, typer.Option(metavar="TEXT", help="Your own words, to stand above the summary.")] = "",
    text_column: TextColumn = None,
) -> None:
    """Say what rose, what fell and what is new, how much of each class there is, and where that differs.

    \b
    Examples:
      owl report support.owl tickets.csv --by channel --date created --output report.html
      owl report support.owl "Week 1" "Week 2" --no-texts --output figures.xlsx
      owl report survey.owl answers.csv --weight w --where region=North --by age --title "The North by age"
      owl report hotel.owl reviews.csv --rating stars --output report.html
    """
    outputs = [path.expanduser() for path in output or []]
    for path in outputs:
        if path.suffix.lower() not in {".html", ".htm", ".xlsx"}:
            raise OwlError(f"A report is HTML or a workbook, and can't be {path}. Use --output report.html or .xlsx.")
        check_output(path, workspace, *map(Path, files or []))
    with existing(workspace) as classifier:
        chosen = _chosen(classifier, files or list(classifier.files), reader)
        with (
            progress_bar("Classifying") as progress,
            progress_bar("Reading dates", unit="dates") as date_progress,
            progress_bar("Reading sentiments") as sentiment_progress,
        ):
            made = reporting.build(
                classifier,
                chosen,
                by=by or (),
                where=_filter(where or []),
                weight=weight,
                rating=rating,
                date=date,
                period=period,
                dates=dates,
                text_column=text_column or (),
                title=title,
                comment=comment,
                progress=progress,
                date_progress=date_progress,
                sentiment_progress=sentiment_progress,
            )
    made = made if texts else made.without_texts()
    for path in outputs:
        is_workbook = path.suffix.lower() == ".xlsx"
        write_whole(path, reporting.to_workbook(made) if is_workbook else reporting.to_html(made).encode())
    _print(made)
    tell(" ".join([f"Made with revision {made.revision} of the workspace.", *(f"Wrote {path}." for path in outputs)]))


def _filter(conditions: list[str]) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise OwlError(f"“{condition}” names no value. Give a column and its value, as in --where region=North.")
        wanted.setdefault(column.strip(), []).append(value)
    return wanted


def _chosen(classifier: Classifier, names: list[str], reader: Reader) -> dict[str, File]:
    if not names:
        raise OwlError("The workspace keeps no files. Name a table to report on.")
    found: list[tuple[str, File]] = []
    for name in dict.fromkeys(names):
        if is_table(name, classifier):
            path = Path(name)
            found.append(("standard input" if path == STANDARD_STREAM else path.stem, reader.read(path)))
        else:
            found.append((name, classifier.files[name]))
    return dict(zip(distinct(name for name, _ in found), (file for _, file in found), strict=True))


def _print(made: reporting.Report) -> None:
    for sentence in filter(None, [made.title, wording.scope(made), made.comment]):
        say(sentence)
    say()
    for sentence in reporting.sentences(made):
        say(sentence)
    say()
    say(f"Share  {'Range':>8}  In file  Subject")
    for line in made.lines:
        say(f"{_figures(line.share)}  {line.count:>7,}  {'  ' if line.parent else ''}{line.name}")
    say(wording.why_counts_differ(made))
    if made.pairs:
        say()
    for pair in made.pairs:
        say(f"{_figures(pair.share)}  {wording.pair_name(pair)}: {wording.against_chance(pair)}")
    if made.has_sentiments:
        splits = ((line.name, line.sentiment) for line in made.lines)
        _print_table(wording.sentiment_caption(made), sentiment_table(splits))
    if ratings := made.ratings:
        _print_table(wording.effects_caption(made, ratings), effects_table(ratings))
        _print_table(wording.means_caption(ratings), means_table(made, ratings))
    warn(*made.notes)


def _print_table(caption: str, table: Table) -> None:
    """Print the names last, since they may be of any length."""
    say()
    say(caption)
    rows = [table.header, *table.rows] if table.rows else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        say("  ".join([*map(str.ljust, cells, widths[1:]), name]))


def _figures(share: Share) -> str:
    return f"{wording.percent(share.estimate):>5}  {wording.interval(share):>8}"
