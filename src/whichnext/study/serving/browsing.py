"""Finding a study's rows: by their text, by when they were answered, and their images."""

import io
import mimetypes
import threading
from pathlib import Path
from typing import Any

import polars as pl

from whichnext.errors import InputError, import_extra
from whichnext.features.images import SUFFIXES
from whichnext.study.book import Book
from whichnext.study.serving.drafting import is_beneath
from whichnext.tables import spelling

FOUND = 30
_LOOKED_AT = 2000  # matches whose status is looked up, to put the unanswered first


class Search:
    """Over the text of every row, which is read once."""

    def __init__(self, book: Book) -> None:
        self._book, self._lock = book, threading.Lock()
        self._texts = pl.Series(dtype=pl.String)

    def find(self, query: str) -> dict[str, Any]:
        """The rows that hold every word."""
        texts, words = self._current(), query.lower().split()
        found = pl.repeat(bool(words), len(texts), eager=True)
        for word in words:
            found &= texts.str.contains(word, literal=True)
        ids = found.arg_true()
        with self._book.reading() as log:
            states = log.states(ids.head(_LOOKED_AT).to_list())
        first = sorted(states, key=lambda i: states[i].status != "open")[:FOUND]
        return {"total": len(ids), "items": self._book.view(first).items()}

    def _current(self) -> pl.Series:
        with self._lock:
            if len(self._texts) < (count := self._book.size):
                view = self._book.view(
                    None if self._texts.is_empty() else range(len(self._texts), count)
                )
                names = view.layout.named("text", "category", "id", "notes", "image", "ignored")
                parts = [spelling.as_text(view.cells[name]).fill_null("") for name in names]
                blank = pl.repeat("", len(view.order), eager=True)
                joined = pl.select(pl.concat_str(blank, *parts, separator="\n")).to_series()
                self._texts = pl.concat([self._texts, joined.str.to_lowercase()])
            return self._texts


def recent(book: Book, offset: int, limit: int, by: str | None = None) -> list[dict[str, Any]]:
    """Answered, failed and skipped rows, the last changed first."""
    with book.reading() as log:
        ids = log.column(
            "SELECT id FROM states JOIN calls USING (call) WHERE status NOT IN ('open', 'pending') "
            "AND (?1 IS NULL OR author = ?1) ORDER BY states.call DESC, id DESC LIMIT ?2 OFFSET ?3",
            by,
            limit,
            offset,
        )
    return book.view(ids).items()


def image(book: Book, i: int, column: str) -> tuple[bytes, str]:
    """The picture in one cell of the study, and its media type.

    Cells that were added or changed later can come from anyone, so they cannot leave the folder.
    """
    missing = InputError(f"The study has no image in row {i}, column {column!r:.60}.")
    if not 0 <= i < book.size or column not in (view := book.view([i])).layout.named("image"):
        raise missing
    name, state = (view.typed[column][0] or "").strip(), view.state(i)
    path = Path(book.settings.encoding_beside(book.path).folder, name)
    if path.suffix.lower() not in SUFFIXES or (
        (state.added or state.used) and not is_beneath(name)
    ):
        raise missing
    try:
        if "tif" not in path.suffix.lower():
            return path.read_bytes(), mimetypes.guess_type(path.name)[0] or "image/webp"
        with import_extra("PIL.Image", "images").open(path) as picture:  # browsers lack TIFF
            picture.convert("RGB").save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue(), "image/png"
    except OSError as error:
        raise missing from error
