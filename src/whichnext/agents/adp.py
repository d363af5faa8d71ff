"""Adaptive dynamic programming: count the transitions, and solve the model that the counts give."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from whichnext import seeds
from whichnext.agents.experience import Experience, Prior
from whichnext.agents.mdp import Policy, Solver, Values, check_policy, check_solver
from whichnext.agents.numbering import numberings
from whichnext.agents.sweeping import Sweeper
from whichnext.errors import InputError, check_count, check_range

BACKUPS = 20
WHILE_CERTAIN = 0.01  # the weight of optimism until some action has had two different outcomes


class Agent:
    """Acts in a Gymnasium environment and learns its model."""

    def __init__(self, env: Any, gamma: float, seed: int) -> None:
        self.env, self.gamma = env, check_range("gamma", gamma, 1)
        self.states, self.actions = numberings(env)
        self.experience = Experience(self.states.size, self.actions.size)
        self._rng = seeds.generator(seed, "agent")
        self._world_seed: int | None = seeds.draw_seed(seeds.generator(seed, "world"))
        self._episode: tuple[Any, int, float] | None = None  # its state, length and return so far

    def act(self, state: Any) -> Any:
        """The action to take in a state, both as the environment knows them."""
        return self.actions.value(self._choose(self.states.number(state)))

    def observe(self, state: Any, action: Any, reward: float, after: Any, terminated: bool) -> None:
        """Learn from one step. A step cut short by a time limit is not `terminated`."""
        if not math.isfinite(reward):
            raise InputError(f"A reward must be a finite number, not {reward!r}.")
        pair = self.states.number(state) * self.actions.size + self.actions.number(action)
        self._learn(pair, float(reward), None if terminated else self.states.number(after))

    def learn(
        self, episodes: int | None = None, *, steps: int | None = None, max_steps: int = 10_000
    ) -> Values:
        """Act for this many episodes or steps, and give the return of each episode that ended.

        A later call goes on where this one stopped. `max_steps` cuts an endless episode short.
        """
        if episodes is None and steps is None:
            raise InputError("Say for how long to learn: give episodes or steps.")
        wanted = math.inf if episodes is None else check_count("episodes", episodes)
        end = math.inf if steps is None else self.experience.steps + check_count("steps", steps)
        check_count("max_steps", max_steps)
        returns: list[float] = []
        while len(returns) < wanted and self.experience.steps < end:
            if self._episode is None:
                self._episode = self.env.reset(seed=self._world_seed)[0], 0, 0
                self._world_seed = None
            state, length, total = self._episode
            action, number = self.act(state), self.states.number(state)
            after, reward, terminated, truncated, _ = self.env.step(action)
            # An environment may change its array in place, so the state comes from its number.
            self.observe(self.states.value(number), action, reward, after, terminated)
            self._episode = after, length + 1, total + reward
            if terminated or truncated or length + 1 >= max_steps:
                returns.append(total + reward)
                self._episode = None
        return np.array(returns, dtype=float)

    def _choose(self, state: int) -> int:
        raise NotImplementedError

    def _learn(self, pair: int, reward: float, after: int | None) -> None:
        self.experience.record(pair, reward, after)


class PassiveAgent(Agent):
    """Follows a fixed policy, an action's number for each state, and learns what it is worth."""

    def __init__(self, env: Any, policy: ArrayLike, gamma: float = 0.99, seed: int = 0) -> None:
        super().__init__(env, gamma, seed)
        self.policy = check_policy(policy, self.states.size, self.actions.size)

    @property
    def values(self) -> Values:
        """No action depends on them, so they are solved when read."""
        return self.experience.model().evaluate(self.policy, self.gamma)

    def _choose(self, state: int) -> int:
        return int(self.policy[state])


class GreedyAgent(Agent):
    """Takes the action that is best in its model, where an untried action is worth 0.

    Args:
        solver: "value" or "policy" iteration, for every full solve.
        backups: how many outdated states a step may correct. None solves in full at every step.
    """

    _prior = Prior()

    def __init__(
        self,
        env: Any,
        gamma: float = 0.99,
        solver: Solver = "value",
        backups: int | None = BACKUPS,
        seed: int = 0,
    ) -> None:
        super().__init__(env, gamma, seed)
        if gamma == 1:
            raise InputError(
                "An agent that plans needs a gamma below 1, such as 0.99: a model learned from "
                "few steps may have no way to end, and then its values are infinite."
            )
        self.solver = check_solver(solver)
        self.backups = None if backups is None else check_count("backups", backups)
        start = np.full(self.states.size, self._prior.value)
        self._plan = Sweeper(self.experience, self._prior, gamma, start)
        self._solved: tuple[int, Values, Policy] | None = None

    @property
    def values(self) -> Values:
        """Of the learned model, solved in full and free of optimism."""
        return self._solution()[0]

    @property
    def policy(self) -> Policy:
        """For each state, the number of the action that is best in the learned model."""
        return self._solution()[1]

    def _choose(self, state: int) -> int:
        options = self._plan.options(state)
        best = max(options)
        tied = [a for a, value in enumerate(options) if value >= best - 1e-9 * abs(best)]
        return tied[int(self._rng.random() * len(tied))]

    def _learn(self, pair: int, reward: float, after: int | None) -> None:
        super()._learn(pair, reward, after)
        plan, prior = self._plan, self._prior
        if self.backups is not None and prior is plan.prior:
            plan.absorb(pair, after, self.backups)
            return
        model = self.experience.model(prior)
        values, _ = model.solve(self.gamma, self.solver, np.array(plan.values))
        self._plan = Sweeper(self.experience, prior, self.gamma, values)

    def _solution(self) -> tuple[Values, Policy]:
        if self._solved is None or self._solved[0] != self.experience.steps:
            solution = self.experience.model().solve(self.gamma, self.solver)
            self._solved = self.experience.steps, *solution
        return self._solved[1:]


class ExploringAgent(GreedyAgent):
    """Is optimistic about what it has seldom tried, and so travels there.

    Args:
        optimism: the value of an untried action. By default it starts at 2 and stays above any
            return that the rewards seen so far could give.
        tries: the textbook's exploration function: an action is worth `optimism` until it has
            been tried this often in that state. By default optimism fades instead: it counts as
            one further try, so a promising action is never given up on a few unlucky ones.
    """

    def __init__(
        self,
        env: Any,
        gamma: float = 0.99,
        solver: Solver = "value",
        backups: int | None = BACKUPS,
        seed: int = 0,
        *,
        optimism: float | None = None,
        tries: int | None = None,
    ) -> None:
        value = 2.0 if optimism is None else optimism
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise InputError(f"optimism must be a finite number, not {optimism!r}.")
        self.optimism, self.tries = optimism, tries
        self._prior = Prior(float(value), weight=WHILE_CERTAIN)
        if tries is not None:
            self._prior = Prior(float(value), check_count("tries", tries))
        super().__init__(env, gamma, solver, backups, seed)

    def _learn(self, pair: int, reward: float, after: int | None) -> None:
        # A change of the prior costs a full solve, so its value at least doubles.
        ceiling = reward if after is None else reward / (1 - self.gamma)
        if self.optimism is None and 2 * ceiling > self._prior.value:
            self._prior = replace(self._prior, value=2 * max(ceiling, self._prior.value))
        if self.experience.is_random and self._prior.weight == WHILE_CERTAIN:
            self._prior = replace(self._prior, weight=1.0)
        super()._learn(pair, reward, after)
