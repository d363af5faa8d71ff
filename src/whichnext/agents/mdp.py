"""A Markov decision process with sparse transitions, and the two ways to solve it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from whichnext.agents.numbering import numberings
from whichnext.errors import FitError, InputError, check_range, unknown

type Values = NDArray[np.float64]  # for each state, the discounted rewards still to come
type Policy = NDArray[np.intp]  # for each state, an action's number
type Solver = Literal["value", "policy"]

TOLERANCE = 1e-8
MAX_SWEEPS = 100_000
# At gamma = 1 a policy that never ends makes its linear system singular. This chance of ending
# at each step keeps it regular, and changes no finite value by a visible amount.
LEAK = 1e-11


@dataclass(frozen=True)
class MDP:
    """Rewards are paid on transitions. What a row of `transitions` lacks of 1 ends the episode."""

    transitions: Any  # sparse (states * actions, states); row s * actions + a
    rewards: Values  # (states, actions), expected

    @classmethod
    def of(cls, env: Any) -> MDP:
        """The true model of an environment that lists it in `P`, as Gymnasium's toy worlds do."""
        states, actions = numberings(env)
        table = getattr(getattr(env, "unwrapped", env), "P", None)
        if table is None:
            raise InputError(f"{env} does not list its transitions in P, so its model is unknown.")
        pair, chance, after, reward, ended = np.array(
            [
                (states.number(s) * actions.size + actions.number(a), p, states.number(to), r, end)
                for s, by_action in table.items()
                for a, outcomes in by_action.items()
                for p, to, r, end in outcomes
            ]
        ).T
        shape, rows = (states.size * actions.size, states.size), pair.astype(int)
        transitions = sparse.csr_array((chance * (1 - ended), (rows, after.astype(int))), shape)
        rewards = np.bincount(rows, chance * reward, shape[0]).astype(float)
        return cls(transitions, rewards.reshape(states.size, actions.size))

    def action_values(self, values: Values, gamma: float) -> Values:
        return self.rewards + gamma * (self.transitions @ values).reshape(self.rewards.shape)

    def evaluate(self, policy: ArrayLike, gamma: float = 0.99) -> Values:
        """A policy's values. At gamma = 1 they are infinite where rewards never stop."""
        actions = check_policy(policy, *self.rewards.shape)
        values = self._linear(actions, check_range("gamma", gamma, 1))
        if gamma < 1:
            return values
        leakier = self._linear(actions, 1 - 2 * LEAK)  # halves the values that only the leak bounds
        finite = np.isclose(values, leakier, rtol=0.01, atol=1e-4 * np.abs(self.rewards).max())
        return np.where(finite, values, np.copysign(np.inf, values))

    def solve(
        self, gamma: float = 0.99, solver: Solver = "value", start: Values | None = None
    ) -> tuple[Values, Policy]:
        """The optimal values and policy. Values to `start` from make it quicker."""
        values = np.zeros(len(self.rewards)) if start is None else start
        iterate = self._value_iteration if check_solver(solver) == "value" else self._improve
        return iterate(values, check_range("gamma", gamma, 1))

    def _value_iteration(self, values: Values, gamma: float) -> tuple[Values, Policy]:
        tolerance = TOLERANCE * np.abs(self.rewards).max()
        for _ in range(MAX_SWEEPS):
            choices = self.action_values(values, gamma)
            values, before = choices.max(axis=1), values
            if np.abs(values - before).max() <= tolerance:
                # Without a discount, idling for nothing ties with moving on; the leak tells them
                # apart, but only exact values can see it.
                return (values, choices.argmax(axis=1)) if gamma < 1 else self._improve(values, 1)
        raise FitError(
            f"The values still change after {MAX_SWEEPS:,} sweeps, as when rewards never stop. "
            f"Use a gamma below {gamma:g}."
        )

    def _improve(self, values: Values, gamma: float) -> tuple[Values, Policy]:
        """Policy iteration."""
        policy, everywhere = self.action_values(values, gamma).argmax(axis=1), range(len(values))
        for _ in range(MAX_SWEEPS):
            values = self._linear(policy, gamma)
            choices = self.action_values(values, min(gamma, 1 - LEAK))
            # The action stays on ties, or rounding would swap equal ones for ever.
            better = choices.max(axis=1) > choices[everywhere, policy] + 1e-13 * abs(values).max()
            if not better.any():
                break
            policy = np.where(better, choices.argmax(axis=1), policy)
        if gamma == 1 and not np.isfinite(self.evaluate(policy, gamma)).all():
            raise FitError("From some states the rewards never stop. Use a gamma below 1.")
        return values, policy

    def _linear(self, policy: Policy, gamma: float) -> Values:
        """Solves V = R + γPV."""
        rows = np.arange(len(policy)) * self.rewards.shape[1] + policy
        system = sparse.eye_array(len(rows)) - min(gamma, 1 - LEAK) * self.transitions[rows]
        return spsolve(system.tocsc(), self.rewards.ravel()[rows])


def check_solver(solver: Solver) -> Solver:
    if solver not in ("value", "policy"):
        raise unknown("solver", solver, ("value", "policy"))
    return solver


def check_policy(policy: ArrayLike, states: int, actions: int) -> Policy:
    array = np.asarray(policy)
    if array.shape != (states,) or not np.isin(array, np.arange(actions)).all():
        raise InputError(
            f"A policy lists an action's number, 0 to {actions - 1}, for each of {states} states."
        )
    return array.astype(np.intp)
