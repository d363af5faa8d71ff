"""Weights that keep the search away from failed runs and from results beyond their limits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores, squared_distances, take
from whichnext.blocks import map_blocks
from whichnext.models import Setting
from whichnext.strategies.context import Context, Outcome

# The goal's model never learns that a failing region is bad, and may promise orders of magnitude
# more there. A chance alone cannot outweigh that, so doubtful rows are ruled out (see `Scale`).
RULED_OUT = math.log(1e-120)
BLUR = 0.3  # a variance added to the labels': a smooth model misplaces a sharp edge
# Caution grows as the share of failed runs goes from the first of these to the second.
FAILING = 0.15, 0.3
DOUBTFUL = 0.8, 0.97  # of the chance at the safest run
STRIDE = (
    0.2,
    0.08,
)  # how far a doubtful row may lie from a success, over its distance from a failure
# The least chance of meeting a limit, over the best chance on offer. Where the model is sure, a
# miss teaches little, and the search would creep along just beyond the limit.
HOPELESS, HOPELESS_IF_SURE = math.log(0.02), math.log(0.4)
SURE = 0.1  # a deviation, as a share of the results' own


def apply(context: Context, failed: Array, incomplete: Array) -> Context:
    """Which rows of `context.tried` failed, and which came back without one of their results.

    The incomplete count as failures only if they mark out a region. That result's model learns
    nothing there, so the search would otherwise never leave.
    """
    limited = [o for o in context.outcomes if o.low > -math.inf or o.high < math.inf]
    logs: list[Scorer] = [_within_limits(context, outcome) for outcome in limited]
    if failed.all() and failed.any():
        logs.append(_far_from_failures(context))
    elif incomplete.any() and (either := _success(context, failed | incomplete))[1]:
        logs.append(either[0])
        failed = failed | incomplete
    elif failed.any():
        logs.append(_success(context, failed)[0])
    if failed.any():
        context = _without_curiosity(context, take(context.tried, np.flatnonzero(failed)))
    if logs:
        context = context.weighted(partial(_product, logs))
    return context


def _within_limits(context: Context, outcome: Outcome) -> Scorer:
    """ln P(low <= result <= high)."""
    from scipy.special import log_ndtr

    spread = outcome.y.std() or abs(outcome.y[0]) or 1.0

    def log_chance(X: Features) -> tuple[Scores, Array]:
        mean, deviation = outcome.model.predict(X, return_std=True)
        deviation = np.maximum(deviation, 1e-6 * spread)  # a committee can agree and be wrong
        above, below = (mean - outcome.low) / deviation, (outcome.high - mean) / deviation
        near = log_ndtr(np.minimum(above, below))  # the nearer limit's tail keeps its precision
        beyond = log_ndtr(-np.maximum(above, below))
        return near + np.log1p(-np.exp(beyond - near).clip(max=1 - 1e-15)), deviation

    best = log_chance(_sample(context))[0].max()

    def cautious(X: Features) -> Scores:
        logs, deviation = log_chance(X)
        bar = best + np.where(deviation < SURE * spread, HOPELESS_IF_SURE, HOPELESS)
        return logs + RULED_OUT * (logs < bar)

    return cautious


def _sample(context: Context) -> Features:
    return context.candidates[context.candidates.sample(1000, context.rng)]


def _product(logs: Sequence[Scorer], X: Features) -> Scores:
    """Far down it shrinks slowly, so that it keeps its order and never rounds to 0."""
    total = np.sum([log(X) for log in logs], axis=0)
    below = np.maximum(RULED_OUT - total, 0)
    return np.exp(np.maximum(total, RULED_OUT) - 10 * np.log1p(below / 10))


def _success(context: Context, failed: Array) -> tuple[Scorer, bool]:
    """A Gaussian process on ±1, and whether it finds a pattern in the failures.

    Where it is in doubt, only short steps from a success are open.
    """
    from scipy.special import log_ndtr

    from whichnext.models.gp import GaussianProcess

    encode = context.domain.encode or (lambda X: X)
    setting = Setting(replace(context.domain, encode=None))
    tried, labels = encode(context.tried), 1.0 - 2 * failed
    model = GaussianProcess("matern32").fit(tried, labels, setting)
    places = model.embed(tried)

    def log_chance(X: Features) -> Scores:
        mean, deviation = model.predict(X, return_std=True)
        return log_ndtr(mean / np.sqrt(deviation**2 + model.noise_ + BLUR))

    doubtful, stride = (np.interp(failed.mean(), FAILING, ends) for ends in (DOUBTFUL, STRIDE))
    # Failures without a pattern may be bad luck at good points.
    has_pattern = bool(np.mean((model.leave_one_out()[0] - labels) ** 2) < labels.var())
    bar = log_chance(tried)[~failed].max() + math.log(doubtful) if has_pattern else -np.inf

    def cautious(X: Features) -> Scores:
        logs, distances = log_chance(X), squared_distances(model.embed(X), places)
        bold = distances[:, ~failed].min(axis=1) > stride**2 * distances[:, failed].min(axis=1)
        return 2 * logs + RULED_OUT * (bold & (logs < bar))

    return lambda X: map_blocks(cautious, encode(X), max(256, 2**20 // len(failed))), has_pattern


def _far_from_failures(context: Context) -> Scorer:
    """While every run has failed, all that is known is to go elsewhere."""
    unit = context.domain.unit
    failures = unit(context.tried)
    sample = unit(_sample(context))
    reach = squared_distances(sample, failures).min(axis=1).max(initial=1e-12)

    def log_chance(X: Features) -> Scores:
        nearest = squared_distances(unit(X), failures).min(axis=1) / reach
        return 2 * np.log(nearest.clip(1e-12, 1))

    return lambda X: map_blocks(log_chance, X, max(256, 2**20 // failures.shape[0]))


def _without_curiosity(context: Context, failures: Features) -> Context:
    """Models that are sure of their guess where runs failed, as nothing can be learned there."""
    if not context.can_condition or context.model.task != "regress":
        return context
    outcomes = tuple(replace(o, model=o.model.condition(failures)) for o in context.outcomes)
    return replace(context, outcomes=outcomes)
