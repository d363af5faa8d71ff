"""Everything a strategy may know during one ask: never files, ids or the sign of the goal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scorer, Scores, stack
from whichnext.candidates.rows import Rows
from whichnext.features.domain import Domain


@dataclass(frozen=True)
class Outcome:
    """One result column, fitted on the rows that have it. Higher is better, always."""

    model: Any
    labelled: Features
    y: Array  # values, or class codes
    refit: Callable[[Features, Array], Any]  # a fresh copy of the model, fitted on other rows
    is_goal: bool = True  # false for a result that is only limited
    target: Any = None  # the value to match, or the code of the class to find
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Feedback:
    """A pick that has been answered since the previous ask."""

    note: Any  # what the strategy noted when it made the pick
    position: int  # in `context.labelled`


@dataclass(frozen=True)
class Context:
    candidates: Rows
    pending: Features  # asked for and not yet answered
    rng: np.random.Generator
    domain: Domain
    # Goals first. Empty while no model can be fitted: no answers, or one class.
    outcomes: tuple[Outcome, ...] = ()
    tried: Features = None  # every row that has been answered or has failed
    results: Array | None = None  # (rows, goals) that have every goal and meet every limit
    weight: Scorer | None = None  # a factor >= 0 for any row: density, the chance of success
    state: Any = None  # what the strategy returned as its state at the previous ask
    feedback: tuple[Feedback, ...] = ()
    embedding: Callable[[Features], Features] | None = None  # that of a model left unfitted

    @property
    def model(self) -> Any:
        return self.outcomes[0].model

    @property
    def labelled(self) -> Features:
        return self.outcomes[0].labelled if self.outcomes else self.tried

    @property
    def y(self) -> Array:
        return self.outcomes[0].y

    @property
    def costs(self) -> Scores | None:
        """Of each candidate."""
        return self.candidates.costs

    @property
    def incumbent(self) -> float:
        """The best result that meets every limit; while none does, the worst result."""
        if self.results is None:
            return float(self.y.max())
        return float(self.results[:, 0].max() if len(self.results) else self.y.min())

    @property
    def can_condition(self) -> bool:
        return bool(self.outcomes) and all(hasattr(o.model, "condition") for o in self.outcomes)

    def embed(self, X: Features) -> Features:
        """X where distances are measured: after the model's own transforms, if there is a model."""
        return self.model.embed(X) if self.outcomes else (self.embedding or self.domain.unit)(X)

    def weights(self) -> Scores | None:
        """Each candidate's weight over its cost, or None if they are all alike."""
        weights = None if self.weight is None else self.candidates.map(self.weight)
        if (costs := self.costs) is None:
            return weights
        return (1.0 if weights is None else weights) / costs

    def weighted(self, weight: Scorer) -> Context:
        """This context with one more factor in its weight."""
        earlier = self.weight
        return (
            replace(self, weight=lambda X: earlier(X) * weight(X))
            if earlier
            else replace(self, weight=weight)
        )

    def among(self, positions: Positions) -> Context:
        """This context with only these candidates, renumbered from 0."""
        return replace(self, candidates=self.candidates.subset(positions))

    def also_pending(self, X: Features) -> Context:
        return replace(self, pending=stack([self.pending, X]))

    def with_models(self, form: str) -> Context:
        """This context with each model in another form, such as "rough", if it has that one."""
        outcomes = tuple(
            replace(o, model=getattr(o.model, form)()) if hasattr(o.model, form) else o
            for o in self.outcomes
        )
        return replace(self, outcomes=outcomes)

    def believing_pending(self) -> Context:
        """As if the pending rows had come back as predicted. Needs `can_condition`."""
        X = self.pending
        if not X.shape[0]:
            return self
        guesses = np.column_stack([outcome.model.predict(X) for outcome in self.outcomes])
        results = self.results
        if results is not None:
            low, high = np.array([(o.low, o.high) for o in self.outcomes]).T
            met = ((guesses >= low) & (guesses <= high)).all(axis=1)
            results = np.vstack([results, guesses[met, : results.shape[1]]])
        outcomes = tuple(replace(o, model=o.model.condition(X)) for o in self.outcomes)
        return replace(self, outcomes=outcomes, results=results, pending=X[:0])
