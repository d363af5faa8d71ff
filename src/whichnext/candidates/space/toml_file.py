"""A space from a TOML file, with errors that name the line."""

import re
import tomllib
from pathlib import Path

from whichnext.candidates.space.definition import PartError, Space
from whichnext.errors import InputError

MAX_BYTES = 200_000
MAX_DOTS = 2000  # on one line; tomllib's memory grows with the square of a dotted key's parts


def read_space(path: Path) -> Space:
    text = _text(path)
    try:
        plain = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path} nests its brackets too deeply to be a space.") from error
    variables = plain.get("variables")
    # TOML files every key under the last heading, also constraints at the foot of the file.
    misplaced = isinstance(variables, dict) and isinstance(variables.get("constraints"), list)
    if misplaced and "constraints" not in plain:
        plain["constraints"] = plain["variables"].pop("constraints")
    try:
        return Space.from_plain(plain)
    except InputError as error:
        line = _line_of(error.part, text) if isinstance(error, PartError) else None
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}") from error


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the space {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} characters long, too long for a space.")
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS:
            raise InputError(f"{path}, line {number} is too long. Break it into several.")
    return text


def _line_of(part: str, text: str) -> int | None:
    """Where a key is defined, or else where a constraint's text stands."""
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if not line.startswith("#")]
    word = re.escape(part)
    for pattern in (
        rf"""^\[{{0,2}} ?(variables\.)?["']?{word}["']?\s*[=\].]""",
        rf"""["']{word}["']""",
        r"^constraints\b" if part not in ("", "constraints") else "(?!)",
    ):
        for number, line in lines:
            if re.search(pattern, line):
                return number
    return None
