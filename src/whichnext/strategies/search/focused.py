"""The default search: expected improvement, with its attention on the best results."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores, is_sparse, squared_distances
from whichnext.strategies.base import Selection
from whichnext.strategies.context import Context
from whichnext.strategies.coverage.spread import Spread
from whichnext.strategies.search.acquisition import EI, Predictor, merit

OPENING = 5  # points of a space that are spread out before the model is trusted
REACH, WIDENING = 0.12, 0.004  # of each number's range: at first, and more with each point
FAR = 4.0  # a far point must promise e to this power times as much as a near one
TURN_PRICE = 3.0  # in log evidence, since the axes are fitted to the same results
LUCK, GOOD = 2.0, 0.8  # the bar falls by this many noise deviations, at most to this quantile
DOUBT = 1.3  # about what a process fitted on a few dozen rows understates its errors by
LOCAL = 0.3  # the share of a row's variance that comes from its neighbours' disagreement
FEW_CELLS, FEW_ROWS = 10_000, 8192  # of results' inputs, and candidates: a shortlist is fewer


class View(NamedTuple):
    """Results as minus the Box-Cox transform of their gap to the best, in median gaps."""

    power: float
    offset: float
    turn: bool = False

    def of(self, y: Array, results: Array) -> tuple[Array, Array]:
        """y in this view, and the slope of the transform."""
        typical = np.median(results.max() - results)
        gap = np.maximum((results.max() - y) / typical, -self.offset / 2) + self.offset
        values = gap**self.power / self.power if self.power else np.log(gap)
        return -values, gap ** (self.power - 1) / typical


VIEWS = {"root": View(0.5, 0.03), "log": View(0, 0.3), "turned": View(0.5, 0.03, True)}


@dataclass(frozen=True)
class FocusedEI(EI):
    """EI for the default search. In a space it opens with an even design.

    Args:
        squeeze: let the evidence shrink the differences between poor results, which otherwise
            drown those between good ones.
        turn: let it also rotate the axes, to follow a slanting ridge.
        near: prefer points near the best one, within a reach that widens as results come in.
        lenient: in a pool, take the best result to be partly luck and the model to be too sure.
        local: also doubt most where nearby results differ, which one noise level cannot express.
    """

    xi: float | None = 0.0
    squeeze: bool = True
    turn: bool = True
    near: bool = True
    lenient: bool = True
    local: bool = True

    def select(self, context: Context, n: int) -> Selection:
        if not context.candidates.continuous:
            return super().select(context, n)
        count = context.tried.shape[0] + context.pending.shape[0]
        if count < OPENING and n <= OPENING:
            return Spread().select(replace(context, outcomes=()), n)
        if self.near:
            context = context.weighted(_nearness(context, REACH + WIDENING * (count + n)))
        fits = self._fits(context)
        chosen = super().select(_in_best_view(context, fits), n)
        return replace(chosen, state={name: fit.warm_state() for name, fit in fits.items()})

    def predictor(self, context: Context) -> Predictor:
        if not self._is_lenient(context):
            return super().predictor(context)
        model, rows = context.model, context.labelled
        few = not is_sparse(rows) and rows.size <= FEW_CELLS and len(context.candidates) <= FEW_ROWS
        share = LOCAL if self.local and few else 0.0

        def predict(X: Features) -> tuple[Array, Array]:
            mean, deviation = model.predict(X, return_std=True)
            if share:
                deviation = np.sqrt((1 - share) * deviation**2 + share * model.disagreement(X))
            return mean, DOUBT * deviation

        return predict

    def best(self, context: Context) -> float:
        best, results = super().best(context), context.results
        if not self._is_lenient(context) or results is None or not len(results):
            return best
        merits = merit(results[:, 0], context.outcomes[0].target)
        good = np.quantile(merits, GOOD, method="higher")
        bar = min(best, max(best - LUCK * context.model.noise_**0.5, good))
        # A pending row's guess holds no luck, and the next pick must beat it in full.
        return float(merits[~np.isin(results[:, 0], context.y)].max(initial=bar))

    def _is_lenient(self, context: Context) -> bool:
        adaptive = hasattr(context.model, "transformed")
        return self.lenient and adaptive and not context.candidates.continuous

    def _fits(self, context: Context) -> dict[str, Any]:
        """The goal's model in each view. A value to match, or an xi, is in the user's units."""
        model = context.model
        if not (self.squeeze and hasattr(model, "transformed")):
            return {}
        if (
            self.xi
            or context.outcomes[0].target is not None
            or np.median(model.y_) == model.y_.max()
        ):
            return {}
        warm = context.state if isinstance(context.state, dict) else {}
        return {
            name: model.transformed(*view.of(model.y_, model.y_), warm.get(name), view.turn)
            for name, view in VIEWS.items()
            if not view.turn or (self.turn and model.can_turn)
        }


def _in_best_view(context: Context, fits: dict[str, Any]) -> Context:
    """This context with the goal seen in whichever view explains the results best."""
    evidence = {name: f.log_evidence_ - TURN_PRICE * VIEWS[name].turn for name, f in fits.items()}
    if not fits or max(evidence.values()) <= context.model.log_evidence_:
        return context
    name, goal = max(evidence, key=evidence.__getitem__), context.outcomes[0]

    def seen(y: Any) -> Any:
        return VIEWS[name].of(y, context.model.y_)[0]

    low, high = (seen(limit) if np.isfinite(limit) else limit for limit in (goal.low, goal.high))
    goal = replace(goal, model=fits[name], y=seen(goal.y), low=low, high=high)
    results = None if context.results is None else seen(context.results)
    return replace(context, outcomes=(goal, *context.outcomes[1:]), results=results)


def _nearness(context: Context, reach: float) -> Scorer:
    """A weight that falls from 1 at the best point that meets every limit, but never to 0."""
    usable = np.ones(len(context.y), dtype=bool)
    if context.results is not None:
        usable = np.isin(context.y, context.results[:, 0])
    numbers, unit = context.domain.mask("number"), context.domain.unit
    if not usable.any() or not numbers.any():
        return lambda X: np.ones(X.shape[0])
    merits = np.where(usable, merit(context.y, context.outcomes[0].target), -np.inf)
    centre = unit(context.labelled)[[merits.argmax()]][:, numbers]

    def weight(X: Features) -> Scores:
        away = squared_distances(unit(X)[:, numbers], centre)[:, 0] / (reach**2 * numbers.sum())
        return np.exp(-FAR * np.tanh(away / FAR))

    return weight
