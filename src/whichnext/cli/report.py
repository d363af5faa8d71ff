"""whichnext report: what the model has learned."""

from pathlib import Path
from typing import Annotated

from whichnext.cli import options
from whichnext.sheets.job import Method


def report(
    file: options.FileOrStudy,
    aim: options.Aim,
    *,
    out: Annotated[
        Path | None, options.option("--out", "FILE", "The page to write, .html.")
    ] = None,
    model: options.Model = None,
    seed: options.Seed = 0,
    columns: options.Columns,
    reading: options.Reading,
) -> None:
    """Show what the model has learned, and how far to trust it."""
    from whichnext.cli import output
    from whichnext.evaluation import reporting
    from whichnext.sheets.opening import read_sheet
    from whichnext.study import Study, is_study
    from whichnext.tables import writer

    if out is not None:
        writer.check_target(out, [file])
        reporting.check_name(out)
    if is_study(file):
        options.check_none_for_study(aim, columns, model)
        found = reporting.report(Study(file))
    else:
        sheet = read_sheet(file, aim, columns, reading, labelled=True, choosing=True)
        learner = sheet.learner(Method(model, None, seed))
        output.note(*sheet.notes, *output.features(learner))
        found = reporting.report(learner, sheet.name_of)
    if out is not None:
        found.save(out, [file])
    output.say(*found.lines)
    output.note(f"Wrote {out}." if out else "For the plots, add --out report.html.")
