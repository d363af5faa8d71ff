"""Columns that stand beside the inputs and must not steer the answer: ids and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whichnext.tables import spelling

HEAD_ROWS = 5000
_THINGS = (
    "sample specimen run trial experiment exp expt test row record entry item case mix batch "
    "serial order std observation obs unnamed lab notebook candidate seq sequence line original "
    "lot vial tube"
)
_LABELS = "id uid uuid guid idx index no nr num number name label code key ref barcode #"
_ID_WORDS = frozenset(f"{_THINGS} {_LABELS}".split())
_RUNS = ("id", "sample", "specimen", "run", "trial", "experiment", "exp", "entry")
_NAMING = ("id", "uuid", "name", "code", "#")  # after any word, as in "catalyst id"
_REPLICATE = re.compile(r"(replicate|rep|repeat|repetition)( (no|nr|number|id|#))?")
_WHOLE = r"^\d+([.,]0)?$"
_NOTES = re.compile(r"\b(notes?|remarks?|comments?|memo|observations?|bemerkung(en)?|notiz(en)?)\b")
_ABOUT = re.compile(r"\b(description|details|info)\b")
_QUANTITY = re.compile(
    r"[(\[%°]|^(n|num) \w|"
    r"\b(time|days?|hours?|h|min(utes)?|s|sec(onds)?|weeks?|months?|years?|age|temp\w*|t|"
    r"x\d*|dose|count|of|cycles?|passes|layers?|steps?|length|size|depth|width|speed|ph|level|"
    r"setting|conc\w*|pressure|mass|weight|volume|ratio|load\w*|thickness|duration|atomic|mm|mg)\b"
)


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # what it would be as an input
    parts: Sequence[pl.Series]  # its cells in each file
    is_first: bool
    is_unnamed: bool

    @cached_property
    def words(self) -> list[str]:
        """SampleID and sample_id are "sample", "id"."""
        spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.:\-/]|(?=#)", " ", self.name)
        return [word for word in spelling.fold(spaced).split() if not word.isdigit()]

    @cached_property
    def cells(self) -> pl.Series:
        heads = [spelling.tidy(part.drop_nulls().head(HEAD_ROWS)) for part in self.parts]
        return pl.concat(heads).drop_nulls()

    @cached_property
    def distinct(self) -> float:
        """The share of different values. Each file may number its rows afresh."""
        heads = [part.drop_nulls().head(HEAD_ROWS) for part in self.parts]
        return sum(head.n_unique() for head in heads) / max(sum(map(len, heads)), 1)

    @cached_property
    def filled(self) -> float:
        return sum(part.count() for part in self.parts) / max(sum(map(len, self.parts)), 1)

    @cached_property
    def is_whole(self) -> bool:
        return self.cells.str.contains(_WHOLE).all()


def role(column: Column, has_classes: bool) -> str | None:
    """The role of a column that is empty, an id, notes, or a category coded by numbers."""
    if column.kind in ("vector", "image") or _is_plain_number(column):
        return None
    if spelling.says(column.cells.head(200), *spelling.MISSING, *spelling.ERRORS).all() and (
        column.cells.n_unique() < 2
    ):
        return "empty"
    if _is_id(column):
        return "id"
    if column.is_unnamed:
        return "id" if column.filled == column.distinct == 1 else "notes"
    if column.kind == "number":
        return "category" if column.words[-1:] in (["id"], ["code"]) and column.is_whole else None
    return "notes" if _is_notes(column, has_classes) else None


def _is_plain_number(column: Column) -> bool:
    """Whether its name and first cells rule out any other role, which spares a wide file's time."""
    title = " ".join(column.words)
    if column.kind != "number" or column.is_unnamed or _REPLICATE.fullmatch(title):
        return False
    head = [str(cell).strip() for cell in column.parts[0].head(20).to_list() if cell is not None]
    is_no_key = len(set(head)) < len(head) or not all(re.match(_WHOLE, cell) for cell in head)
    return is_no_key and _ID_WORDS.isdisjoint(column.words)


def _is_notes(column: Column, has_classes: bool) -> bool:
    """A sentence of its own in every row may be what is to be learned from."""
    title = " ".join(column.words)
    is_content = column.kind == "text" and column.filled > 0.9 and column.distinct > 0.8
    if _NOTES.search(title):
        return not (is_content and has_classes and "comment" in title)
    if _ABOUT.search(title):
        return not (column.kind == "text" and column.filled > 0.9)
    return column.kind == "text" and column.filled < 0.5


def _is_id(column: Column) -> bool:
    words, cells, distinct = column.words, column.cells, column.distinct
    title = " ".join(words)
    if _REPLICATE.fullmatch(title):
        return True
    # Replicates share an id, but a few values in many rows are a factor, such as three batches.
    varies = distinct > 0.9 or (distinct > 0.19 and cells.n_unique() > 6)
    by_name = bool(words) and (
        (_ID_WORDS.issuperset(words) and varies) or (words[-1] in _NAMING and distinct > 0.9)
    )
    if column.kind == "date":
        return by_name and words[-1] in _NAMING
    if column.kind == "number":
        if title in _RUNS and distinct == 1 and cells.str.contains(r"^\d+([a-z]|\.\d)?$").all():
            return True  # 12b and 12.1 are parts of run 12
        if by_name or _QUANTITY.search(title):
            return by_name and (column.is_whole or (len(words) > 1 and words[-1] in _NAMING))
        padded = distinct == 1 and cells.str.contains(r"^0\d").any()
        suggestive = column.is_first or not _ID_WORDS.isdisjoint(words)
        return column.is_whole and (padded or (suggestive and _counts_rows(column)))
    if column.kind == "text":  # "Mix 12, second try" is a name; a sentence is not
        short = (cells.str.count_matches(r"\s+") < 4).all()
        return short and (by_name or (distinct == 1 and cells.str.contains(r"\d").all()))
    # A category that never recurs can teach nothing about another row.
    enough = 6 if cells.str.contains(r"\d$").all() else 12  # F-1, F-2, ... are plainly codes
    return by_name or (len(cells) >= enough and cells.n_unique() > 0.9 * len(cells))


def _counts_rows(column: Column) -> bool:
    """Whether the cells count 0, 1, 2, ... or 1, 2, 3, ..., in each file or across both."""
    if column.distinct < 1:
        return False
    parts = [part.cast(pl.Float64, strict=False).drop_nulls().to_numpy() for part in column.parts]
    values = np.unique(np.concatenate(parts))
    return bool(len(values) >= 6 and values[0] <= 1 and (np.diff(values) == 1).all())
