"""Random choice: the baseline that every strategy must beat."""

from dataclasses import dataclass

from whichnext.arrays import top
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.context import Context


@dataclass(frozen=True)
class Random(Strategy):
    """Draw candidates evenly, or in proportion to their weight per unit of cost."""

    needs_model = False

    def select(self, context: Context, n: int) -> Selection:
        scores = context.rng.random(len(context.candidates))
        if (weights := context.weights()) is not None:
            scores **= weights.max(initial=1e-300) / weights.clip(min=1e-300)  # Efraimidis-Spirakis
        positions = top(scores, n, context.rng)
        return Selection(positions, scores[positions])
