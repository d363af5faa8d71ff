"""The loop's state: what is known, what is running, and what to try next."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whichnext import asking, defaults, pairing, seeds, strategies
from whichnext.arrays import Array, Positions
from whichnext.asking import Batch
from whichnext.blocks import one_blas_thread
from whichnext.candidates.opening import source_of
from whichnext.candidates.rows import Rows
from whichnext.candidates.source import Wanted
from whichnext.errors import (
    BudgetError,
    ExhaustedError,
    FitError,
    InputError,
    TooFewAnswersError,
    check_count,
    check_range,
    unknown,
)
from whichnext.features.encoding import Encoding
from whichnext.fitted import Fitted, side_by_side
from whichnext.goals import GoalSpec, parse_goals
from whichnext.history import Event, sorted_ids
from whichnext.ledger import Ledger
from whichnext.models import Setting
from whichnext.strategies import Context, Selection, Strategy, auto


class Learner(Ledger):
    """Says what to label or measure next.

    Args:
        candidates: an array, a sparse matrix, a pandas or Polars frame, a `Space`, or a folder
            of images or Parquet files. An array is not copied, so leave it unchanged.
        goal: "classify", "regress", "maximize", "minimize", "match=7.4" or "find=CLASS", or a
            dict of them by the result's name.
        model, strategy: an object or a name. The defaults need no tuning.
        require: limits on results, such as "impurity <= 2".
        costs: a price for each row of a pool, or the name of the column that holds it.
        budget: the most that all asks together may spend; a row without a price costs 1.
        encoding: overrules how columns are read.
        record: names of further results, which `tell` keeps in the history without modelling.
    """

    def __init__(
        self,
        candidates: Any,
        goal: GoalSpec,
        model: Any = None,
        strategy: Any = None,
        seed: int = 0,
        *,
        require: str | Sequence[str] = (),
        costs: Any = None,
        budget: float | None = None,
        encoding: Encoding | None = None,
        record: Sequence[str] = (),
    ) -> None:
        seeds.generator(seed)  # refuses a bad seed now
        goals = parse_goals(goal, require)
        self.task = pairing.task_of(goals)
        self.model, self.strategy = pairing.pair(goals, model, strategy)
        self.seed = seed
        self.budget = None if budget is None else check_range("The budget", budget)
        encoding = pairing.encoding_for(self.model, encoding)
        source = source_of(candidates, encoding, costs, self.model.takes_raw_rows)
        super().__init__(goals, source, record)
        self._fits: dict[str, tuple[int, Fitted]] = {}

    def ask(
        self,
        n: int | str = 1,
        *,
        fix: Mapping[str, Any] | None = None,
        replicates: int = 1,
        audit: bool = False,
    ) -> Batch:
        """The next n rows, or as many as are left. They are pending until told or cancelled.

        "auto" ends the batch where further picks add little. `fix` holds inputs at given values.
        `replicates` repeats each pick under new ids. An `audit` batch is drawn at random, to
        measure quality, and its answers never train the model.
        """
        wanted = auto.MOST if n == "auto" else check_count("n", n)
        repeats = check_count("replicates", replicates)
        money = (
            math.inf if self.budget is None else (self.budget - self.spent) / repeats * (1 + 1e-9)
        )
        rng = seeds.generator(self.seed, "ask", self.history.asks)
        with one_blas_thread():
            offer = self._offer(wanted, rng, fix or {}, money)
            offer = offer.population if audit and not offer.continuous else offer
            strategy, context, chosen = self._choose(offer, min(wanted, len(offer)), rng, audit)
        if n == "auto":
            chosen = asking.keep(chosen, np.arange(auto.worthwhile(strategy, context, chosen)))
        prices = offer.price_of(chosen.positions)
        prices = np.ones(len(chosen.positions)) if prices is None else prices
        chosen = asking.keep(chosen, asking.affordable(prices, money))
        facts = {"strategy": repr(strategy), "model": repr(self.model), "audit": audit}
        facts["warm"] = {
            name: fit.model.warm_state()
            for name, (revision, fit) in self._fits.items()
            if context.outcomes
            and revision == self.history.revision
            and hasattr(fit.model, "warm_state")
        }
        if strategy is not self.strategy:  # the opening must not wipe what a bandit has learned
            chosen = replace(chosen, state=self.history.state)
        return self._claim(offer, chosen, repeats, facts)

    @property
    def spent(self) -> float:
        """The cost of the rows asked for and not given back."""
        prices = self.source.costs(sorted_ids(self.history.bought))
        return float(len(self.history.bought) if prices is None else prices.sum())

    @property
    def classes_(self) -> Array:
        """The classes seen so far, in the order of `predict_proba`'s columns."""
        return self.fitted().classes

    def predict(self, X: Any, return_std: bool = False, *, goal: str | None = None) -> Any:
        """Classes or means; with several goals, a column for each unless `goal` names one."""
        return self._each(X, goal, lambda fitted, X: fitted.predict(X, return_std))

    def predict_proba(self, X: Any) -> Array:
        return self._each(X, None, Fitted.predict_proba)

    def predict_interval(self, X: Any, level: float = 0.9, *, goal: str | None = None) -> Any:
        """(low, high) for a new measurement. It includes noise, which `return_std` leaves out."""
        return self._each(X, goal, lambda fitted, X: fitted.predict_interval(X, level))

    def best(self) -> Positions:
        """Ids of the best measured row that meets every limit; of the Pareto front for several."""
        if not self.goals[0].optimises:
            raise InputError("Only maximize, minimize and match have a best row.")
        ids, results = asking.usable_results(self.history, self.goals)
        merit = asking.merits(results, self.goals)
        if self.task == "optimise":
            return ids[np.argsort(-merit[:, 0], kind="stable")[:1]]
        from whichnext.strategies.pareto import front

        return ids[front(merit)]

    def fitted(self, name: str | None = None) -> Fitted:
        """A result's model (by default the first goal's), fitted on today's answers."""
        goals = {goal.name: goal for goal in self.goals}
        name = self.goals[0].name if name is None else name
        if name not in goals:
            raise unknown("goal", name, goals)
        history = self.history
        if name not in self._fits or self._fits[name][0] != history.revision:
            ids = self.history.labelled(name)
            if not len(ids):
                raise FitError(f"No row has an answer for {name!r} yet, so there is no model.")
            noise = np.array([history.noise.get(i, {}).get(name, math.nan) for i in ids.tolist()])
            setting = Setting(
                self.source.domain,
                seeds.draw_seed(seeds.generator(self.seed, "fit")),
                None if np.isnan(noise).all() else noise,
                warm=history.warm.get(name),
            )
            values = [history.answers[i][name] for i in ids.tolist()]
            fit = Fitted.on(
                self.model, goals[name], ids, self.source.features(ids), values, setting
            )
            self._fits[name] = history.revision, fit
        return self._fits[name][1]

    def context(self, candidates: Rows, rng: np.random.Generator) -> Context:
        """What the strategy would be shown if these were the candidates."""
        strategy, fits, embedding = self.strategy, [], None
        if strategy.needs_model or strategy.uses_model:
            known = [goal for goal in self.goals if len(self.history.labelled(goal.name))]
            if strategy.only_distances and len(known) == len(self.goals) == 1:
                embedding = self.model.fixed_embedding(self.source.domain)
            if not embedding and all(goal in known or goal.kind == "limit" for goal in self.goals):
                fits = [self.fitted(goal.name) for goal in known]
        shown = asking.context(self.source, self.history, self.model, fits, candidates, rng)
        return replace(shown, embedding=embedding)

    def _offer(
        self, n: int, rng: np.random.Generator, fix: Mapping[str, Any], money: float
    ) -> Rows:
        searching = self.goals[0].optimises and self.source.domain.is_space
        promising = self.best() if searching else sorted_ids(())
        offer = self.source.offer(
            Wanted(n, sorted_ids(self.history.closed), fix, money, promising), rng
        )
        if len(offer) and (money >= 1 or offer.price_of(np.arange(1)) is not None):
            return offer
        remaining = self.source.domain.is_space or len(self.history.closed) < len(self.source)
        if money < math.inf and remaining:
            raise BudgetError(
                f"No candidates are left that fit the budget: {self.spent:g} of {self.budget:g} "
                "is spent."
            )
        held = f" with {', '.join(f'{k} = {v}' for k, v in fix.items())}" if fix else ""
        raise ExhaustedError(
            f"No candidates{held} are left: {len(self.history.answers)} rows are answered and "
            f"{len(self.history.pending)} pending. Add candidates, or cancel pending rows."
        )

    def _choose(
        self, offer: Rows, n: int, rng: np.random.Generator, audit: bool
    ) -> tuple[Strategy, Context, Selection]:
        """Who chose, what they were shown, and their choice."""
        if audit:
            strategy = strategies.named("random")
            context = Context(offer, offer[:0], rng, self.source.domain)
            return strategy, context, asking.select(strategy, context, n)
        try:
            context = self.context(offer, rng)
            if context.outcomes or not self.strategy.needs_model:
                return self.strategy, context, asking.select(self.strategy, context, n)
        except TooFewAnswersError as error:
            warnings.warn(f"{error} Until then, picks are spread out.", stacklevel=3)
            context = asking.context(self.source, self.history, self.model, [], offer, rng)
        strategy = defaults.opening(self.task)
        return strategy, context, asking.select(strategy, context, n)

    def _claim(self, offer: Rows, chosen: Selection, repeats: int, facts: Event) -> Batch:
        """Give the picks ids and record the ask."""
        ids, new_rows = self.source.claim(offer, np.repeat(chosen.positions, repeats))
        if new_rows is not None:
            events = [{"kind": "add", "ids": ids.tolist(), "rows": new_rows}]
        else:  # in a pool, each replicate is a new row
            again = np.arange(len(ids)) % repeats > 0
            events = []
            if again.any():
                copies, event = self._add_event(self.source.rows(ids[again]))
                ids[again] = copies
                events = [event]
        scores = np.repeat(chosen.scores, repeats)
        ask = {
            "kind": "ask",
            "ids": ids.tolist(),
            "scores": scores.tolist(),
            "notes": chosen.notes and [note for note in chosen.notes for _ in range(repeats)],
            "state": chosen.state,
        }
        self._commit([*events, ask | facts])
        return Batch(ids, self.source.rows(ids), scores)

    def _each(self, X: Any, name: str | None, predict: Callable[[Fitted, Any], Any]) -> Any:
        names = [name] if name else [goal.name for goal in self.goals if goal.kind != "limit"]
        fits = [self.fitted(name) for name in names]
        features = self.source.encode(X)
        return side_by_side([predict(fit, features) for fit in fits])
