"""The command for a table column that exists only at evaluation time."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from owl_core.cli.console import progress_bar, tell, warn
from owl_core.cli.inputs import Commands, Reader
from owl_core.cli.outputs import Writer, check_report
from owl_core.utils.files import write_whole
from owl_core.utils.types import Dates

commands = Commands()

Task = Literal["classification", "regression"]


@commands.command()
def variable(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The old rows, with their target.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    reader: Reader,
    writer: Writer,
    evaluation: Annotated[
        Path | None, typer.Argument(metavar="EVALUATION", help="The new rows, with one or more extra columns.")
    ] = None,
    method: Annotated[
        Literal["guarded", "paper"] | None,
        typer.Option(help="The default, guarded, stays near the baseline unless labels show a gain."),
    ] = None,
    task: Annotated[Task | None, typer.Option(help="By default, detected from the target.")] = None,
    surrogate: Annotated[
        Literal["classifier", "regressor"] | None,
        typer.Option(help="What estimates a new column for the old rows. By default, detected from the column."),
    ] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More rows with the new columns, for the surrogates.")
    ] = None,
    study: Annotated[bool, typer.Option("--study", help="Hide each column of one table in turn.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write the study's charts here.")] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None,
        typer.Option(help="The decimal mark, for numbers such as 1,234 that can be read two ways."),
    ] = None,
    dates: Annotated[Dates | None, typer.Option(help="The order of day and month in 01/02/2024.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="The same seed gives the same result.")] = 0,
    evaluation_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of the new rows, if it isn't --sheet.")
    ] = None,
) -> None:
    """Predict with a column that only the new rows have.

    The results are the new rows, then the prediction and the baseline's, which uses the old columns alone.
    Fill in the target for some of the new rows, and the verdict says whether the predictions are any better.

    With --study, each column of one labelled table is treated as new in turn, and the results are the gains.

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
    writer.check(train, evaluation, unlabelled)
    if report:
        report = report.expanduser()
        check_report(report, train)
        if writer.path and writer.path.resolve() == report.resolve():
            raise typer.BadParameter("Give --output and --report different files.")
    from owl_core import charts, variables  # Here, so that the other commands don't load scikit-learn or Plotly.

    old = variables.from_file(reader.read(train))
    if evaluation is None:
        with progress_bar("Hiding each column", unit="columns") as progress:
            found = variables.study(old, target, task=task, decimal=decimal, dates=dates, seed=seed, progress=progress)
        if report:
            write_whole(report, charts.study_page(found).encode())
            tell(f"Wrote {report}.")
        warn(*found.notes)
        writer.write(found.table.reset_index())
        return

    new = variables.from_file(replace(reader, sheet=evaluation_sheet or reader.sheet).read(evaluation))
    result = variables.incorporate(
        old,
        new,
        target,
        task=task,
        method=method or "guarded",
        surrogate=surrogate,
        unlabelled=variables.from_file(reader.read(unlabelled)) if unlabelled else None,
        decimal=decimal,
        dates=dates,
        seed=seed,
    )
    writer.write(variables.results_table(new, result).reset_index(drop=True))
    tell(variables.results_summary(result))
    tell(result.verdict.sentence)
    warn(*result.warnings)
