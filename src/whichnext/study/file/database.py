"""The SQLite file: making it, recognising it, and transactions on it.

It keeps a rollback journal, not a write-ahead log, and is open only during a transaction. So at
rest a study is one complete file, which can be copied, and a killed process leaves no lock.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from whichnext.errors import InputError, WhichnextError
from whichnext.study.file.location import refuse_shared

VERSION = 1
APPLICATION = b"WNXT"
WAIT_SECONDS = 60
_SQLITE = b"SQLite format 3\0"
# Closing any handle on a file drops all of this process's locks on it, so threads take turns.
_turns: dict[Path, threading.RLock] = {}


class StorageError(WhichnextError, OSError):
    """The study's file could not be read or written. What it held is unchanged."""


def is_study(path: str | Path) -> bool:
    """Whether a file is to be opened as a study. Any database is, to be refused as one."""
    try:
        return Path(path).is_file() and _header(Path(path)).startswith(_SQLITE)
    except OSError:
        return False


class Database:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._real = self.path.resolve()
        self._writable = False
        self._recognise()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing. When a write returns, it is on the disk."""
        if write and not self._writable:
            refuse_shared(self.path)
            self._writable = True
        with _turn(self._real), _explained(self.path, write):
            self._recognise()  # again, since the file may have been swapped for another
            with closing(_connect(self._real, "rw")) as db:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
                db.execute("COMMIT")

    def _recognise(self) -> None:
        """From the header alone, because SQLite may write to a file that it opens."""
        try:
            header = _header(self._real)
        except FileNotFoundError:
            raise InputError(
                f"There is no study {self.path}. Start one with 'whichnext new'."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot open {self.path}: {error.strerror}.") from error
        if not header.startswith(_SQLITE) or header[68:72] != APPLICATION:
            raise InputError(
                f"{self.path} is not a whichnext study, and was left as it is. To make a study "
                "from a spreadsheet, use 'whichnext new STUDY FILE GOAL'."
            )
        if (version := int.from_bytes(header[60:64])) > VERSION:
            raise InputError(
                f"{self.path} is a newer study (format {version}) than this release can read "
                f"(format {VERSION}), and was left as it is. Upgrade whichnext."
            )


@contextmanager
def creating(path: Path) -> Iterator[sqlite3.Connection]:
    """An empty study to fill. It takes its name only when it is complete."""
    _refuse_taken(path)
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to keep the study in.")
    refuse_shared(path)
    draft = path.with_name(f".whichnext-{os.urandom(6).hex()}")
    try:
        with _explained(path, write=True), closing(_connect(draft.resolve(), "rwc")) as db:
            db.executescript(
                f"PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA user_version = {VERSION};"
                f"PRAGMA application_id = {int.from_bytes(APPLICATION)};"
                + Path(__file__).with_name("schema.sql").read_text()
            )
            yield db
            db.execute("COMMIT")
        _publish(draft, path)
    except FileExistsError:
        _refuse_taken(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _refuse_taken(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(
            f"{path} exists, and a new study never replaces a file. Pick another name."
        )


def _publish(draft: Path, path: Path) -> None:
    path.touch(exist_ok=False)
    # The journal of a deleted study of this name would be rolled back into this one.
    Path(f"{path}-journal").unlink(missing_ok=True)
    draft.replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    db = sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)
    db.executescript("PRAGMA synchronous=EXTRA; PRAGMA fullfsync=ON; PRAGMA trusted_schema=OFF")
    return db


def _turn(path: Path) -> threading.RLock:
    return _turns.setdefault(path.resolve(), threading.RLock())


def _header(path: Path) -> bytes:
    with _turn(path), path.open("rb", buffering=0) as file:
        return file.read(100)


@contextmanager
def _explained(path: Path, write: bool) -> Iterator[None]:
    try:
        yield
    except (UnicodeEncodeError, OverflowError, sqlite3.DataError) as error:
        raise InputError(
            f"A study cannot hold this value, so nothing was saved: {error}"
        ) from error
    except sqlite3.Error as error:
        advice = {
            "FULL": "Free some space on the disk, then try again.",
            "IOERR": "Check that the disk is connected and has space, then try again.",
            "BUSY": "Another program is holding it. Close that, then try again.",
            "READONLY": "The file and its folder must be writable.",
            "CANTOPEN": "The file and its folder must be writable.",
        }.get(
            getattr(error, "sqlite_errorname", "_").split("_")[1],
            "The file is damaged. Keep it, and go back to a copy.",
        )
        outcome = "Nothing was saved to" if write else "Cannot read"
        raise StorageError(f"{outcome} {path}: {error}. {advice}") from error
