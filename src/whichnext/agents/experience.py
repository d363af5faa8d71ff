"""What an agent has seen of its world: counts, held only for the transitions that happened."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whichnext.agents.mdp import MDP


@dataclass(frozen=True)
class Prior:
    """An exploration function: an action's value is a blend of its counts and a fixed `value`."""

    value: float = 0.0
    tries: int = 1  # below this many, the counts are not believed at all
    weight: float = 0.0  # from then on, `value` counts as this many further tries

    def belief(self, tries: Any) -> Any:
        """The weight of each try that was made, for a number of tries or an array of them."""
        return (tries >= self.tries) / (tries + self.weight + (tries == 0))


class Experience:
    """A pair is `state * actions + action`. Plain lists, since a step touches single entries."""

    def __init__(self, states: int, actions: int) -> None:
        self.states, self.actions = states, actions
        self.tries = [0] * (states * actions)
        self.rewards = [0.0] * (states * actions)  # summed
        # For each state, how often each pair led to it without ending the episode.
        self.sources: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self.steps = 0
        self.is_random = False  # whether any pair has had two different outcomes
        self._first: dict[int, tuple[float, int | None]] = {}

    def record(self, pair: int, reward: float, after: int | None) -> None:
        """`after` is None where the episode terminated."""
        self.steps += 1
        self.tries[pair] += 1
        self.rewards[pair] += reward
        if after is not None:
            self.sources[after][pair] = self.sources[after].get(pair, 0) + 1
        if not self.is_random:
            self.is_random = self._first.setdefault(pair, (reward, after)) != (reward, after)

    def model(self, prior: Prior | None = None) -> MDP:
        """P(s'|s,a) = N(s,a,s') / N(s,a), except for the share that ends on the prior's value."""
        prior, tries = prior or Prior(), np.array(self.tries)
        belief = prior.belief(tries)
        seen = [(p, s, n) for s, sources in self.sources.items() for p, n in sources.items()]
        pairs, states, counts = np.array(seen, dtype=np.intp).reshape(-1, 3).T
        rewards = prior.value + belief * (self.rewards - tries * prior.value)
        return MDP(
            sparse.csr_array((counts * belief[pairs], (pairs, states)), (len(tries), self.states)),
            rewards.reshape(self.states, self.actions),
        )
