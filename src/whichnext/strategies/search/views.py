"""Other views of the results, in which a few dreadful ones do not drown the good ones."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whichnext.arrays import Array
from whichnext.models.gp.squeezed import ConeProcess, SqueezedProcess
from whichnext.strategies.context import Context

STALE = 5  # new results, after which all the views are compared again


class View(NamedTuple):
    """Results as minus the Box-Cox transform of their gap to the best, in median gaps."""

    power: float
    offset: float
    process: type[SqueezedProcess] = SqueezedProcess

    def of(self, y: Array, results: Array) -> tuple[Array, Array]:
        """y in this view, and the slope of the transform."""
        typical = np.median(results.max() - results)
        gap = np.maximum((results.max() - y) / typical, -self.offset / 2) + self.offset
        values = gap**self.power / self.power if self.power else np.log(gap)
        return -values, gap ** (self.power - 1) / typical


VIEWS = {"root": View(0.5, 0.15), "log": View(0, 0.3), "cone": View(0.5, 0.01, ConeProcess)}


def in_best_view(context: Context, turn: bool) -> tuple[Context, dict[str, Any]]:
    """The context with its goal in the view that explains the results best, and a state.

    The state holds each view's hyperparameters, the winner, and when all were last compared.
    """
    model, goal = context.model, context.outcomes[0]
    state = dict(context.state) if isinstance(context.state, dict) else {}
    if np.median(model.y_) == model.y_.max():
        return context, state
    names = [name for name in VIEWS if name != "cone" or (turn and model.inputs_.is_crossed)]
    if 0 <= len(model.y_) - state.get("compared", -STALE) < STALE:
        names = [name for name in names if name == state["won"]]
    else:
        state["compared"] = len(model.y_)
    state["won"], evidence = None, model.log_evidence_
    for name in names:
        view = VIEWS[name]
        fit = view.process.of(model, *view.of(model.y_, model.y_), state.get(name))
        state[name] = fit.warm_state()
        if fit.log_evidence_ > evidence:
            state["won"], evidence, best = name, fit.log_evidence_, fit
    if state["won"] is None:
        return context, state

    def seen(y: Any) -> Any:
        return VIEWS[state["won"]].of(y, model.y_)[0]

    low, high = (seen(limit) if np.isfinite(limit) else limit for limit in (goal.low, goal.high))
    goal = replace(goal, model=best, y=seen(goal.y), low=low, high=high)
    results = None if context.results is None else seen(context.results)
    return replace(context, outcomes=(goal, *context.outcomes[1:]), results=results), state
