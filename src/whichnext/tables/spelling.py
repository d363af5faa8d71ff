"""When two spellings mean the same: column names, categories, and words for an empty cell."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import polars as pl

MISSING = (
    "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing",
    "-", "--", "---", "–", "—", "?", "??", ".",
)  # fmt: skip
UNCALCULATED = "#UNCALCULATED"
ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", UNCALCULATED)
PENDING, FAILED = "pending", "failed"


def fold(name: str) -> str:
    """Without letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u200b", "").split()).casefold()


def find(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is meant. `T` and `t` may both exist, so an exact one wins."""
    names = list(names)
    if name.strip() in names:
        return name.strip()
    wanted = fold(name)
    alike = [other for other in names if fold(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def column_name(title: str) -> str:
    """A header on one line. Polars would take * and ^...$ for patterns, so they get brackets."""
    name = " ".join(title.strip().splitlines())
    return f"[{name}]" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def letters(place: int) -> str:
    """A spreadsheet's name for the column at this place from 0."""
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def place(letters: str) -> int:
    """The inverse of `letters`."""
    return sum(26**power * (ord(c) - 64) for power, c in enumerate(letters.upper()[::-1])) - 1


def as_text(cells: pl.Series) -> pl.Series:
    """Any column as text, also of the types that only Parquet has."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        texts = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(cells.name, texts, pl.String)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)


def tidy(cells: pl.Series) -> pl.Series:
    """Text without spaces at its ends; null where nothing else is left."""
    cells = as_text(cells).str.strip_chars()
    return blank(cells, cells == "")


def blank(cells: pl.Series, which: pl.Series) -> pl.Series:
    return cells.set(which.fill_null(False), None) if which.any() else cells


def says(cells: pl.Series, *words: str) -> pl.Series:
    """Which cells hold one of these words, in any letter case."""
    if cells.dtype != pl.String:
        return pl.repeat(False, len(cells), eager=True)
    return cells.str.contains(_any_of(words)).fill_null(False)


@cache
def _any_of(words: tuple[str, ...]) -> str:
    return rf"(?i)^\s*(?:{pl.Series(words).str.escape_regex().str.join('|').item()})\s*$"


def unify(cells: pl.Series) -> tuple[pl.Series, list[tuple[str, str]]]:
    """Each category in its commonest spelling, and the (rare, common) pairs that were joined."""
    cells = tidy(cells)
    spelled = pl.col("spelled")
    key = spelled.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    key = key.str.replace(r"(\pL)\.$", "$1")
    levels = (
        cells.drop_nulls()
        .alias("spelled")
        .value_counts(name="count")
        .sort("count", "spelled", descending=[True, False])
        .select(spelled, common=spelled.first().over(key.str.replace(r"^(-?\d+)[.,]0+$", "$1")))
        .filter(spelled != pl.col("common"))
    )
    if levels.is_empty():
        return cells, []
    return cells.replace(levels["spelled"], levels["common"]), levels.rows()
