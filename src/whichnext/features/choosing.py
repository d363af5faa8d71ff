"""What each column of a frame is taken for, where the user has not said."""

from typing import Any

import polars as pl

from whichnext.errors import InputError, unknown
from whichnext.features import images, sentences
from whichnext.features.columns import (
    MANY_LEVELS,
    Category,
    Codec,
    Identifier,
    Number,
    Vectors,
    some_words,
)
from whichnext.features.domain import SAMPLE_ROWS
from whichnext.features.encoding import Encoding
from whichnext.features.images import Images
from whichnext.features.sentences import Sentences
from whichnext.features.text import Words, is_free_text

CODECS: dict[str, Any] = {
    codec.__name__: codec
    for codec in (Number, Category, Identifier, Vectors, Words, Sentences, Images)
}


def choose_codecs(frame: pl.DataFrame, encoding: Encoding, own: int) -> tuple[Codec, ...]:
    """The frame's first `own` rows are the pool's; the rest were added since."""
    told = {
        "ignore": encoding.ignore,
        "category": encoding.categories,
        "text": encoding.text,
        "images": encoding.images,
        "vectors": encoding.embeddings,
    }
    kinds: dict[str, str] = {}
    for kind, names in told.items():
        for name in names:
            if name not in frame.columns:
                raise unknown("column", name, frame.columns)
            kinds.setdefault(name, kind)
    inputs = frame.drop(set(encoding.ignore))
    # Added rows must not change a large pool's vocabulary, or it would all be encoded again.
    settled = inputs.head(own) if own >= SAMPLE_ROWS else inputs
    for column in settled:
        kinds[column.name] = kinds.get(column.name) or _kind(column, encoding.folder)
    if all(kinds[name] == "identifier" for name in inputs.columns):  # so they must mean something
        kinds = {column.name: _sole_kind(column) for column in settled}
    return tuple(
        _fit(kinds[c.name], settled[c.name] if kinds[c.name] == "text" else c, encoding)
        for c in inputs
    )


def _kind(column: pl.Series, folder: str) -> str:
    dtype: Any = column.dtype
    if dtype in (pl.List, pl.Array) and dtype.inner.is_numeric():
        return "vectors"
    if dtype in (pl.List, pl.Array) and dtype.inner == pl.String:
        return "text"
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        raise InputError(f"Cannot learn from column {column.name!r}, of {dtype}. Ignore it.")
    if dtype in (pl.Categorical, pl.Enum):
        return "category"
    if dtype != pl.String:
        return "number"
    sample = some_words(column)
    distinct = sample.unique()
    parsed = distinct.cast(pl.Float64, strict=False).count()
    if parsed >= max(10, 0.8 * len(distinct)):  # what one typo makes of a column of numbers
        return "number"
    if len(sample) and sample.str.contains(r"^\[[-+\d.eE\s,]*\d[.\s]*\]$").all():
        return "vectors"
    if images.names_images(sample, folder):
        return "images"
    if is_free_text(sample) and not images.names_images(sample, None):
        return "text"
    if not _seldom_repeats(column, len(sample), len(distinct)):
        return "category"
    # "spam offer 1", "team notes 2": with the numbers gone, the words still differ.
    phrases = sample.filter(sample.str.contains(" ")).str.replace_all(r"\d+", "0").n_unique()
    return "text" if 1 < phrases <= len(sample) / 4 else "identifier"


def _sole_kind(column: pl.Series) -> str:
    if images.names_images(column, None):
        return "images"  # and the user hears which file is missing
    return "text" if len(column) > MANY_LEVELS else "category"


def _seldom_repeats(column: pl.Series, sampled: int, distinct: int) -> bool:
    if distinct < max(10, 0.9 * sampled):
        return False
    filled = column.filter(column != "")
    return filled.n_unique() >= 0.9 * len(filled)


def _fit(kind: str, column: pl.Series, encoding: Encoding) -> Codec:
    if kind == "text":
        model = encoding.text_model or (sentences.DEFAULT if sentences.is_installed() else "tfidf")
        return Words.fit(column) if model == "tfidf" else Sentences.fit(column, model)
    if kind == "images":
        return Images.fit(column, encoding.image_model or images.DEFAULT, encoding.folder)
    if kind == "identifier":
        return Identifier(column.name)
    return CODECS[kind.title()].fit(column)
