"""`Stream`: decides for each arrival whether to buy its label."""

import math
from typing import Any

import numpy as np

from whichnext import answers, defaults, pairing, seeds, strategies
from whichnext.arrays import Array, Positions
from whichnext.asking import Batch
from whichnext.errors import IncompatibleError, InputError, check_count, check_range
from whichnext.features import containers
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding
from whichnext.goals import GoalSpec, parse_goals
from whichnext.strategies import Pointwise, Strategy
from whichnext.strategies.doubt.uncertainty import LeastConfidence
from whichnext.strategies.exploring.epsilon import Epsilon
from whichnext.strategies.random import Random
from whichnext.stream.drift import Watch
from whichnext.stream.gates import BudgetGate, FixedGate
from whichnext.stream.tracking import Tracker
from whichnext.stream.window import Waiting

THRESHOLD = 0.3  # on least confidence; other scores have no natural scale, and get BUDGET
BUDGET = 0.1
RANDOM_SHARE = 0.1  # of a budget


class Stream:
    """Says which arrivals are worth labelling, and learns from their labels, in flat memory.

    Args:
        goal, model, seed, encoding: as for a `Learner`, with one goal.
        strategy: any pointwise one, or "random".
        budget: the share of arrivals to buy. The threshold adapts to hold it.
        threshold: instead, buy every arrival that scores at least this. With neither, least
            confidence gets a threshold of 0.3, and any other score a budget of 0.1.
        explore: the share of arrivals bought at random, to notice drift that the model is sure
            about. By default a tenth of the budget, and none with a fixed threshold.
        window: refit on this many of the latest labels. By default a model with `partial_fit`
            goes on learning, and any other gets 1000, or as many as one `add` gives.
        max_pending: how many bought rows may await their labels before the oldest is given up.
    """

    def __init__(
        self,
        goal: GoalSpec,
        model: Any = None,
        strategy: Any = None,
        seed: int = 0,
        *,
        budget: float | None = None,
        threshold: float | None = None,
        explore: float | None = None,
        window: int | None = None,
        max_pending: int = 100_000,
        encoding: Encoding | None = None,
    ) -> None:
        self.goals = parse_goals(goal)
        if len(self.goals) > 1:
            raise IncompatibleError("A stream serves one goal. Make a stream for each.")
        task = pairing.task_of(self.goals)
        usual = defaults.stream_strategy(task, budget is not None)
        strategy = usual if strategy is None else strategy
        strategy = strategies.named(strategy) if isinstance(strategy, str) else strategy
        if isinstance(strategy, Epsilon) and strategy.base is None:
            strategy = strategy.around(usual)
        self.model, self.strategy = pairing.pair(self.goals, model, strategy)
        self._gate = _gate(self.strategy, budget, threshold, explore, seed)
        scorer = _scorer(self.strategy)
        window = None if window is None else check_count("window", window)
        encoding = pairing.encoding_for(self.model, encoding) or Encoding()
        self._tracker = Tracker(self.goals[0], self.model, scorer, seed, window, encoding)
        self._waiting = Waiting(check_count("max_pending", max_pending))
        self._watch, self._added = Watch(), 0

    def offer(self, rows: Any) -> Batch:
        """Of one arrival or a chunk, the rows to label. Ids count the arrivals from 0."""
        rows, table = self._tracker.read(rows)
        scores = self._tracker.scores(table) if table.shape[0] else np.empty(0)
        first, chosen = self.seen, self._gate.admit(scores)
        if len(chosen):
            self._waiting.checks.update(first + at for at in self._gate.checks)
            self._waiting.extend((first + chosen).tolist(), table[chosen])
        return Batch(first + chosen, containers.take_original(rows, chosen), scores[chosen])

    def tell(self, ids: Any, outcomes: Any) -> None:
        """Labels by id, however late and in any order. A second one for an id corrects it."""
        listed = self._ids(ids)
        if not listed:
            return
        labels = dict(zip(listed, self._labels(outcomes, listed), strict=True))
        waiting, known = self._waiting.places, self._tracker.window.labels
        for i in listed:
            if i not in waiting and i not in known:
                raise InputError(
                    f"The stream does not hold the row with id {i}: it was not bought, or is too "
                    "old. Give the row with its label to add."
                )
        if again := [i for i in listed if i not in waiting]:
            self._tracker.correct(again, [labels[i] for i in again])
        if new := [i for i in listed if i in waiting]:
            self._learn(new, [labels[i] for i in new])

    def add(self, rows: Any, outcomes: Any) -> None:
        """Labelled rows from elsewhere. They are not arrivals, and cost nothing."""
        table = self._tracker.read(rows)[1]
        count = table.shape[0]
        if count:
            labels = self._labels(outcomes, list(range(count)))
            ids = list(range(-self._added - count, -self._added))  # apart from the arrivals' ids
            self._added += count
            self._tracker.make_room(count)
            self._tracker.learn(ids, table[np.arange(count)], labels)

    def cancel(self, ids: Any) -> None:
        """These labels will never come. They still count as spent."""
        listed = self._ids(ids)
        for i in listed:
            if i not in self._waiting.places:
                raise InputError(f"Cannot cancel the row with id {i}: it is not pending.")
        if listed:
            self._waiting.take(listed)

    @property
    def seen(self) -> int:
        return self._gate.seen

    @property
    def bought(self) -> int:
        return self._gate.bought

    @property
    def share(self) -> float:
        """Of the arrivals so far, the share that was bought."""
        return self.bought / max(self.seen, 1)

    @property
    def threshold(self) -> float:
        """The score that an arrival needs just now."""
        return self._gate.threshold

    @property
    def drifts(self) -> int:
        """How often the random labels have shown a change, and the older labels were dropped."""
        return self._watch.alarms

    @property
    def encoder(self) -> Encoder:
        """How columns become features, as settled by the labelled rows."""
        return self._tracker.encoder()

    @property
    def pending(self) -> Positions:
        return np.fromiter(self._waiting.places, dtype=np.intp)

    @property
    def classes_(self) -> Array:
        return self._tracker.fitted().classes

    def predict(self, X: Any, return_std: bool = False) -> Any:
        return self._tracker.fitted().predict(self._features(X), return_std)

    def predict_proba(self, X: Any) -> Array:
        return self._tracker.fitted().predict_proba(self._features(X))

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Array, Array]:
        return self._tracker.fitted().predict_interval(self._features(X), level)

    def _learn(self, ids: list[int], labels: list[Any]) -> None:
        checks = [at for at, i in enumerate(ids) if i in self._waiting.checks]
        table = self._waiting.take(ids)
        guesses = self._tracker.guesses(table[np.array(checks)]) if checks else []
        self._tracker.learn(ids, table, labels)
        watch, has_classes = self._watch, self.goals[0].has_classes
        for at, guess in zip(checks, guesses, strict=True):
            wrong = guess != labels[at] if has_classes else watch.is_large(abs(guess - labels[at]))
            if (since := watch.check(ids[at], wrong)) is not None:
                self._tracker.forget(since)
        self._gate.heed(watch.suspicion)

    def _features(self, rows: Any) -> Any:
        return self._tracker.features(self._tracker.read(rows)[1])

    def _ids(self, ids: Any) -> list[int]:
        if isinstance(ids, np.ndarray) and not ids.size:  # most offers buy nothing
            return []
        return answers.read_ids(ids, self.seen).tolist()

    def _labels(self, outcomes: Any, ids: list[int]) -> list[Any]:
        columns, failed = answers.read_outcomes(outcomes, np.array(ids), self.goals, ())
        if any(failed):
            raise InputError("A stream learns nothing from a failed run. Cancel its id instead.")
        return columns[self.goals[0].name]


def _scorer(strategy: Strategy) -> Pointwise | None:
    """None for random choice."""
    inner = strategy.base if isinstance(strategy, Epsilon) else strategy
    if not isinstance(inner, Pointwise | Random):
        raise IncompatibleError(
            f"{type(inner).__name__} chooses among a whole pool, and a stream shows one row at a "
            "time. Use a pointwise strategy: margin, entropy or bald to classify, max-variance to "
            "regress, ei or ucb to optimise. For random queries, set explore."
        )
    return inner if isinstance(inner, Pointwise) else None


def _gate(
    strategy: Strategy, budget: float | None, threshold: float | None, explore: Any, seed: int
) -> FixedGate:
    scorer, rng = _scorer(strategy), seeds.generator(seed, "gate")
    epsilon = strategy.epsilon if isinstance(strategy, Epsilon) else None
    if threshold is not None and (budget is not None or scorer is None):
        raise InputError("Give a budget, or a threshold on a pointwise score, but not both.")
    if budget is None and (threshold is not None or isinstance(scorer, LeastConfidence)):
        threshold = THRESHOLD if threshold is None else threshold
        if not (isinstance(threshold, int | float | np.number) and math.isfinite(threshold)):
            raise InputError(f"The threshold must be a finite number, not {threshold!r}.")
        explore = (epsilon or 0) if explore is None else explore
        return FixedGate(threshold, check_range("explore", explore, 1), rng)
    budget = check_range(
        "The budget, a share of the arrivals,", BUDGET if budget is None else budget, 1
    )
    if explore is None:
        explore = budget * (RANDOM_SHARE if epsilon is None else epsilon)
    return BudgetGate(budget, check_range("explore, as part of the budget,", explore, budget), rng)
