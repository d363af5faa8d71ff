"""A program as an oracle. Values reach it as arguments, and no shell is involved."""

import contextlib
import difflib
import itertools
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whichnext.errors import InputError, unknown
from whichnext.running import watcher
from whichnext.running.evaluations import Evaluation, RunError

ANSWER_BYTES = 2**16  # the longest last line
SHOWN_BYTES = 1000  # of each log, in an error
_PLACE = re.compile(r"\{\{([\w -]+)\}\}|\{([^{}]+)\}")


class Command:
    """A program and its arguments, in which {name} stands for that input's value.

    Each evaluation runs in a new folder under `folder`, and prints its answer as its last line:
    a number, a class, or a JSON object of named results. Arguments that name a file in the
    current folder are made absolute. After `timeout` seconds it has failed, and its whole
    process group is ended.
    """

    def __init__(
        self, argv: Sequence[Any], folder: str | Path = "runs", timeout: float | None = None
    ) -> None:
        if os.name != "posix":
            raise InputError("Running a program needs Linux or macOS. On Windows, use WSL.")
        if isinstance(argv, str) or not len(argv):
            raise InputError("Give the program and its arguments as a list of separate words.")
        if timeout is not None and not 0 < timeout < math.inf:
            raise InputError(f"The time limit is a number of seconds above 0, not {timeout}.")
        program, *arguments = map(str, argv)
        if (found := shutil.which(program)) is None:
            raise InputError(
                f"Cannot run {program!r}. Give the path of an executable file, as in ./simulate, "
                "or name its interpreter first, as in: python simulate.py"
            )
        self.program, self.arguments = str(Path(found).absolute()), arguments
        self._anchored = [_anchored(argument) for argument in arguments]
        self.folder, self.timeout = Path(folder).absolute(), timeout

    def check(self, names: Iterable[str]) -> None:
        """Refuse a mistyped {name}. Other braces, as in JSON or a script, pass untouched."""
        names = list(names)
        for argument in self.arguments:
            for found in _PLACE.finditer(argument):
                name = found[2]
                if name is None or name in names or not re.fullmatch(r"\w[\w -]*", name):
                    continue
                alone = argument.rpartition("=")[2] == found[0]
                if alone or difflib.get_close_matches(name.lower(), map(str.lower, names)):
                    error = unknown("input", name, names)
                    raise InputError(f"{error} For the braces themselves, write {{{found[0]}}}.")

    def prepare(self, number: int, row: Mapping[str, Any], resume: bool) -> Job:
        """A new folder; or to `resume`, the newest that this very command line has used."""
        argv = [self.program, *(_filled(argument, row) for argument in self._anchored)]
        job = json.loads(json.dumps({"argv": argv, "inputs": row}, default=str))
        names = (f"{number:04}{f'-{k}' * (k > 1)}" for k in itertools.count(1))
        try:
            previous = None
            while (folder := self.folder / next(names)).exists():
                previous = folder
            if resume and previous and Job(previous, job, self.timeout).is_written():
                folder = previous
            made = Job(folder, job, self.timeout)
            made.write()
        except OSError as error:
            raise RunError(f"Cannot make a folder in {self.folder}: {error.strerror}.") from error
        return made


@dataclass(frozen=True)
class Job:
    """One evaluation. Calling it again after it has ended only reads its answer."""

    folder: Path
    what: dict[str, Any]  # argv and inputs
    timeout: float | None

    def write(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / watcher.JOB).write_text(json.dumps(self.what | {"timeout": self.timeout}))
        (self.folder / watcher.STOP).unlink(missing_ok=True)

    def is_written(self) -> bool:
        try:
            written = json.loads((self.folder / watcher.JOB).read_text())
        except OSError, ValueError:
            return False
        return all(written.get(key) == value for key, value in self.what.items())

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / watcher.STOP).touch()

    def __call__(self) -> Evaluation:
        if not self.folder.exists():  # on a worker that does not share the loop's disk
            self.write()
        script = [sys.executable, "-I", "-S", watcher.__file__]
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(script, cwd=self.folder, start_new_session=True, **quiet)
        process.wait()
        if not (self.folder / watcher.ENDING).exists():
            with contextlib.suppress(OSError):  # in case it was the watcher alone that died
                os.killpg(process.pid, signal.SIGKILL)
            return Evaluation("lost", why=f"It was killed from outside. See {self.folder}.")
        ending = json.loads((self.folder / watcher.ENDING).read_text())
        stdout = _tail(self.folder / watcher.STDOUT, ANSWER_BYTES)
        logs = stdout[-SHOWN_BYTES:], _tail(self.folder / watcher.STDERR, SHOWN_BYTES)
        output = "\n".join([f"In {self.folder}:", *filter(None, logs)])
        why = ending.get("failure") or _fault(ending["status"], stdout)
        if why:
            return Evaluation("failed", why=why, output=output)
        return Evaluation("done", _answer(stdout.splitlines()[-1].strip()), output=output)


def _anchored(argument: str) -> str:
    """With a relative path made absolute, since the program runs in another folder."""
    flag, equals, path = argument.partition("=") if argument[:1] == "-" else ("", "", argument)
    parent = path.partition("{")[0].rpartition("/")[0]  # "data" in data/{name}.csv
    with contextlib.suppress(OSError):  # such as a name that is too long
        # ./out.dat is left for the program to make in its own folder.
        in_folder = parent not in ("", ".") and Path(parent).is_dir()
        exists = Path(path).exists() if parent else Path(path).is_file()
        if not path.startswith("/") and (in_folder or exists):
            return f"{flag}{equals}{Path.cwd()}/{path}"
    return argument


def _filled(argument: str, row: Mapping[str, Any]) -> str:
    def fill(found: re.Match[str]) -> str:
        if found[1] is not None:
            return f"{{{found[1]}}}"
        return str(row[found[2]]) if found[2] in row else found[0]

    return _PLACE.sub(fill, argument)


def _tail(path: Path, size: int) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read(size).decode(errors="replace").strip()
    return ""


def _fault(status: int, stdout: str) -> str:
    if status < 0:
        return f"It crashed: {signal.strsignal(-status)}."
    if status:
        return f"It exited with status {status}."
    if len(stdout.splitlines()) == 1 and len(stdout) > ANSWER_BYTES // 2:
        return "Its last line is too long to be an answer."
    return "" if stdout else "It printed nothing."


def _answer(line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return line
