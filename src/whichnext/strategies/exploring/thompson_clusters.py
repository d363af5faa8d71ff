"""Active Thompson Sampling: a bandit learns which kind of cluster gives the most telling labels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, Positions, is_sparse, take
from whichnext.errors import check_count, check_range
from whichnext.features.domain import Domain, sample_positions
from whichnext.strategies.base import Selection, Wrapper
from whichnext.strategies.batch.nearest import Centres
from whichnext.strategies.context import Context
from whichnext.strategies.exploring.bandit import LinearThompson
from whichnext.strategies.exploring.epsilon import for_base, noted, notes_of, own
from whichnext.strategies.exploring.surprise import prediction_angles

SHARED = 4  # entries of a context that come before the class shares
PAIRED_ROWS = 1000  # of a larger cluster, this many stand for its distances

# Each domain's latest clustering. It follows from rows and seed, so losing it changes no pick.
_latest: WeakKeyDictionary[Domain, tuple[Any, Centres, Array]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ThompsonClusters(Wrapper):
    """Choose a cluster by linear Thompson sampling, and a row in it by the base strategy.

    The reward is the angle by which the answer turned the predictions, times exp(min(beta·t, cap))
    for the t-th pick: angles shrink as the model settles, and the factor offsets that.
    """

    base: Any = "random"
    clusters: int = 10
    variance: float = 0.25
    beta: float = 0.121
    cap: float = 2.0

    adaptive = True

    def __post_init__(self) -> None:
        check_count("clusters", self.clusters)
        check_range("variance", self.variance)
        check_range("beta", self.beta)
        check_range("cap", self.cap, 100)

    def reward(self, angle: float, t: int) -> float:
        return math.exp(min(self.beta * t, self.cap)) * angle

    def select(self, context: Context, n: int) -> Selection:
        state = context.state
        if own(state, "bandit") is None:
            state = {"seed": seeds.draw_seed(context.rng), "t": 0, "bandit": None}
        # A built-in model's distances change at each fit, and shrink what it has not yet seen
        # matter. A user's estimator may sit behind a pipeline, which says what the rows mean.
        embed = context.embed if hasattr(context.model, "estimator") else context.domain.unit
        centres, spreads = _clustering(context, embed, self.clusters, state["seed"])

        def assign(X: Features) -> Positions:
            return centres.squared(embed(X)).argmin(axis=0) if X.shape[0] else np.empty(0, np.intp)

        def count(homes: Positions) -> Array:
            return np.bincount(homes, minlength=len(spreads))

        homes, everyone = context.candidates.map(assign), context.candidates.population
        known = assign(context.labelled)
        taken = count(known) + count(assign(context.pending))
        sizes = taken + count(homes if len(everyone) == len(homes) else everyone.map(assign))
        shares = np.empty((len(spreads), 0))
        if context.model.task == "classify":
            shares = class_shares(known, context.y, len(spreads))
        bandit = self._learn(context, state["bandit"], SHARED + shares.shape[1])
        left, notes = count(homes), []
        for t in range(state["t"] + 1, state["t"] + n + 1):
            arms, table = np.flatnonzero(left), arm_contexts(spreads, sizes, taken, shares)
            arm = int(arms[bandit.choose(table[arms])])
            notes.append({"arm": arm, "t": t, "context": table[arm].round(6).tolist()})
            left[arm] -= 1
            taken[arm] += 1
        chosen = self._within(for_base(context), homes, notes)
        learned = {"t": state["t"] + n, "bandit": bandit.to_plain(), "base": chosen.state}
        return replace(chosen, state=state | learned)

    def _learn(self, context: Context, plain: Any, width: int) -> LinearThompson:
        """The bandit, once the answers since the previous ask have paid their rewards.

        A new class renumbers the others, so what was learned of the class shares starts afresh.
        """
        bandit = LinearThompson(width, self.variance, context.rng)
        if plain is not None:
            bandit.restore(plain, width if len(plain["moment"]) == width else SHARED)
        context = noted(context, "context")
        for feedback, angle in zip(context.feedback, prediction_angles(context), strict=True):
            played = feedback.note["context"]
            if len(played) != width:
                played = played[:SHARED] + [0.0] * (width - SHARED)
            bandit.update(played, self.reward(angle, feedback.note["t"]))
        return bandit

    def _within(self, context: Context, homes: Positions, notes: list[Any]) -> Selection:
        """For each note, the base strategy's pick among the rows of that note's cluster."""
        arms, picks = np.array([note["arm"] for note in notes]), {}
        for arm in np.unique(arms):
            members, slots = np.flatnonzero(homes == arm), np.flatnonzero(arms == arm)
            chosen = Selection.of(self.base.select(context.among(members), len(slots)))
            found = zip(members[chosen.positions], chosen.scores, notes_of(chosen), strict=True)
            for slot, (position, score, note) in zip(slots, found, strict=False):
                picks[slot] = position, score, notes[slot] | {"base": note}
            context = replace(context, state=chosen.state, feedback=())
        positions, scores, kept = zip(*(picks[slot] for slot in sorted(picks)), strict=True)
        return Selection(np.array(positions), np.array(scores), list(kept), context.state)


def spread(rows: Features) -> tuple[float, float]:
    """Mean and variance of the distances between all pairs of rows."""
    if rows.shape[0] < 2:
        return 0.0, 0.0
    distances = np.sqrt(Centres(rows).squared(rows)[np.triu_indices(rows.shape[0], 1)])
    return float(distances.mean()), float(distances.var())


def class_shares(homes: Positions, codes: Array, clusters: int) -> Array:
    """(clusters, classes), among labelled rows alone; zeros for a cluster without any."""
    counts = np.zeros((clusters, codes.max() + 1))
    np.add.at(counts, (homes, codes), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)


def arm_contexts(spreads: Array, sizes: Array, taken: Array, shares: Array) -> Array:
    """For each cluster: spread and size over their maxima, labelled fraction, class shares."""
    shape = np.column_stack([spreads, sizes]).astype(float)
    largest = shape.max(axis=0)
    scaled = shape / np.where(largest > 1e-12, largest, 1)
    return np.column_stack([scaled, taken / sizes.clip(min=1), shares])


def _clustering(
    context: Context, embed: Callable[[Features], Features], clusters: int, seed: int
) -> tuple[Centres, Array]:
    """Centres and spreads, from rows that do not depend on which are labelled."""
    domain, pool = context.domain, context.candidates.matrix
    rows = embed(domain.sample if domain.is_space else take(pool, sample_positions(pool.shape[0])))
    rng = seeds.generator(seed)
    marks = rows @ rng.random(rows.shape[1])  # equal for equal rows
    key, latest = (clusters, seed, marks.tobytes()), _latest.get(domain)
    if latest is None or latest[0] != key:
        from sklearn.cluster import KMeans

        distinct = len(np.unique(np.round((marks - marks.min()) / (np.ptp(marks) or 1), 7)))
        means = KMeans(min(clusters, distinct), n_init=3, random_state=seed).fit(rows)
        members = (np.flatnonzero(means.labels_ == k) for k in range(means.n_clusters))
        spreads = [spread(rows[rng.permutation(part)[:PAIRED_ROWS]]) for part in members]
        _latest[domain] = latest = key, _centres(means.cluster_centers_, rows), np.array(spreads)
    return latest[1:]


def _centres(points: Array, like: Features) -> Centres:
    """Dense centres would move sparse rows to their mean, and so fill them in."""
    return Centres(type(like)(points) if is_sparse(like) else points)
