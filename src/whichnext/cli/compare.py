"""whichnext compare: does choosing beat random choice on this file?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from whichnext.cli import options
from whichnext.cli.options import Aim, Columns, Names, Reading, Style, option

Number = int | None


def compare(
    file: options.File,
    aim: Aim,
    *,
    strategy: Annotated[Names, option("--strategy", "NAME", "Repeat it to run several.")] = (),
    model: Annotated[Names, option("--model", "NAME", "Repeat it to run several.")] = (),
    budget: Annotated[Number, option("--labels --budget", "N", "Labels in one replay.")] = None,
    batch: Annotated[Number, option("--batch -n", "N", "Labels in one step.")] = None,
    start: Annotated[Number, option("--start", "N", "Random labels to begin with.")] = None,
    repeats: Annotated[int, option("--repeats", "N", "Replays of each; 20 by default.")] = 20,
    metric: Annotated[Names, option("--metric", "NAME", "The first one is judged.")] = (),
    test: Annotated[float | None, option("--test", "SHARE", "Held out; 0.3 by default.")] = None,
    pool: Annotated[Number, option("--pool", "N", "The most rows to choose from.")] = None,
    seed: options.Seed = 0,
    workers: Annotated[Number, option("--workers", "N", "Processes; all cores by default.")] = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.table,
    out: Annotated[
        Sequence[Path], option("--out", "FILE", "The page (.html), plot (.png) or table (.csv).")
    ] = (),
    curves: Annotated[Path | None, option("--curves", "FILE", "The curves, as a table.")] = None,
    columns: Columns,
    reading: Reading,
) -> None:
    """Replay a labelled file, to see whether choosing beats random choice."""
    from whichnext.cli import output
    from whichnext.evaluation.comparing import compare_sheet
    from whichnext.evaluation.comparison import check_target
    from whichnext.sheets.opening import read_sheet
    from whichnext.tables import writer

    for path in out:
        check_target(path, [file])
    if curves is not None:
        writer.check_target(curves, [file])
        writer.table_suffix(curves.name)
    sheet = read_sheet(file, aim, columns, reading, labelled=True, choosing=True)
    output.note(*sheet.notes)
    with output.progress("Replaying") as update:
        result = compare_sheet(
            sheet,
            strategies=strategy or None,
            models=model or None,
            budget=budget,
            batch=batch,
            start=start,
            repeats=repeats,
            metrics=metric or None,
            test=test,
            pool=pool,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            progress=update,
        )
    output.note(result.protocol)
    if style == Style.table:
        table = result.table()
        output.say(*output.table_lines(table.header, table.rows), "", *result.findings())
    else:
        output.show(result.summary(), style)
    for path in out:
        result.save(path, [file])
        output.note(f"Wrote {path}.")
    if curves is not None:
        writer.write_table(result.curve_table(), curves, [file])
        output.note(f"Wrote {curves}.")
