"""`whichnext stream`: pass on the arrivals that are worth labelling."""

import signal
import sys
from typing import Annotated, Any

from whichnext.cli.options import Aim, Columns, File, Method, Reading, option


def stream(
    file: File,
    aim: Aim,
    budget: Annotated[float | None, option("--budget", "SHARE", "Pass this share, as 0.1.")] = None,
    threshold: Annotated[float | None, option("--threshold", "X", "Pass scores from X up.")] = None,
    explore: Annotated[float | None, option("--explore", "SHARE", "Pass some at random.")] = None,
    *,
    method: Method,
    columns: Columns,
    reading: Reading,
) -> None:
    """Filter JSON Lines or CSV from standard input down to the rows worth labelling.

    FILE holds the rows that are labelled already.
    """
    from whichnext.cli import output
    from whichnext.sheets.opening import read_sheet
    from whichnext.sheets.sieve import Sieve

    sheet = read_sheet(file, aim, columns, reading)
    sieve = Sieve(sheet, method, output.note, budget=budget, threshold=threshold, explore=explore)
    output.note(*sheet.notes)
    if features := sieve.stream.encoder.summary():
        output.note(f"Features: {features}")
    if hasattr(signal, "siginterrupt"):  # Polars' handler would restart the read, deaf to Ctrl-C
        signal.siginterrupt(signal.SIGINT, True)
    source: Any = sys.stdin.buffer
    for text in sieve.passed(source):
        shown = "\n".join(map(output.plain, text.split("\n"))) if sys.stdout.isatty() else text
        print(shown, end="", flush=True)
    done = sieve.stream
    output.note(
        f"Passed on {done.bought:,} of {done.seen:,} rows ({done.share:.1%}). "
        f"Malformed lines skipped: {sieve.skipped:,}."
    )
