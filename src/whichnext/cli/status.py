"""whichnext status: how far a study has come, and whether to go on."""

import sys
from dataclasses import asdict
from typing import Annotated

from whichnext.cli import options
from whichnext.cli.new import StudyFile
from whichnext.errors import WhichnextError

Format = Annotated[options.Style, options.option("--format", "table|json", "How to print it.")]


def status(
    study: StudyFile,
    quick: Annotated[bool, options.flag("--quick", "Count only; fit no model.")] = False,
    style: Format = options.Style.table,
) -> None:
    """Show a study's progress, its model's quality, and whether more answers still pay."""
    from whichnext.cli import output
    from whichnext.study import Study

    opened = Study(study)
    progress, quality = opened.progress(), None
    if style != "json":
        output.say(*progress.lines)
        sys.stdout.flush()  # the rest waits for a fit
    try:
        quality = None if quick else opened.quality()
    except WhichnextError as error:
        output.note(f"The answers are safe, but the model cannot be judged: {error}")
    if style == "json":
        print(output.json_text(asdict(progress) | {"quality": quality and asdict(quality)}))
    elif quality is not None:
        output.say(*quality.lines)
        output.note(*quality.warnings)
