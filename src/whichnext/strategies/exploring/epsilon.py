"""Wrappers that spend some picks at random, so that no part of the pool stays unseen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext.arrays import Array, Positions, Scores
from whichnext.errors import IncompatibleError, InputError, check_range, unknown
from whichnext.strategies.base import Scale, Selection, Strategy, Wrapper
from whichnext.strategies.context import Context, Feedback
from whichnext.strategies.exploring.surprise import prediction_angles
from whichnext.strategies.pointwise import SHORTLIST, Pointwise
from whichnext.strategies.random import Random


@dataclass(frozen=True)
class Epsilon(Wrapper):
    """Each pick is random with probability `epsilon`, and otherwise the base strategy's."""

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        check_range("epsilon", self.epsilon, 1)

    @property
    def needs_model(self) -> bool:  # type: ignore[override]
        return getattr(self.base, "needs_model", True)

    def select(self, context: Context, n: int) -> Selection:
        return _mix(self.base, context, _own_generator(context).random(n) < self.epsilon)


@dataclass(frozen=True)
class EGActive(Wrapper):
    """Epsilon-active, with the rate drawn for each pick and learned by exponentiated gradient.

    Args:
        rates: the values of epsilon to choose among; in a name, `rates=0/0.2/1`.
        tau: the step size.
        beta: added to every reward, so that a rarely drawn rate gains weight.
        kappa: the share of the probability that is spread evenly over the rates.
        reward: "score" is the pick's base score, scaled to 0..1 over the pool, which favours
            small rates. "angle" is how far its answer turned the predictions, and costs one more
            fit an ask. The default is "score" if the base strategy has a score for every row.
    """

    rates: Sequence[float] = (0.0, 0.1, 0.25, 0.5, 1.0)
    tau: float = 0.1
    beta: float = 0.01
    kappa: float = 0.1
    reward: str | None = None

    adaptive = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "rates", _read_rates(self.rates))
        check_range("tau", self.tau)
        check_range("beta", self.beta)
        if not check_range("kappa", self.kappa, 1):
            raise InputError("kappa must be above 0, or a rate could drop out for ever.")
        if self.reward not in (None, "score", "angle"):
            raise unknown("reward", self.reward, ("score", "angle"))

    def for_task(self, task: str) -> Strategy:
        if self.reward == "score" and not isinstance(self.base, Pointwise):
            raise IncompatibleError(
                f"{self.base!r} has no score for a row alone, so it needs reward=angle."
            )
        return self

    def probabilities(self, log_weights: Array) -> Array:
        weights = np.exp(log_weights - np.max(log_weights))
        return (1 - self.kappa) * weights / weights.sum() + self.kappa / len(weights)

    def updated(self, log_weights: Array, arm: int, probability: float, reward: float) -> Array:
        """`probability` is the one that the rate had when it was drawn, however long ago."""
        raised = np.array(log_weights, dtype=float)
        raised[arm] += self.tau * (reward + self.beta) / probability
        return raised - raised.max()

    def select(self, context: Context, n: int) -> Selection:
        log_weights = self._learn(context)
        chances, rng = self.probabilities(log_weights), _own_generator(context)
        arms = rng.choice(len(chances), n, p=chances)
        chosen = _mix(self.base, for_base(context), rng.random(n) < np.take(self.rates, arms))
        count = len(chosen.positions)
        rewards = self._scaled(context, chosen.positions) if self._by_score else [None] * count
        notes = [
            {"arm": arm, "probability": float(chances[arm]), "reward": reward, "base": note}
            for arm, reward, note in zip(
                arms[:count].tolist(), rewards, notes_of(chosen), strict=True
            )
        ]
        state = {"log_weights": log_weights.tolist(), "base": chosen.state}
        return replace(chosen, notes=notes, state=state)

    @property
    def _by_score(self) -> bool:
        return self.reward != "angle" and isinstance(self.base, Pointwise)

    def _learn(self, context: Context) -> Array:
        """The log-weights, once the answers since the previous ask have paid their rewards."""
        log_weights = own(context.state, "log_weights")
        if log_weights is None or len(log_weights) != len(self.rates):
            return np.zeros(len(self.rates))
        context = noted(context, "probability")
        notes = [feedback.note for feedback in context.feedback]
        rewards = [note["reward"] for note in notes]
        if None in rewards:
            rewards = (prediction_angles(context) / math.pi).tolist()
        for note, reward in zip(notes, rewards, strict=True):
            if note["arm"] < len(log_weights):
                log_weights = self.updated(log_weights, note["arm"], note["probability"], reward)
        return np.array(log_weights)

    def _scaled(self, context: Context, picks: Positions) -> list[Any]:
        """The picks' base scores, from 0 for the pool's worst to 1 for its best."""
        others = context.candidates.sample(2 * SHORTLIST, context.rng)
        scores = self.base.rank(context.among(np.concatenate([picks, others])))
        if self.base.scale is Scale.LOGARITHMIC and scores.max() > -math.inf:
            scores = np.exp(scores - scores.max())
        low, high = scores.min(), scores.max()
        if not 0 < high - low < math.inf:
            return [1.0] * len(picks)
        return ((scores[: len(picks)] - low) / (high - low)).tolist()


def own(plain: Any, key: str) -> Any:
    """An entry of a state or note. After a change of strategy these may be another's."""
    return plain.get(key) if isinstance(plain, dict) else None


def noted(context: Context, key: str) -> Context:
    """The context with only the feedback whose note has this entry."""
    mine = (feedback for feedback in context.feedback if own(feedback.note, key) is not None)
    return replace(context, feedback=tuple(mine))


def for_base(context: Context) -> Context:
    """The context with the base's own state and notes, which a wrapper keeps under "base"."""
    feedback = (Feedback(own(f.note, "base"), f.position) for f in noted(context, "base").feedback)
    return replace(context, state=own(context.state, "base"), feedback=tuple(feedback))


def notes_of(chosen: Selection) -> list[Any]:
    return list(chosen.notes or [None] * len(chosen.positions))


def _read_rates(rates: Any) -> tuple[float, ...]:
    try:
        listed = np.atleast_1d(np.array(rates.split("/") if isinstance(rates, str) else rates))
        values = tuple(map(float, listed))
    except TypeError, ValueError:
        values = ()
    if not values:
        raise InputError(f"Give rates as numbers from 0 to 1, like 0/0.1/0.5, not {rates!r}.")
    return tuple(check_range("Each rate", value, 1) for value in values)


def _own_generator(context: Context) -> np.random.Generator:
    """Leaves the context's untouched, so that a rate of 0 repeats the base strategy exactly."""
    return context.rng.spawn(1)[0]


def _mix(base: Strategy, context: Context, at_random: Array) -> Selection:
    """A batch with random picks where `at_random` is true, and the base's picks in between."""
    offered, greedy = len(context.candidates), int((~at_random).sum())
    if context.candidates.continuous:  # a space's later rows crowd around the best results
        offered = max(len(context.candidates.population), len(at_random))
    context = replace(context, feedback=tuple(f for f in context.feedback if f.note is not None))
    chosen = Selection(np.empty(0, dtype=np.intp), np.empty(0), state=context.state)
    if greedy or context.feedback:  # feedback is shown once, so the base must not miss it
        chosen = Selection.of(base.select(context, max(greedy, 1)))
    picks = chosen.positions[:greedy]
    if len(picks) < greedy:  # the base found fewer than were wanted
        at_random = np.delete(at_random, np.flatnonzero(~at_random)[len(picks) :])
    positions, scores = np.empty(len(at_random), dtype=np.intp), np.empty(len(at_random))
    positions[~at_random], scores[~at_random] = picks, chosen.scores[:greedy]
    if at_random.any():
        rest = np.delete(np.arange(offered), picks[picks < offered])
        drawn = rest[Random().select(context.among(rest), int(at_random.sum())).positions]
        positions[at_random], scores[at_random] = drawn, _scores_of(base, context, drawn)
    notes = iter(notes_of(chosen))
    mixed = [None if chance else next(notes) for chance in at_random] if chosen.notes else None
    return Selection(positions, scores, mixed, chosen.state)


def _scores_of(base: Strategy, context: Context, positions: Positions) -> Scores:
    if isinstance(base, Pointwise):
        return base.rank(context.among(positions))
    return np.zeros(len(positions))
