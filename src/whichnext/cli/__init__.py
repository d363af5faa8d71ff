"""The command. It talks to people and holds no logic."""

import gc
import io
import sys
import warnings

import click

from whichnext import names
from whichnext.cli.parsing import Command
from whichnext.errors import WhichnextError

# Each command is the function of that name in this module of the package.
COMMANDS = {
    "suggest": "suggest",
    "predict": "predict",
    "report": "report",
    "compare": "compare",
    "run": "run",
    "stream": "stream",
    "new": "new",
    "ask": "campaign",
    "tell": "campaign",
    "status": "status",
    "edit": "edit",
    "export": "export",
    "serve": "serve",
}


class _Commands(click.Group):
    """In the order of `COMMANDS`, each imported when it is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> Command | None:
        if name not in COMMANDS:
            return None
        return Command(names.load(__name__, f"{COMMANDS[name]}:{name}"))


@click.group(
    cls=_Commands,
    commands=dict.fromkeys(COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="whichnext", message="whichnext %(version)s")
def _whichnext() -> None:
    """Says what to label or measure next.

    \b
    Give it a spreadsheet in which the untried rows have an empty goal cell:
      whichnext suggest runs.xlsx --maximize yield -n 5 --out round2.xlsx
    """


def main(args: list[str] | None = None) -> int:
    """Run one command and return its exit status. Without `args`, as the whole process."""
    if args is not None:
        return _run(args)
    # What imports create lives to the end, and sweeping it would take much of a small job's time.
    gc.set_threshold(200_000)
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(args: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would not take users' text
        sys.stdout.reconfigure(encoding="utf-8")
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"
    try:
        try:
            with _whichnext.make_context("whichnext", list(args)) as context:
                _whichnext.invoke(context)
        finally:
            sys.stdout.flush()  # so that a full disk is reported here, not as Python ends
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except click.ClickException as error:
        error.show()
        return 2
    except KeyboardInterrupt:
        return 130
    except WhichnextError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except OSError as error:  # a full disk or a missing permission that no room has explained
        sys.stdout = io.StringIO()  # drops what could not be written
        if isinstance(error, BrokenPipeError):  # the reader has left, as `head` does
            return 0
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return 0
