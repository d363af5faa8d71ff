"""Expected error reduction (Roy and McCallum 2001): label what leaves the least risk."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scores, stack, take, top
from whichnext.blocks import walk
from whichnext.errors import check_count, unknown
from whichnext.models.linear import newton
from whichnext.strategies.base import Scale, Selection, Strategy
from whichnext.strategies.batch.shortlist import (
    Scored,
    best,
    filled,
    reference,
    shortlist,
    weights_of,
)
from whichnext.strategies.change.variance_reduction import VarianceReduction
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import CLASSES, entropy, margin

LOSSES = ("log", "zero-one")
FITS = 200  # a shortlist costs about this many, where every row and label takes one
WHOLE = 3  # a pool up to this many shortlists long is scored whole
FEWEST = 16  # rows in a shortlist, however many classes there are
UPDATE_ROWS = 1000  # where there is an update formula, and the rows whose risk is summed
LABELS = 12  # with more classes than these, only a row's likeliest labels are tried
CHECKS = 24  # fits spent on confirming the formula's leaders

# block of rows -> (rows, labels, classes, reference) logits, had the row been given the label
Lookahead = Callable[[slice], Array]


@dataclass(frozen=True)
class ErrorReduction(Strategy):
    """Score a row by the fall in the open rows' summed risk that its label is expected to bring.

    Args:
        loss: "log" takes a row's entropy as its risk; "zero-one" takes 1 - max p.
        refit: fit again for every row and label, even where the model has an update formula.
        shortlist: the most rows to score.
    """

    loss: str = "log"
    refit: bool = False
    shortlist: int | None = None
    goals = (*CLASSES, "regress")
    scale = Scale.SIGNED

    def __post_init__(self) -> None:
        if self.loss not in LOSSES:
            raise unknown("loss", self.loss, LOSSES)
        if self.shortlist is not None:
            check_count("shortlist", self.shortlist)

    def for_task(self, task: str) -> Strategy:
        """Under squared loss the expected risk is the variance."""
        return VarianceReduction() if task == "regress" else self

    def select(self, context: Context, n: int) -> Selection:
        model, classes = context.model, int(context.y.max()) + 1
        formula = None if self.refit else _formula(context)
        most = min(UPDATE_ROWS, max(10 * UPDATE_ROWS // classes, FEWEST))
        size, labels = (most, classes) if formula else _affordable(context, classes)
        if self.shortlist:
            size, labels = self.shortlist, classes
        quick = context.with_models("rough").model
        doubt = Scored(lambda X: margin(quick.predict_proba(X)))
        listed = shortlist(context, doubt.function, size)
        pending = take(context.pending, slice(-size, None))
        rows, over = stack([context.candidates[listed], pending]), reference(context, most)
        if formula:
            falls = self._falls(context, over, model.predict_proba(rows), formula(rows, over))
        else:
            falls = self._falls(context, over, *_refits(context, rows, over, labels))
        weights = weights_of(context.among(listed))
        leaders: Positions = np.arange(len(listed))
        if formula and CHECKS // classes > 2 and not hasattr(model, "lookahead"):
            gains = _gains(falls[: len(listed)], _cover(falls[len(listed) :]), weights)
            leaders = top(gains, CHECKS // classes, context.rng)
            checked = _refits(context, take(rows, leaders), over, classes)
            falls[leaders] = self._falls(context, over, *checked)
        # Half a shortlist is there by chance, so to take all of it would be no choice.
        count = n if len(listed) == len(context.candidates) else min(n, -(-size // 2))
        picks, scores = _greedy(falls, weights, leaders, count, context.rng)
        return filled(context, Selection(listed[picks], scores), doubt, n)

    def _falls(self, context: Context, over: Features, chances: Array, after: Lookahead) -> Array:
        """(rows, reference) expected fall in each reference row's risk."""
        now = context.model.predict_proba(over)

        def expected(block: slice) -> Array:
            return np.einsum("uy,uyr->ur", chances[block], self._risk(after(block)))

        step = max(2**18 // (now.size * chances.shape[1]), 1)
        risk = entropy(now) if self.loss == "log" else 1 - now.max(axis=1)
        return risk - np.concatenate(walk(expected, len(chances), step))

    def _risk(self, logits: Array) -> Array:
        """Overwrites (..., classes, reference) logits, which is most of the work."""
        logits -= logits.max(axis=-2, keepdims=True)
        odds = np.exp(logits)
        total = odds.sum(axis=-2)
        if self.loss == "zero-one":
            return 1 - 1 / total
        return np.log(total) - np.einsum("...cr,...cr->...r", odds, logits) / total


def _formula(context: Context) -> Callable[[Features, Features], Lookahead] | None:
    model = context.model
    if hasattr(model, "lookahead"):
        return model.lookahead
    form = model.logistic_form() if hasattr(model, "logistic_form") else None
    if form is None or len(context.candidates) * len(form[0]) <= FITS:
        return None  # so few fits of a logistic model take no time
    if not newton.affordable(Z := model.embed(context.labelled), len(form[0])):
        return None
    return lambda U, R: newton.lookahead(form[0], form[1], Z, model.embed(U), model.embed(R))


def _affordable(context: Context, classes: int) -> tuple[int, int]:
    """How many rows to refit for, and with how many of each one's likeliest labels."""
    if len(context.candidates) * classes <= WHOLE * FITS:
        return len(context.candidates), classes
    # A fit takes time in step with the classes, so with many there are fewer fits.
    labels = classes if classes <= LABELS else max(LABELS**2 // classes, 2)
    return max(FITS // classes, FEWEST), labels


def _refits(
    context: Context, rows: Features, over: Features, labels: int
) -> tuple[Array, Lookahead]:
    """The chances of each row's likeliest labels, and what a refit makes of each."""
    outcome, p = context.outcomes[0], context.model.predict_proba(rows)
    likeliest = np.argsort(-p, axis=1, kind="stable")[:, :labels]
    chances = np.take_along_axis(p, likeliest, axis=1)

    def told(row: int) -> list[Array]:
        X = stack([outcome.labelled, take(rows, slice(row, row + 1))])
        fits = (outcome.refit(X, np.append(outcome.y, y)) for y in likeliest[row])
        return [np.log(np.maximum(fit.predict_proba(over).T, 1e-300)) for fit in fits]

    return (
        chances / chances.sum(axis=1, keepdims=True),
        lambda block: np.array([told(row) for row in range(block.start, block.stop)]),
    )


def _cover(falls: Array) -> Array:
    return falls.max(axis=0, initial=0)


def _gains(falls: Array, cover: Array, weights: Scores) -> Scores:
    """A fall in a row's risk counts only as far as no earlier pick brings it already."""
    gains = (falls - np.clip(falls, 0, cover)).sum(axis=1)
    return np.where(gains > 0, gains * weights, gains / weights.clip(min=1e-100))


def _greedy(
    falls: Array, weights: Scores, leaders: Positions, n: int, rng: np.random.Generator
) -> tuple[Positions, Scores]:
    """Rows past `weights` are pending. The first pick is one of `leaders`."""
    falls, cover = falls[: len(weights)], _cover(falls[len(weights) :])
    picks: list[int] = []
    scores = []
    for _ in range(n):
        gains = _gains(falls, cover, weights)
        free = np.delete(np.arange(len(gains)), picks) if picks else leaders
        picks.append(int(free[best(gains[free], rng)]))
        scores.append(gains[picks[-1]])
        cover = np.maximum(cover, falls[picks[-1]])
    return np.array(picks), np.array(scores)
