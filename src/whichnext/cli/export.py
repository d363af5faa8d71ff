"""whichnext export: a study's rows and answers, its history, or its model."""

from pathlib import Path
from typing import Annotated

from whichnext.cli import options
from whichnext.cli.new import StudyFile
from whichnext.errors import InputError


def export(
    study: StudyFile,
    file: Annotated[Path | None, options.argument("[FILE]", "As --out.")] = None,
    out: options.Out = None,
    style: options.Format = options.Style.csv,
    details: Annotated[bool, options.flag("--details", "Add id, status, who, when.")] = False,
    history: Annotated[bool, options.flag("--history", "Every event instead.")] = False,
    model: Annotated[bool, options.flag("--model", "The fitted model instead.")] = False,
) -> None:
    """Print a study's rows and columns as CSV, with the answers filled in.

    --out writes .csv, .tsv, .xlsx, .parquet or .json. --model FILE writes the model, without
    pickle, for whichnext.load_model.
    """
    from whichnext.cli import output
    from whichnext.study import Study
    from whichnext.tables import writer

    opened = Study(study)
    if details + history + model > 1 or (file and out):
        raise InputError("Give one file, and at most one of --details, --history and --model.")
    out = file or out
    if model:
        out = out or study.with_suffix(".model.npz")
        opened.export_model(out)
        output.note(f"Wrote {out}. In Python: whichnext.load_model({str(out)!r}).predict(rows)")
        return
    output.check_out(out and opened.export_target(out), [study])
    frame = opened.journal() if history else opened.table(details)
    if out is None:
        output.show(frame, style)
    elif output.is_json(out):
        writer.write_bytes(f"{output.json_text(frame.to_dicts())}\n".encode(), out)
    else:
        writer.write_bytes(opened.layout.file_bytes(frame, out), out)
    output.note(*[f"Wrote {len(frame):,} rows to {out}."] * (out is not None))
