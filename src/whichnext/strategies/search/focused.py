"""The default search: expected improvement, with its attention on the best results."""

from dataclasses import dataclass, replace

import numpy as np

from whichnext.arrays import Array, Features, is_sparse
from whichnext.models.gp.adaptive import AdaptiveProcess
from whichnext.strategies.base import Selection
from whichnext.strategies.context import Context
from whichnext.strategies.coverage.spread import Spread
from whichnext.strategies.search.acquisition import EI, Predictor, merit
from whichnext.strategies.search.near import nearness
from whichnext.strategies.search.views import in_best_view

OPENING = 5  # points of a space that are spread out before the model is trusted
LUCK, GOOD = 2.0, 0.8  # the bar falls by this many noise deviations, at most to this quantile
DOUBT = 1.3  # about what a process fitted on a few dozen rows understates its errors by
LOCAL = 0.3  # the share of a row's variance that comes from its neighbours' disagreement
FEW_CELLS, FEW_ROWS = 10_000, 8192  # of results' inputs, and candidates: a shortlist is fewer


@dataclass(frozen=True)
class FocusedEI(EI):
    """EI for the default search. In a space it opens with an even design.

    Args:
        squeeze: let the evidence shrink the differences between poor results, which otherwise
            drown those between good ones.
        turn: let it also fit a bowl whose axes are turned, to follow a slanting ridge.
        near: in a space, prefer points near the best one and away from the edges.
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
        if self.near and (weight := nearness(context)):
            context = context.weighted(weight)
        if count < OPENING and n <= OPENING:
            return Spread().select(replace(context, outcomes=()), n)
        if not self._can_squeeze(context):
            return super().select(context, n)
        viewed, state = in_best_view(context, self.turn)
        return replace(super().select(viewed, n), state=state)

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
        adaptive = isinstance(context.model, AdaptiveProcess)
        return self.lenient and adaptive and not context.candidates.continuous

    def _can_squeeze(self, context: Context) -> bool:
        """A value to match, or an xi, is in the user's units."""
        in_units = self.xi or context.outcomes[0].target is not None
        return self.squeeze and isinstance(context.model, AdaptiveProcess) and not in_units
