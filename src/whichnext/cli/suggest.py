"""whichnext suggest: a spreadsheet in, the next experiments out."""

from whichnext.cli import options


def suggest(
    file: options.File,
    aim: options.Aim,
    *,
    n: options.Count = "5",
    candidates: options.Candidates = None,
    candidates_sheet: options.CandidatesSheet = None,
    space: options.SpaceFile = None,
    out: options.Out = None,
    style: options.Format = options.Style.table,
    fix: options.Fix = (),
    replicates: options.Replicates = 1,
    budget: options.Budget = None,
    level: options.Level = 0.9,
    scheduler: options.Scheduler = None,
    method: options.Method,
    columns: options.Columns,
    reading: options.Reading,
) -> None:
    """Say which rows to measure or label next.

    A row whose goal cell is empty is a candidate; `pending` marks one that is running, and
    `failed` one that gave no result. --out writes the sheet with the picks marked pending, to
    fill in and give back.
    """
    from whichnext.cli import output
    from whichnext.sheets import rounds, suggesting
    from whichnext.sheets.opening import read_sheet

    count, fixed = options.count(n), options.pairs(fix, "--fix")
    output.check_out(out, [file, candidates, space])
    sheet = read_sheet(
        file,
        aim,
        columns,
        reading,
        candidates=candidates,
        candidates_sheet=candidates_sheet,
        space=space,
        scheduler=scheduler,
        choosing=True,
    )
    learner = sheet.learner(method, budget)
    found = suggesting.suggest(sheet, learner, count, fix=fixed, replicates=replicates, level=level)
    if out is not None and output.is_json(out):
        output.write_listing(found.picks, out)
    elif out is not None:
        found.notes.append(rounds.write_next_sheet(sheet, found.picks, out))
    output.note(*sheet.notes, *output.features(learner), *found.standing.warnings)
    if style == "table":
        output.say(*found.standing.lines, "")
    else:
        output.note(*found.standing.lines)
    output.show_listing(found.picks, style)
    output.note(*found.notes)
