"""Which columns are free text, and their features where no sentence model is used."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Features, squared_norms, stack
from whichnext.blocks import walk
from whichnext.features.columns import some_words, words
from whichnext.features.domain import sample_positions

# Scripts that put no spaces between words count a word for each character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
TEXTS_AT_ONCE = 4096


def is_free_text(column: pl.Series) -> bool:
    """Sentences, or phrases that seldom repeat. "Sample 1", "Sample 2" count as one phrase."""
    sample = some_words(column).str.slice(0, 1000)
    if not len(sample):
        return False
    length: Any = sample.str.count_matches(rf"[{UNSPACED}]|\S*\w\S*").mean()
    distinct = sample.str.replace_all(r"\d+", "0").n_unique()
    varied = distinct > len(sample) / 2
    templated = distinct > 1 and sample.n_unique() > 20  # such as the lines of a log
    return bool(
        (length >= 4 and (varied or templated)) or (length >= 1.5 and varied and distinct > 50)
    )


@dataclass(frozen=True)
class Words:
    """TF-IDF with logarithmic counts, sparse, over the words in a sample of the column."""

    name: str
    terms: tuple[str, ...]
    idf: tuple[float, ...]

    @classmethod
    def fit(cls, column: pl.Series) -> Words:
        tokens = _tokens(column[sample_positions(len(column))])
        terms = tuple(_flat(tokens).unique().sort()) or ("",)
        texts_with = np.bincount(_counts(tokens, pl.Enum(terms)).indices, minlength=len(terms))
        idf = 1 + np.log((1 + len(tokens)) / (1 + texts_with))
        return cls(column.name, terms, tuple(idf.tolist()))

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("words", len(self.terms))]

    def describe(self) -> str:
        return f"text, as TF-IDF of {len(self.terms):,} words"

    def transform(self, column: pl.Series) -> Features:
        terms, idf = self._lookup

        def weigh(block: slice) -> Features:
            X = _counts(_tokens(column[block]), terms)
            X.data = (1 + np.log(X.data)) * idf[X.indices]
            X.data /= np.sqrt(squared_norms(X)).repeat(np.diff(X.indptr))
            return X

        return stack(walk(weigh, len(column), TEXTS_AT_ONCE))

    @cached_property
    def _lookup(self) -> tuple[pl.Enum, Array]:
        return pl.Enum(self.terms), np.array(self.idf)


def _tokens(column: pl.Series) -> pl.Series:
    """Polars splits text five times as fast as scikit-learn's vectoriser, and on all cores."""
    return words(column).str.to_lowercase().str.extract_all(rf"[{UNSPACED}]|[\w--[{UNSPACED}]]+")


def _flat(tokens: pl.Series) -> pl.Series:
    return tokens.filter(tokens.list.len() > 0).explode()


def _counts(tokens: pl.Series, terms: pl.Enum) -> Features:
    """Sparse (texts, terms). Other words are left out."""
    from scipy.sparse import coo_matrix

    codes = _flat(tokens).cast(terms, strict=False).to_physical()
    rows = np.arange(len(tokens)).repeat(tokens.list.len())[codes.is_not_null().to_numpy()]
    cells = np.ones(len(rows)), (rows, codes.drop_nulls().to_numpy())
    # By way of columns, where the rows are in order already, nothing has to be sorted.
    return coo_matrix(cells, (len(tokens), len(terms.categories))).tocsc().tocsr()
