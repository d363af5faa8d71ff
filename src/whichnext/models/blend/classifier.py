"""Kernel ridge models with different ideas of distance, averaged by their evidence."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, is_sparse
from whichnext.blocks import block_rows, map_blocks, one_blas_thread
from whichnext.errors import FitError
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.blend import choosing, forest, saving
from whichnext.models.blend.calibration import held_out, sharpness
from whichnext.models.blend.choosing import Member, Trial
from whichnext.models.blend.graph import Graph
from whichnext.models.blend.inputs import Inputs, Rows
from whichnext.models.blend.kernels import (
    AXES,
    CONSTANT,
    GRAPH,
    RANKED,
    STANDARD,
    Metric,
    Pairs,
    Points,
)
from whichnext.models.blend.relevance import FOLDS, relevance
from whichnext.models.blend.ridge import centres_among, fit_many, indicators
from whichnext.models.blend.survey import Survey
from whichnext.models.linear.logistic import softmax
from whichnext.seeds import generator

CENTRES = 2000  # with more labelled rows, these many carry the weights
CHOOSERS = 800  # and these many of those choose the one kernel
CELLS = 2**16  # of a kernel at a time, so that its passes stay in cache
_SAVED = ("classes_", "kernels_", "weights_", "shares_", "sharpness_")


class Blend(Model):
    """The default classifier. Each option switches one part off, to show what it is worth.

    Args:
        relevance: weigh a table's columns by their use to randomised trees.
        ranks: add a kernel on columns that are moved halfway to their ranks.
        axes: let the trend also sum distances along the columns, which allows thresholds.
        graph: add kernels that follow the shape of the pool's unlabelled rows.
        trees: mix in bagged trees where they improve held-out predictions.
        trend: add a kernel that fits little but each column's own effect, for noisy classes.
    """

    task = "classify"
    forest_: forest.Forest | None

    def __init__(
        self,
        relevance: bool = True,
        ranks: bool = True,
        axes: bool = True,
        graph: bool = True,
        trees: bool = True,
        trend: bool = True,
    ) -> None:
        self.relevance, self.ranks, self.axes = relevance, ranks, axes
        self.graph, self.trees, self.trend = graph, trees, trend

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FitError(f"{self!r} needs rows of two classes or more.")
        self.domain_ = setting.domain
        with one_blas_thread():
            self._fit(X, codes, generator(setting.seed, "blend"))
        return self

    def decision_function(self, X: Features) -> Array:
        """(n, C) logits."""
        X = X if is_sparse(X) else np.asarray(X)
        return map_blocks(self._logits, X, min(4096, block_rows(X)))

    def predict_proba(self, X: Features) -> Array:
        return softmax(self.decision_function(X).astype(float), axis=1)

    def predict(self, X: Features, return_std: bool = False) -> Any:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def embed(self, X: Features) -> Features:
        local = self.local()
        kernel = local.shares_ @ local.kernels_
        kernel[RANKED if self.ranks else STANDARD] += kernel[AXES]
        kernel[AXES] = 0
        if self.ranks:
            kernel[STANDARD], kernel[RANKED] = 0, kernel[STANDARD] + kernel[RANKED]
        return self._points(X).embed(kernel / kernel.sum())

    def local(self) -> Self:
        """Without the trend, which would hide an island of a class from the search for it."""
        if not (self._tried and self.smooth_.any()):
            return self
        local = copy.copy(self)
        local._mix([member for member in self._tried if not member.smooth])
        return local

    def rough(self) -> Self:
        """Only the plainest kernel, for a first pass over very many rows."""
        rough = copy.copy(self)
        rough.forest_ = None
        if len(self._tried) > 1:
            rough._mix(self._tried[:1])
        return rough

    def lookahead(self, U: Features, R: Features) -> Callable[[slice], Array]:
        """block -> (rows of U, labels, classes, len(R)) logits, had that row that label.

        Exact for each kernel, with the kernels, the trees, all shares and the calibration fixed.
        """
        asked, over, classes = self._points(U), self._points(R), len(self.classes_)
        labels = indicators(np.arange(classes), classes)
        pulls, surprises = [], []
        for share, member in zip(self.shares_, self._members, strict=True):
            k, seen, variance = self._posterior(asked, member)
            prior = Pairs(asked, over).kernel(member.kernel, member.smooth)
            covariance = prior - seen @ self._posterior(over, member)[1].T
            pulls.append(share * covariance / (variance + member.ridge.noise)[:, None])
            surprises.append(labels - (k @ member.ridge.weights)[:, None])
        now = self.decision_function(R).T
        pull = np.stack(pulls, axis=1, dtype=np.float32) * self.sharpness_  # (u, kernels, r)
        surprise = np.stack(surprises, axis=-1, dtype=np.float32)  # (u, labels, classes, kernels)
        return lambda block: now + surprise[block] @ pull[block, None]

    def to_arrays(self) -> dict[str, Array]:
        centres = self.centres_
        state = {name: getattr(self, name) for name in _SAVED} | {"X": centres.rows.X}
        state |= {"forest": self.forest_, "smooth_": self.smooth_}
        parts = {"inputs": centres.rows.inputs, "metric": centres.metric, "graph": centres.graph}
        return saving.flatten(state | parts)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> Self:
        model = cls()
        vars(model).update({name: arrays[name] for name in _SAVED})
        model.smooth_ = arrays.get("smooth_", np.zeros(len(model.shares_), dtype=bool))
        model._tried = []
        inputs, metric = (saving.part(arrays, kind) for kind in (Inputs, Metric))
        graph = saving.part(arrays, Graph) if model.kernels_[:, GRAPH].any() else None
        model.forest_ = saving.part(arrays, forest.Forest) if "forest.roots" in arrays else None
        model.centres_ = Points(Rows(inputs, saving.matrix(arrays, "X")), metric, graph)
        return model

    def _fit(self, X: Features, codes: Array, rng: np.random.Generator) -> None:
        survey = Survey.of(self.domain_)
        kept = centres_among(codes, CENTRES, rng)
        rows = Rows(survey.inputs, X[kept])
        targets = indicators(codes[kept], len(self.classes_))
        weights, folds = np.ones((1, len(survey.inputs.table))), rng.permutation(len(kept)) % FOLDS
        if self.relevance and weights.size > 1:
            weights = relevance(rows, targets, folds, rng)
        # The graph is worth its cost only while most of the sample has no label.
        unlabelled = self.domain_.sample.shape[0] >= 2 * len(codes) and len(codes) <= CENTRES
        wanted = self.graph and unlabelled and not self.domain_.is_space
        graph = survey.graph if wanted else None
        metric = Metric.of(weights.mean(axis=0), survey.few)
        self.centres_, self.forest_ = Points(rows, metric, graph), None
        trial = Trial(self.centres_, targets)
        order = np.arange(len(codes))  # the first rows of it get held-out scores
        if len(kept) < len(codes):
            some = rng.permutation(len(kept))[:CHOOSERS]
            few = Points(Rows(survey.inputs, rows.X[some]), metric, graph)
            tried = (m for m in self._choose(Trial(few, targets[some])) if not m.smooth)
            best = max(tried, key=lambda member: member.ridge.evidence)
            self._tried = [trial(best.kernel, best.ridge.noise)]
            self._mix(self._tried)
            order = rng.permutation(order)[: forest.MOST_ROWS]
            guesses = self._fit_many(X, codes, order[:CENTRES])
        else:
            self._tried = self._choose(trial)
            self._mix(self._tried)
            metrics = [Metric.of(fold, survey.few) for fold in weights] if len(weights) > 1 else []
            guesses = held_out(self._members[self.shares_.argmax()], self.centres_, metrics, folds)
        self._finish(Rows(survey.inputs, X[order]), codes[order], guesses, rng)

    def _mix(self, tried: list[Member]) -> None:
        self._members, shares = choosing.shares(tried)
        self.shares_ = shares * (1 if self.forest_ is None else 1 - self.forest_.share)
        self.kernels_ = np.array([member.kernel for member in self._members])
        self.smooth_ = np.array([member.smooth for member in self._members])
        self.weights_ = np.array([m.ridge.weights for m in self._members], dtype=np.float32)

    def _fit_many(self, X: Features, codes: Array, checked: Array) -> Array:
        member = self._members[0]
        weights, guesses = fit_many(
            lambda at: Pairs(self._points(X[at]), self.centres_).kernel(member.kernel),
            Pairs(self.centres_, self.centres_).kernel(member.kernel),
            codes,
            member.ridge.noise,
            checked,
        )
        self.weights_ = weights[None].astype(np.float32)
        return guesses

    def _finish(self, rows: Rows, codes: Array, guesses: Array, rng: np.random.Generator) -> None:
        """Let trees in if they improve the held-out `guesses`, and calibrate on the result."""
        classes = len(self.classes_)
        if self.trees and len(rows.inputs.table) and classes <= forest.MOST_CLASSES:
            targets = indicators(codes, classes)
            self.forest_, guesses = forest.grow(rows.standard, targets, guesses, rng)
        if self.forest_ is not None:
            self.shares_ = self.shares_ * (1 - self.forest_.share)
        self.sharpness_ = np.float32(sharpness(guesses, codes[: len(guesses)]))

    def _choose(self, trial: Trial) -> list[Member]:
        return choosing.members(trial, self.ranks, self.axes, self.trend)

    def _points(self, X: Features) -> Points:
        centres = self.centres_
        return Points(Rows(centres.rows.inputs, X), centres.metric, centres.graph)

    def _logits(self, X: Features) -> Array:
        points = self._points(X)
        weights = self.weights_ * (self.sharpness_ * self.shares_[:, None, None]).astype("f4")

        def logits(block: slice) -> Array:
            pairs = Pairs(points, self.centres_, block)
            kernels = map(pairs.kernel, self.kernels_, self.smooth_.tolist(), strict=True)
            return np.sum([k @ w for k, w in zip(kernels, weights, strict=True)], axis=0)

        step = max(CELLS // len(self.centres_), 128)
        starts = range(0, len(points) or 1, step)
        total = np.concatenate([logits(slice(at, at + step)) for at in starts])
        if self.forest_ is not None:
            total += (
                self.sharpness_ * self.forest_.share * self.forest_.scores(points.rows.standard)
            )
        return total

    def _posterior(self, points: Points, member: Member) -> tuple[Array, Array, Array]:
        """The kernel against the centres, the same whitened, and the variance that is left."""
        k = Pairs(points, self.centres_).kernel(member.kernel, member.smooth)
        seen = k @ member.ridge.whitener.T
        return k, seen, np.maximum(1 + CONSTANT - np.einsum("ij,ij->i", seen, seen), 0)
