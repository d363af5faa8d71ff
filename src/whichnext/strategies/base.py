"""The strategy contract."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np

from whichnext.arrays import Positions, Scores
from whichnext.strategies.context import Context

RULED_OUT = 1e-100  # a row with a smaller weight ranks after all others, whatever its score


class Scale(Enum):
    """What kind of number a score is, so that cost and density weigh it correctly."""

    NONNEGATIVE = "nonnegative"
    LOGARITHMIC = "logarithmic"
    SIGNED = "signed"

    def weigh(self, scores: Scores, weights: Scores, floor: float = 0.0) -> Scores:
        """A signed score has no natural zero, so it counts from `floor`, the lowest score."""
        if self is Scale.LOGARITHMIC:
            # A logarithm can be -1e4 far in the tail, which no ordinary weight would outvote.
            logs = np.log(np.maximum(weights, 1e-300))
            return scores + np.where(weights < RULED_OUT, 1e9 * logs, logs)
        return (np.maximum(scores - floor, 0) if self is Scale.SIGNED else scores) * weights


@dataclass(frozen=True)
class Selection:
    """What `select` returns; a plain (positions, scores) pair will do as well.

    A strategy keeps nothing between asks. Its `state` comes back as `context.state`, and each
    pick's note as `context.feedback` once the pick is answered. Both must be plain JSON data.
    """

    positions: Positions
    scores: Scores
    notes: Sequence[Any] | None = None
    state: Any = None

    @classmethod
    def of(cls, selected: Any) -> Selection:
        if isinstance(selected, Selection):
            return selected
        positions, scores = selected
        return cls(np.asarray(positions), np.asarray(scores, dtype=float))


class Strategy:
    """Chooses n of `context.candidates`. The learner checks the choice and maps it to ids."""

    # Which goals it serves: "classify", "find", "regress", "optimise" (one goal), "several".
    goals: Sequence[str] = ("classify", "find", "regress", "optimise", "several")
    needs: Sequence[str] = ()  # methods that the model must have; see `models.base`
    needs_model = True  # if so, the learner spreads its picks out until one can be fitted
    uses_model = False  # without needing one: it is given a model where one can be fitted
    only_distances = False  # all that it uses of a model is `context.embed`, which may need no fit
    scale = Scale.NONNEGATIVE

    def select(self, context: Context, n: int) -> Selection | tuple[Positions, Scores]:
        """n distinct positions, best first. n is never more than `len(context.candidates)`."""
        raise NotImplementedError

    def for_task(self, task: str) -> Strategy:
        """The form to use for one of `goals`, where the forms differ in what they need."""
        return self

    def for_default_model(self) -> Strategy:
        """The form to use where the user chose no model."""
        return self


@dataclass(frozen=True)
class Wrapper(Strategy):
    """A strategy around another: an object, a name, or by default the goal's own default."""

    base: Any = None

    @property
    def scale(self) -> Scale:  # type: ignore[override]
        return getattr(self.base, "scale", Scale.NONNEGATIVE)

    def for_default_model(self) -> Strategy:
        return self.around(self.base.for_default_model())

    def around(self, base: Strategy) -> Self:
        """The learner calls this with `base` resolved to an object."""
        return replace(self, base=base)
