"""whichnext edit: changes in mid-campaign."""

from pathlib import Path
from typing import Annotated, Any

from whichnext.cli import options
from whichnext.cli.new import By, Classes, StudyFile
from whichnext.errors import InputError

Add = Annotated[Path | None, options.option("--add", "FILE", "More candidates, or results.")]


def edit(
    study: StudyFile,
    *,
    add: Add = None,
    classes: Classes = (),
    aim: options.Aim,
    no_limits: Annotated[bool, options.flag("--no-require", "Drop every limit.")] = False,
    space: options.SpaceFile = None,
    model: options.Model = None,
    strategy: options.Strategy = None,
    budget: options.Budget = None,
    by: By = None,
    reading: options.Reading,
) -> None:
    """Add rows or classes to a study, or change its goals, limits, space, budget or method.

    Every answer is kept. The goals or limits that you name replace the old ones. A model or
    strategy named 'default' goes back to the default, and --budget inf lifts the budget.
    """
    from whichnext.candidates.space import Space
    from whichnext.cli import campaign, output
    from whichnext.study import Study

    opened = Study(study, by=by)
    given: dict[str, Any] = {
        "goal": aim.goals or None,
        "require": aim.require or (() if no_limits else None),
    }
    given |= {"space": space and Space.from_toml(space), "budget": budget}
    given |= {"model": model, "strategy": strategy}
    changes = {
        name: None if value == "default" else value
        for name, value in given.items()
        if value is not None
    }
    if not (changes or add or classes):
        raise InputError("Say what to change, such as --add FILE, --class NAME or --maximize COL.")
    if changes:
        known = opened.layout.roles
        opened.edit(**changes)
        for name in {goal.name for goal in opened.goals} - known.keys():
            output.note(f"{name!r} is a new result, which no row has yet.")
    if classes:
        opened.add_classes(classes)
    if add is not None:
        campaign.report(opened, opened.add_sheet(add, reading))
    output.say(*opened.progress().lines)
