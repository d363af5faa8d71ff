"""Screening: ask for the likeliest members of one class."""

from dataclasses import dataclass

from whichnext.arrays import Scorer
from whichnext.strategies.base import Selection
from whichnext.strategies.context import Context
from whichnext.strategies.coverage.scout import Scout
from whichnext.strategies.pointwise import Pointwise


@dataclass(frozen=True)
class Likeliest(Pointwise):
    """Prefer rows most likely to be in the class to find. Until one is seen, scout for it."""

    goals = ("find",)
    needs = ("predict_proba",)

    def scorer(self, context: Context) -> Scorer:
        model, target = context.model, context.outcomes[0].target
        if target is None:  # a row that fits no known class may be the first of this one
            return lambda X: 1 - model.predict_proba(X).max(axis=1)
        return lambda X: model.predict_proba(X)[:, target]

    def select(self, context: Context, n: int) -> Selection:
        if context.outcomes[0].target is None:
            return Scout().select(context, n)
        return super().select(context, n)
