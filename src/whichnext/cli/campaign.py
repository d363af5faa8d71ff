"""whichnext ask and tell: one round of a study."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from whichnext.cli import options
from whichnext.cli.new import By, StudyFile
from whichnext.errors import InputError

if TYPE_CHECKING:
    from whichnext.study import Study
    from whichnext.study.changes.told import Told

ECHOED = 50
_ANSWER = re.compile(r"\s*(\d{1,15})\s*(?:[.:]([^=]+))?=(.*)", re.DOTALL)
_MARKS = {"skip": "Skipped", "cancel": "Cancelled", "retract": "Withdrew the answer of"}
Ids = Sequence[int]
Answers = Annotated[
    options.Names,
    options.argument("[ID=VALUE... | SHEET]", "Answers, or a filled-in sheet."),
]


def ask(
    study: StudyFile,
    n: options.Count = "5",
    out: options.Out = None,
    style: options.Format = options.Style.table,
    fix: options.Fix = (),
    replicates: options.Replicates = 1,
    audit: Annotated[
        bool, options.flag("--audit", "Draw at random, to test the model only.")
    ] = False,
    pending: Annotated[
        bool, options.flag("--pending", "Only show the rows asked for earlier.")
    ] = False,
    by: By = None,
) -> None:
    """Choose a study's next rows. They are pending until told or cancelled.

    --out writes them as a sheet, to fill in and give to tell.
    """
    from whichnext.cli import output
    from whichnext.study import Study, picks
    from whichnext.study.changes.told import rows

    opened, count = Study(study, by=by), options.count(n)
    output.check_out(out and opened.target(out), [study])
    sheet = None if out is None or output.is_json(out) else out
    write = None if sheet is None else picks.sheet_writer(opened, sheet)
    if pending:
        listing = picks.pending(opened, also=write)
        output.note(f"Pending: {rows(len(listing))}.")
    else:
        fixed = options.pairs(fix, "--fix")
        listing = picks.suggest(opened, count, fixed, replicates, audit, also=write)
        output.note(*output.features(opened.learner()), *picks.warnings(opened))
        if isinstance(count, int) and len(listing) < count * replicates:
            output.note(f"Only {len(listing)} of the rows asked for are left or fit the budget.")
    output.show_listing(listing, style)
    if sheet is not None:
        output.note(f"Wrote {sheet}. Fill it in, then: whichnext tell {study} {sheet}")
    elif out is not None:
        output.write_listing(listing, out)


def tell(
    study: StudyFile,
    answers: Answers = (),
    *,
    skip: Annotated[Ids, options.option("--skip", "ID", "Never offer this row.")] = (),
    cancel: Annotated[Ids, options.option("--cancel", "ID", "It is no longer pending.")] = (),
    retract: Annotated[Ids, options.option("--retract", "ID", "Withdraw its answer.")] = (),
    undo: Annotated[bool, options.flag("--undo", "Take back your last change.")] = False,
    by: By = None,
    reading: options.Reading,
) -> None:
    """Record answers: all of them, or on any error none.

    12=81.5 answers the row with id 12, and a second answer corrects the first. 12=failed marks a
    failed run. 12.COLUMN=VALUE gives one of several results, an input really used, or a note.
    """
    from whichnext.cli import output
    from whichnext.study import Study
    from whichnext.study.changes.told import rows

    opened = Study(study, by=by)
    marks = {verb: [*ids] for verb, ids in zip(_MARKS, (skip, cancel, retract), strict=True) if ids}
    if len(marks) == 1 and all(word.isdecimal() for word in answers):  # as in --skip 3 4 5
        marks, answers = {verb: [*ids, *map(int, answers)] for verb, ids in marks.items()}, ()
    if bool(answers) + len(marks) + undo != 1:
        raise InputError(
            "Give one of: answers as ID=VALUE, a filled-in sheet, --skip, --cancel, --retract "
            "or --undo."
        )
    if undo:
        verb, ids = opened.undo()
        echo(opened, f"Undid your {verb}. Now:", ids)
    for verb, ids in marks.items():
        opened.mark(verb, ids)
        echo(opened, f"{_MARKS[verb]} {rows(len(ids))}:", ids)
    if len(answers) == 1 and ("=" not in answers[0] or os.path.isfile(answers[0])):  # noqa: PTH113
        report(opened, opened.tell_sheet(answers[0], reading))
    elif answers:
        report(opened, opened.tell_cells(_cells(answers, [goal.name for goal in opened.goals])))
    output.note(opened.progress().lines[1])


def report(study: Study, told: Told) -> None:
    from whichnext.cli import output
    from whichnext.study.changes.told import rows

    if told.answered:
        echo(study, f"Saved {rows(len(told.answered))}:", told.answered)
    output.say(*told.remarks)
    output.note(*told.cautions)
    if told.corrected or told.new_classes:
        output.note(f"If that is a slip: whichnext tell {study.path} --undo")


def echo(study: Study, title: str, ids: list[int]) -> None:
    from whichnext.cli import output

    view = study.view(ids[:ECHOED])
    frame = view.detailed().drop(map(view.layout.spare, ("by", "time")))
    output.say(title)
    output.show(frame.select(column.name for column in frame if column.count()))
    output.say(*[f"and {len(ids) - ECHOED:,} more"] * (len(ids) > ECHOED))


def _cells(answers: Sequence[str], results: list[str]) -> dict[int, dict[str, str]]:
    cells: dict[int, dict[str, str]] = {}
    for answer in answers:
        if not (found := _ANSWER.fullmatch(answer)):
            raise InputError(f"Write an answer as ID=VALUE, like 12=81.5, not {answer!r:.60}.")
        i, name, text = int(found[1]), found[2], found[3]
        if name or len(results) == 1 or text.strip().lower() == "failed":
            given = {name or results[0]: text}
        elif text.count(",") == len(results) - 1:
            given = dict(zip(results, text.split(","), strict=True))
        else:
            raise InputError(
                f"This study has {len(results)} results. Write {i}={','.join(results)} with their "
                f"values, or name each, as in '{i}.{results[0]}={text:.20}'."
            )
        for twice in given.keys() & cells.setdefault(i, {}).keys():
            raise InputError(f"Id {i} is given {twice!r} twice. Add a replicate as a new row.")
        cells[i] |= given
    return cells
