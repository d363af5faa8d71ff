"""A slippery grid; by default the 4x3 world of Russell and Norvig."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from whichnext.agents.mdp import Policy, Values
from whichnext.errors import InputError, import_extra

type Cell = tuple[int, int]  # (column, row), from (1, 1) at the bottom left
MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))
ARROWS = "↑→↓←"


class GridWorld:
    """Has the interface of a Gymnasium environment. A cell's reward is paid on arriving there.

    A move veers to each side with probability `slip`, and a blocked one stays put. `terminals`
    gives the reward of each cell that ends an episode; by default +1 at the top right and -1
    below it.
    """

    def __init__(
        self,
        columns: int = 4,
        rows: int = 3,
        walls: Collection[Cell] = ((2, 2),),
        terminals: Mapping[Cell, float] | None = None,
        step_reward: float = -0.04,
        slip: float = 0.1,
        start: Cell = (1, 1),
        max_steps: int = 200,
    ) -> None:
        spaces = import_extra("gymnasium.spaces", "rl")
        if terminals is None:
            terminals = {(columns, rows): 1.0, (columns, rows - 1): -1.0}
        self.columns, self.rows, self.max_steps = columns, rows, max_steps
        self.terminals, blocked = dict(terminals), set(walls)
        every = ((column, row) for row in range(1, rows + 1) for column in range(1, columns + 1))
        self.cells = [cell for cell in every if cell not in blocked]
        self.state = {cell: number for number, cell in enumerate(self.cells)}
        for cell in (start, *terminals):
            if cell not in self.state:
                raise InputError(f"The cell {cell} is a wall or lies outside the grid.")
        if not 0 <= slip <= 0.5:
            raise InputError(f"slip is a probability from 0 to 0.5, not {slip!r}.")
        self.rewards = np.array([terminals.get(cell, step_reward) for cell in self.cells], float)
        self.observation_space = spaces.Discrete(len(self.cells))
        self.action_space = spaces.Discrete(len(MOVES))
        self.P = {
            self.state[cell]: {move: self._outcomes(cell, move, slip) for move in range(4)}
            for cell in self.cells
        }
        self.start = self._at = self.state[start]
        self._steps, self._rng = 0, np.random.default_rng(0)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._at, self._steps = self.start, 0
        return self._at, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action not in range(len(MOVES)):
            raise InputError(f"An action is 0 to 3, for {ARROWS}, not {action!r}.")
        left = self._rng.random()
        for outcome in self.P[self._at][action]:
            if (left := left - outcome[0]) < 0:
                break
        _, self._at, reward, terminated = outcome
        self._steps += 1
        return self._at, reward, terminated, self._steps >= self.max_steps, {}

    def utilities(self, values: Values, gamma: float) -> Values:
        """The textbook's utilities, which count a cell's own reward as well as those to come."""
        return self.rewards + gamma * values

    def picture(self, utilities: Values, policy: Policy) -> str:
        """The grid as text, top row first."""

        def shown(cell: Cell) -> str:
            if (state := self.state.get(cell)) is None:
                return "wall "
            return (
                f"{utilities[state]:.3f}{' ' if cell in self.terminals else ARROWS[policy[state]]}"
            )

        return "\n".join(
            "".join(f"{shown((column, row)):>8}" for column in range(1, self.columns + 1)).rstrip()
            for row in range(self.rows, 0, -1)
        )

    def _outcomes(self, cell: Cell, move: int, slip: float) -> list[tuple[float, int, float, bool]]:
        """(probability, next state, reward, terminated), as Gymnasium lists them."""
        if cell in self.terminals:
            return [(1.0, self.state[cell], 0.0, True)]
        outcomes = []
        for chance, turn in ((1 - 2 * slip, 0), (slip, 1), (slip, -1)):
            right, up = MOVES[(move + turn) % 4]
            after = self.state.get((cell[0] + right, cell[1] + up), self.state[cell])
            ends = self.cells[after] in self.terminals
            outcomes.append((chance, after, float(self.rewards[after]), ends))
        return outcomes
