"""A whole table to a matrix of finite numbers. Numbers keep their units; models scale them."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Features, Packed, is_sparse, side_by_side
from whichnext.blocks import map_blocks
from whichnext.errors import InputError
from whichnext.features.choosing import CODECS, choose_codecs
from whichnext.features.columns import Category, Codec, Number
from whichnext.features.containers import Table, joined
from whichnext.features.domain import Group, matrix_groups
from whichnext.features.encoding import Encoding

MOST_CELLS = 2**25


@dataclass(frozen=True)
class Encoder:
    groups: tuple[Group, ...]
    codecs: tuple[Codec, ...] = ()  # none for a matrix that is used as it is

    @classmethod
    def fit(cls, tables: Sequence[Table], encoding: Encoding, has_gaps: bool = False) -> Encoder:
        """`tables` share their columns. `has_gaps` says that an array among them holds NaN."""
        by_column = has_gaps or (encoding.names_columns and not is_sparse(tables[0]))
        if not (isinstance(tables[0], pl.DataFrame) or by_column):
            return cls(matrix_groups(tables[0]))
        frame = joined([_as_frame(table) for table in tables])
        codecs = choose_codecs(frame, encoding, tables[0].shape[0])
        groups, start = [], 0
        for codec in codecs:
            for kind, width in codec.layout:
                groups.append(Group(codec.name, kind, start, start := start + width))
        if not start:
            raise InputError("There is no input column to learn from.")
        return cls(tuple(groups), codecs)

    def transform(self, table: Table) -> Features:
        if not self.codecs:
            return table
        frame = _as_frame(table)
        blocks = [codec.transform(frame[codec.name]) for codec in self.codecs]
        embedded = all(group.kind == "embedding" for group in self.groups)  # wide, and not precise
        return side_by_side(blocks, np.float32 if embedded else float)

    def compact(self, table: Table) -> Features:
        """`transform`, or where one-hot columns would fill the memory, the same as `Packed`."""
        levels = [len(codec.levels) for codec in self.codecs if isinstance(codec, Category)]
        crowded = (
            sum(levels) * table.shape[0] > MOST_CELLS and 2 * sum(levels) > self.groups[-1].stop
        )
        if not crowded or is_sparse(self.transform(table[:1])):
            return self.transform(table)
        frame = _as_frame(table)
        ways = (c.as_sparse if isinstance(c, Category) else c.transform for c in self.codecs)
        blocks = [way(frame[codec.name]) for way, codec in zip(ways, self.codecs, strict=True)]
        return Packed(side_by_side(blocks, float))

    def encode(self, table: Table) -> Features:
        """`transform` for rows that the encoder was not fitted on, and which may have gaps."""
        if not self.codecs:
            values = table.data[:, None] if is_sparse(table) else table
            if not map_blocks(lambda block: np.isfinite(block).all(axis=1), values).all():
                raise InputError(
                    "These rows hold NaN or infinity, and the candidates hold none. Fill the "
                    "cells, or give the candidates as a frame, where any cell may be empty."
                )
        return self.transform(table)

    def describe(self) -> dict[str, str]:
        """For each column of a frame, which features it became. Empty for a matrix."""
        return {codec.name: codec.describe() for codec in self.codecs}

    def summary(self) -> str:
        """`describe` in one line, for the columns that are more than numbers or categories."""
        rich = [codec for codec in self.codecs if not isinstance(codec, Number | Category)]
        return "; ".join(f"{codec.name}: {codec.describe()}" for codec in rich)

    def to_plain(self) -> dict[str, Any]:
        """As data that JSON can hold."""
        codecs: Any = self.codecs
        return {
            "groups": [astuple(group) for group in self.groups],
            "codecs": [{"codec": type(codec).__name__, **asdict(codec)} for codec in codecs],
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Encoder:
        codecs = []
        for saved in plain["codecs"]:
            fields: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()}
            codecs.append(CODECS[fields.pop("codec")](**fields))
        return cls(tuple(Group(*group) for group in plain["groups"]), tuple(codecs))


def _as_frame(table: Table) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame):
        return table
    return pl.DataFrame(table, schema=[f"x{i}" for i in range(table.shape[1])], orient="row")
