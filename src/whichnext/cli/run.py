"""`whichnext run`: drive a program."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import click

from whichnext.cli import options, output
from whichnext.cli.options import Aim, Columns, Method, Names, Reading, option
from whichnext.errors import InputError

if TYPE_CHECKING:
    from whichnext.running import Progress, Summary

Words = Annotated[
    Names,
    options.argument("PROGRAM", "After --, with its arguments. A study may precede the --."),
]
Number = float | None


def run(
    words: Words,
    aim: Aim,
    method: Method,
    columns: Columns,
    reading: Reading,
    space: options.SpaceFile = None,
    candidates: options.Candidates = None,
    results: Annotated[
        Path | None, option("--results", "FILE", "A CSV to fill and resume.")
    ] = None,
    budget: Annotated[int | None, option("--budget", "N", "Stop at N evaluations.")] = None,
    max_cost: Annotated[Number, option("--max-cost", "AMOUNT", "Stop when it is spent.")] = None,
    seconds: Annotated[Number, option("--max-time", "SECONDS", "Start none after this.")] = None,
    target: Annotated[Names, option("--target", "[COL=]VALUE", "Stop at this result.")] = (),
    quality: Annotated[Number, option("--quality", "Q", "Stop at this R² or accuracy.")] = None,
    validation: Annotated[
        Path | None, option("--validate", "FILE", "Rows to measure it on.")
    ] = None,
    patience: Annotated[int | None, option("--patience", "N", "Stop if N bring nothing.")] = None,
    workers: Annotated[int | None, option("--workers", "N", "Evaluations at once.")] = None,
    scheduler: options.Scheduler = None,
    timeout: Annotated[Number, option("--timeout", "SECONDS", "For each evaluation.")] = None,
    folder: Annotated[Path | None, option("--folder", "DIR", "For evaluations' folders.")] = None,
    style: options.Format = options.Style.table,
) -> None:
    """Run a program on each suggestion, and stop when done.

    In its arguments, {name} stands for that input's value. It prints a number, or a JSON object
    of named results, as its last line. After an interruption the same command resumes.
    """
    from whichnext import running
    from whichnext.running import setup

    job, argv = setup.from_words(
        words, aim, method, columns, reading, space, candidates, results, max_cost
    )
    command = running.Command(argv, folder or job.folder, timeout)
    output.note(*job.notes)
    try:
        with output.progress("Evaluations", budget) as update:
            summary = running.run(
                job.learner,
                command,
                budget,
                seconds=seconds,
                target=_target(target),
                quality=quality,
                validation=job.validation(validation, reading) if validation else None,
                patience=patience,
                workers=workers,
                executor=scheduler,
                results=job.results,
                noise=job.noise,
                table=job.table,
                progress=lambda now: update(now.finished, budget, _status(now, job.learner)),
            )
    except KeyboardInterrupt:
        output.note(f"Interrupted. The results are in {job.path}. The same command resumes.")
        raise
    except running.RunError as error:  # it quotes the program's output, line by line
        output.note(*f"Error: {error}".splitlines())
        raise click.exceptions.Exit(2) from None
    output.note(f"The results are in {job.path}, and the logs in {command.folder}.")
    _show(summary, style)


def _target(items: Names) -> Any:
    if not items:
        return None
    try:
        if len(items) == 1 and "=" not in items[0]:
            return float(items[0])
        return {name: float(value) for name, value in options.pairs(items, "--target").items()}
    except ValueError as error:
        raise InputError(
            f"Write --target as NUMBER or COLUMN=NUMBER, not {list(items)}."
        ) from error


def _status(now: Progress, learner: Any) -> str:
    parts = [f"{now.failed} failed"] if now.failed else []
    if now.quality is not None:
        parts.append(f"quality {now.quality:.3f}")
    if len(now.best) > 1:
        parts.append(f"{len(now.best)} on the Pareto front")
    elif now.best:
        values = (f"{goal.name} {output.number(now.best[0][goal.name])}" for goal in learner.goals)
        parts.append(f"best {', '.join(values)}")
    return "; ".join(reversed(parts))


def _show(summary: Summary, style: str) -> None:
    from whichnext.features.containers import as_table

    if style == "json":
        facts = {name: value for name, value in vars(summary).items() if name != "evaluations"}
        print(output.json_text(facts))
        return
    tell = output.say if style == "table" else output.note
    tell(str(summary))
    if summary.best:
        tell("Best measured:" if len(summary.best) == 1 else "The Pareto front:")
        output.show(as_table(summary.best), style)
