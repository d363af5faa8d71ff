"""Prioritised sweeping: value iteration that visits only the states a new step has outdated."""

import heapq

import numpy as np

from whichnext.agents.experience import Experience, Prior
from whichnext.agents.mdp import Values

NEGLIGIBLE = 1e-5  # a change in a value, as a share of the value


class Sweeper:
    """The action values of `experience.model(prior)`, kept up to date step by step."""

    def __init__(self, experience: Experience, prior: Prior, gamma: float, values: Values) -> None:
        self.experience, self.prior, self.gamma = experience, prior, gamma
        self.values: list[float] = values.tolist()
        tries, choices = (
            np.array(experience.tries),
            experience.model(prior).action_values(values, gamma),
        )
        self._choices: list[float] = choices.ravel().tolist()
        # For each pair, Σ N(s,a,s')·V(s'): a changed value then costs one addition a source.
        self._ahead: list[float] = (experience.model().transitions @ values * tries).tolist()
        self._pull: list[float] = (gamma * prior.belief(tries)).tolist()  # of that sum on the pair
        self._queue: list[tuple[float, int]] = []  # the largest error first
        self._waiting: dict[int, float] = {}  # each queued state's place in the queue

    def options(self, state: int) -> list[float]:
        actions = self.experience.actions
        return self._choices[state * actions : (state + 1) * actions]

    def absorb(self, pair: int, after: int | None, backups: int) -> None:
        """Take in the step just recorded, and then correct the `backups` most outdated states."""
        if after is not None:
            self._ahead[pair] += self.values[after]
        seen, prior = self.experience, self.prior
        belief = prior.belief(tries := seen.tries[pair])
        gain = seen.rewards[pair] + self.gamma * self._ahead[pair] - tries * prior.value
        self._choices[pair], self._pull[pair] = prior.value + belief * gain, self.gamma * belief
        self._back_up(pair // seen.actions)
        queue, waiting = self._queue, self._waiting
        while backups and queue:
            priority, state = heapq.heappop(queue)
            if waiting.get(state) == priority:  # or else it was queued again, further ahead
                del waiting[state]
                self._back_up(state)
                backups -= 1
        if len(queue) > 4 * len(waiting) + 1000:
            self._queue = sorted((priority, state) for state, priority in waiting.items())

    def _back_up(self, state: int) -> None:
        best = max(self.options(state))
        change, self.values[state] = best - self.values[state], best
        if not change:
            return
        ahead, choices, pull, values = self._ahead, self._choices, self._pull, self.values
        actions, touched = self.experience.actions, set()
        for pair, count in self.experience.sources[state].items():
            ahead[pair] += count * change
            old, value = choices[pair], values[pair // actions]
            choices[pair] = new = old + pull[pair] * count * change
            # Only an action that is or was the best can move its state's value.
            if new > value or old >= value - NEGLIGIBLE * abs(value):
                touched.add(pair // actions)
        for source in touched:
            self._check(source)

    def _check(self, state: int) -> None:
        value = self.values[state]
        priority = -abs(max(self.options(state)) - value)
        if priority < self._waiting.get(state, -NEGLIGIBLE * abs(value)):
            self._waiting[state] = priority
            heapq.heappush(self._queue, (priority, state))
