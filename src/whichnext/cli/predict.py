"""whichnext predict: predictions with uncertainty for the rows that have no answer."""

from whichnext.cli import options
from whichnext.sheets.job import Method


def predict(
    file: options.FileOrStudy,
    aim: options.Aim,
    *,
    candidates: options.Candidates = None,
    candidates_sheet: options.CandidatesSheet = None,
    space: options.SpaceFile = None,
    out: options.Out = None,
    style: options.Format = options.Style.table,
    level: options.Level = 0.9,
    model: options.Model = None,
    seed: options.Seed = 0,
    columns: options.Columns,
    reading: options.Reading,
) -> None:
    """Predict every unanswered row, with its uncertainty."""
    from whichnext.cli import output
    from whichnext.sheets import predicting, rounds, standing
    from whichnext.study import Study, is_study, picks

    output.check_out(out, [file, candidates, space])
    if is_study(file):
        options.check_none_for_study(aim, columns, model, space)
        study = Study(file)
        listing = picks.predictions(study, level, candidates, reading)
        learner, like = study.learner(), None
        state = standing.assess(learner, study.name_of)
        output.note(*output.features(learner), *state.warnings, *state.lines)
    else:
        sheet, rows = predicting.read(
            file, aim, columns, reading, candidates, candidates_sheet, space
        )
        if out is not None:
            output.check_out(out, sheet.paths)
            rounds.check_no_results_lost(sheet, out)
        learner, like = sheet.learner(Method(model, None, seed)), sheet.table
        state = standing.assess(learner, sheet.name_of)
        output.note(*sheet.notes, *output.features(learner), *state.warnings, *state.lines)
        if predicting.is_large(sheet):
            count = predicting.write_in_parts(sheet, learner, level, out)
            return output.note(f"Wrote {count:,} predictions to {out}.")
        listing = predicting.predict(sheet, learner, level, rows)
    if out is None:
        return output.show_listing(listing, style)
    output.write_listing(listing, out, like)
    return output.note(f"Wrote {len(listing):,} predictions to {out}.")
