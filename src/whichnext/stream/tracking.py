"""A model that follows a stream's labels, by `partial_fit` or by refitting on a window."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from whichnext import asking, seeds
from whichnext.arrays import Array, Features, Scorer, Scores, is_sparse
from whichnext.blocks import map_blocks
from whichnext.candidates.aligning import align
from whichnext.candidates.pool import Pool
from whichnext.candidates.rows import Rows
from whichnext.errors import FitError, WhichnextError
from whichnext.features import containers
from whichnext.features.containers import Table, joined
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding
from whichnext.fitted import Fitted
from whichnext.goals import Goal
from whichnext.models import Model, Setting
from whichnext.strategies import Context, Pointwise
from whichnext.stream.gates import UNKNOWN
from whichnext.stream.lone import as_rows
from whichnext.stream.window import Window

WINDOW = 1000
STALE = 0.05  # an update is due once this share of the fitted rows has come in since
MOST_LAG = 250  # labels that `partial_fit` may have yet to see
FEW_ROWS = 256  # are scored directly: spreading them over threads costs more than it saves


class Tracker:
    def __init__(
        self,
        goal: Goal,
        model: Model,
        strategy: Pointwise | None,
        seed: int,
        window: int | None,
        encoding: Encoding,
    ) -> None:
        self.goal, self.model, self.strategy, self.encoding = goal, model, strategy, encoding
        self.online = window is None and hasattr(getattr(model, "estimator", None), "partial_fit")
        self.window = Window(window or WINDOW, goal)
        self._elastic = window is None and not self.online
        self._rng, self._seed = seeds.generator(seed, "score"), seed
        self._original: Any = None  # the first row, in the user's container
        self._layout: Table = None  # no rows, with the columns of the first ones
        self._pool: Pool | None = None  # the fitted rows, which settle how columns are encoded
        self._fitted: Fitted | None = None
        self._score: Scorer | None = None
        self._codes: dict[Any, int] = {}  # of the classes that the model knows
        self._unlearned: list[tuple[Table, list[Any]]] = []  # awaiting `partial_fit`
        self._fresh = 0  # labels since the window was last read
        self._learned = 0  # labels in the model: since a refit, all those of `partial_fit` too
        self._outdated = False  # whether a refit is due whatever their number

    def read(self, rows: Any) -> tuple[Any, Table]:
        """The user's rows, a lone one put in a container, and the same as a checked table."""
        layout = self._layout
        usual = type(rows) is type(layout) is np.ndarray and rows.dtype == layout.dtype
        if usual and rows.shape[1:] == layout.shape[1:] and np.isfinite(rows).all():
            return rows, rows
        rows = as_rows(rows, None if self._layout is None else self._layout.shape[1])
        if self._layout is None:
            table = containers.as_table(rows)
        else:
            table = align(rows, self._layout, self.encoding)
        if isinstance(table, pl.DataFrame):
            rows = table if isinstance(rows, dict) else rows
            if self._pool is None:  # a cell that cannot be encoded must not get into the window
                align(table, table, self.encoding)
        elif not np.isfinite(table.data if is_sparse(table) else table).all():
            Pool(table).plain(table)  # refuses all but the empty cells of an array
        if self._layout is None and table.shape[0]:
            self._original, self._layout = containers.take_original(rows, np.arange(1)), table[:0]
        return rows, table

    def learn(self, ids: list[int], table: Table, labels: list[Any]) -> None:
        self.window.extend(ids, table, labels)
        self._note(table, labels)
        if len(self.window.labels) > 2 * self.window.size:
            if self.online:  # no label may age out unlearned
                self._update(0)
            self.window.trimmed()

    def make_room(self, count: int) -> None:
        """Labels given at once are all meant to be used, unless the user chose the window."""
        if self._elastic:
            self.window.size = max(self.window.size, count)

    def correct(self, ids: list[int], labels: list[Any]) -> None:
        """`partial_fit` cannot unlearn, so there the new label is one more lesson."""
        self.window.labels.update(zip(ids, labels, strict=True))
        self._note(self.window.rows(ids), labels)
        self._outdated |= not self.online

    def scores(self, table: Table) -> Scores:
        if self.strategy is not None and self.window.labels:
            self._update(STALE)
        if self._score is None:
            return np.full(table.shape[0], UNKNOWN)
        X = self.features(table)
        scores = self._score(X) if X.shape[0] <= FEW_ROWS else map_blocks(self._score, X)
        scores = np.asarray(scores, dtype=float)
        if scores.shape != (X.shape[0],) or np.isnan(scores).any():
            raise FitError(f"{self.strategy!r} must give each row one number as its score.")
        return scores

    def forget(self, since: int) -> None:
        """Start afresh from the labels that came with or after the one with this id."""
        self.window.cut(since)
        self._outdated = True

    def guesses(self, table: Table) -> list[Any]:
        """What the model predicts as it stands, before it takes in any new label."""
        assert self._fitted is not None
        fitted, X = self._fitted, self.features(table)
        if self.goal.has_classes and fitted.model is not None:
            return fitted.classes[fitted.model.predict_proba(X).argmax(axis=1)].tolist()
        return fitted.predict(X).tolist()

    def fitted(self) -> Fitted:
        """The model, with every label taken in."""
        if not self.window.labels:
            raise FitError("No row has a label yet, so there is no model. Use add or tell.")
        return self._update(0)

    def encoder(self) -> Encoder:
        self.fitted()
        assert self._pool is not None
        return self._pool.encoder

    def features(self, table: Table) -> Features:
        assert self._pool is not None
        if self.model.takes_raw_rows and self._pool.encoder.codecs:
            return self._pool.encode(table)
        if self._pool.encoder.codecs:
            return self._pool.encoder.transform(table)
        if is_sparse(table) or not np.isnan(table).any():
            return table
        # The first empty cell in an array: fill it as a frame's would be.
        known = self._pool.table(np.arange(len(self._pool)))
        return Encoder.fit([known], self.encoding, has_gaps=True).transform(table)

    def _note(self, table: Table, labels: list[Any]) -> None:
        self._fresh += len(labels)
        if self._fitted is None or self._fitted.model is None:
            self._outdated = True
        elif self.goal.has_classes and not self._codes.keys() >= set(labels):
            self._outdated = True  # not even `partial_fit` can take on a new class
        elif self.online:
            self._unlearned.append((table, labels))
            if len(self._unlearned) > self.window.size:  # corrections keep coming
                self._update(STALE)

    def _update(self, stale: float) -> Fitted:
        fitted = self._fitted
        if fitted is None or self._outdated:
            return self._refit()
        bearable = stale * min(len(fitted.y), self.window.size)
        if self.online:  # a call of `partial_fit` costs as much as scoring a thousand rows
            bearable = min(stale * self._learned, MOST_LAG)
        if self._fresh <= bearable:
            return fitted
        return self._continue(fitted) if self.online and not self._outgrown() else self._refit()

    def _outgrown(self) -> bool:
        """A frame's features come from the rows of the last fit, and `partial_fit` adds none."""
        if not isinstance(self._layout, pl.DataFrame):
            return False
        assert self._pool is not None
        if 2 * len(self._pool) <= min(len(self.window.labels), self.window.size):
            return True
        known, table = self._pool.table(np.arange(len(self._pool))), self.window.trimmed()[1]
        named = table.select(pl.selectors.string(include_categorical=True))
        return any(
            _share_of_new_levels(column, known[column.name]) > STALE
            for column in named.drop(self.encoding.ignore, strict=False)
        )

    def _refit(self) -> Fitted:
        ids, table, labels = self.window.trimmed(len(self.window.labels) if self.online else None)
        raw = self.model.takes_raw_rows
        pool = Pool(
            containers.like(self._original, table) if raw else table, self.encoding, raw=raw
        )
        earlier = self._fitted and self._fitted.model
        setting = Setting(
            pool.domain,
            seeds.draw_seed(seeds.generator(self._seed, "fit")),
            warm=earlier.warm_state() if hasattr(earlier, "warm_state") else None,  # type: ignore[union-attr]
        )
        X = pool.features(np.arange(len(ids)))
        fitted = Fitted.on(self.model, self.goal, ids, X, labels, setting)
        self._pool, self._outdated, self._unlearned = pool, False, []
        self._learned = len(ids)
        if self.goal.has_classes:
            self._codes = {name: code for code, name in enumerate(fitted.classes.tolist())}
        return self._adopt(fitted)

    def _continue(self, fitted: Fitted) -> Fitted:
        """`partial_fit` on the new labels. The strategy and any bagged members see the window."""
        (tables, labels), self._unlearned = zip(*self._unlearned, strict=True), []
        X, y = self.features(joined(tables)), self._targets(chain.from_iterable(labels))
        self._learned += len(y)
        ids, table, known = self.window.trimmed()
        fitted = replace(fitted, ids=ids, X=self.features(table), y=self._targets(known))
        try:
            fitted.model.partial_fit(X, y, (fitted.X, fitted.y))
        except WhichnextError:
            raise
        except Exception as error:
            self._outdated = True  # the window still has these rows
            raise FitError(f"{self.model!r} failed in partial_fit: {error}") from error
        return self._adopt(fitted)

    def _targets(self, labels: Iterable[Any]) -> Array:
        if self.goal.has_classes:
            return np.fromiter(map(self._codes.__getitem__, labels), np.intp)
        return self.goal.sign * np.fromiter(labels, float)

    def _adopt(self, fitted: Fitted) -> Fitted:
        self._fitted, self._fresh, self._score = fitted, 0, None
        if self.strategy is not None and fitted.model is not None:
            X, outcomes = fitted.X, (asking.outcome_of(fitted, self.model),)
            context = Context(Rows(X), X[:0], self._rng, fitted.setting.domain, outcomes, X)
            self._score = self.strategy.scorer(context)
        return fitted


def _share_of_new_levels(column: pl.Series, known: pl.Series) -> float:
    """Of rows whose value is unknown and recurs, as an id or a free text does not."""
    cells = column.cast(pl.String).drop_nulls()
    new = cells.filter(~cells.is_in(known.cast(pl.String).implode()))
    return int(new.is_duplicated().sum()) / len(column)
