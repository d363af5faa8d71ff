"""whichnext new: a campaign that lasts, in one file."""

from pathlib import Path
from typing import Annotated

from whichnext.cli import options

StudyFile = Annotated[Path, options.argument("STUDY", "The study's file.")]
By = Annotated[str | None, options.option("--by", "NAME", "Your name in the history.")]
Classes = Annotated[options.Names, options.option("--class", "NAME", "A class to offer labellers.")]
Rows = Annotated[
    Path | None,
    options.argument("[FILE]", "Rows and results so far. Optional with --space."),
]


def new(
    study: StudyFile,
    file: Rows = None,
    *,
    aim: options.Aim,
    candidates: options.Candidates = None,
    candidates_sheet: options.CandidatesSheet = None,
    space: options.SpaceFile = None,
    budget: options.Budget = None,
    classes: Classes = (),
    by: By = None,
    method: options.Method,
    columns: options.Columns,
    reading: options.Reading,
) -> None:
    """Start a study: one file that keeps a campaign's rows, goal and every answer.

    FILE is read as suggest reads it, and is not needed again. A goal column that FILE lacks is
    added.
    """
    from whichnext.cli import output
    from whichnext.study import Study
    from whichnext.study.changes.starting import first_sheet

    more = {"candidates": candidates, "candidates_sheet": candidates_sheet, "space": space}
    sheet = first_sheet(file, aim, columns, reading, **more)
    made = Study.from_sheet(study, sheet, method, budget=budget, classes=classes, by=by)
    output.note(*sheet.notes)
    output.say(f"Made {study}.", *made.progress().lines)
    output.note(f"Next: whichnext ask {study}, or whichnext serve {study}")
