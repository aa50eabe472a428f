"""The command for a table column that exists only at evaluation time.

The library is imported inside the functions, so that the other commands don't load scikit-learn or Plotly.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import pandas as pd
import typer

from owl_core.cli.console import progress_bar, tell, warn
from owl_core.cli.inputs import Encoding, Header, InputFormat, Sheet, check_report, read
from owl_core.cli.outputs import Output, OutputFormat, Verbatim, checked_output, deliver
from owl_core.tables.reading import Reading
from owl_core.utils.files import write_whole

if TYPE_CHECKING:
    from owl_core.variables import Study

commands = typer.Typer()

Task = Literal["classification", "regression"]


@commands.command()
def variable(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The old rows, with their target.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    evaluation: Annotated[
        Path | None, typer.Argument(metavar="EVALUATION", help="The new rows, with one or more extra columns.")
    ] = None,
    output: Output = None,
    method: Annotated[
        Literal["guarded", "paper"] | None, typer.Option(help="The default, guarded, leans on the baseline in doubt.")
    ] = None,
    task: Annotated[Task | None, typer.Option(help="By default, told from the target.")] = None,
    surrogate: Annotated[
        Literal["classifier", "regressor"] | None,
        typer.Option(help="What estimates a new column for the old rows. By default, told from the column."),
    ] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More rows with the new columns, for the surrogates.")
    ] = None,
    study: Annotated[bool, typer.Option("--study", help="Hide each column of one table in turn.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write the study's charts here.")] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="Settles 1,234, where the tables leave it in doubt.")
    ] = None,
    dates: Annotated[
        Literal["month-first", "day-first"] | None, typer.Option(help="Settles 01/02/2024 in the same way.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="The same seed gives the same result.")] = 0,
    verbatim: Verbatim = False,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    evaluation_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of the new rows, if it isn't --sheet.")
    ] = None,
    encoding: Encoding = None,
    header: Header = None,
    output_format: OutputFormat = None,
) -> None:
    """Predict with a column that only the new rows have.

    The results are the new rows, then the prediction and the baseline's, which uses the old columns alone.
    Fill in the target for some of the new rows, and the verdict says whether the predictions are any better.

    With --study, each column of one labelled table plays the new one in turn, and the results are the gains.

    \b
    Examples:
      owl variable last-year.csv this-month.csv --target late --output results.csv
      owl variable last-year.csv this-month.csv --target minutes --task regression --method paper
      owl variable deliveries.csv --target late --study --output gains.csv --report study.html
    """
    if study and (evaluation or method or surrogate or unlabelled):
        raise typer.BadParameter("--study takes one table, and no --method, --surrogate or --unlabelled.")
    if not study and not evaluation:
        raise typer.BadParameter("Give a second file with the new rows, or --study to study one table.")
    if report and not study:
        raise typer.BadParameter("--report needs --study.")
    output = checked_output(output, *filter(None, [train, evaluation, unlabelled]))
    if report:
        report = report.expanduser()
        check_report(report, train)
        if output and output.resolve() == report.resolve():
            raise typer.BadParameter("Give --output and --report different files.")
    reading = Reading(format=input_format, sheet=sheet, encoding=encoding, header=header)
    from owl_core import variables

    if evaluation is None:
        table = _table(train, reading)
        with progress_bar("Hiding each column", unit="columns") as progress:
            found = variables.study(
                table, target, task=task, decimal=decimal, dates=dates, seed=seed, progress=progress
            )
        _report(found, report)
        deliver(found.table.reset_index(), output, verbatim, output_format)
        return

    old, new = _table(train, reading), _table(evaluation, reading | Reading(sheet=evaluation_sheet or sheet))
    result = variables.incorporate(
        old,
        new,
        target,
        task=task,
        method=method or "guarded",
        surrogate=surrogate,
        unlabelled=_table(unlabelled, reading) if unlabelled else None,
        decimal=decimal,
        dates=dates,
        seed=seed,
    )
    deliver(variables.results_table(new, result).reset_index(drop=True), output, verbatim, output_format)
    tell(variables.results_summary(result))
    tell(result.verdict.sentence)
    for warning in result.warnings:
        warn(warning)


def _table(path: Path, reading: Reading) -> pd.DataFrame:
    from owl_core.variables import from_file

    return from_file(read(path, reading))


def _report(found: "Study", report: Path | None) -> None:
    from owl_core import charts

    if report:
        write_whole(report, charts.study_page(found).encode())
        tell(f"Wrote {report}.")
    for note in found.notes:
        warn(note)
