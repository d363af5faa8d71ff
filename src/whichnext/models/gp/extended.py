"""The adaptive process's inputs: scaled columns, how ranks would shift them, and trend terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from whichnext.arrays import Array, Features
from whichnext.features.domain import Domain
from whichnext.models.gp.inputs import Inputs

KNOTS = 65
MOST_RANKED = 256  # numbers; with more, no one column's ranks are worth their time
BLUR = 3  # knots: a level's rank is spread over the distance to this many others
MOST_CROSSED = 16  # numbers; more have too many products for any search to learn
_made: WeakKeyDictionary[Domain, Extended] = WeakKeyDictionary()


@dataclass(frozen=True)
class Extended(Inputs):
    """A row becomes [columns | shifts | terms]. Sparse rows get neither shifts nor terms."""

    numbers: Array  # columns
    levels: Array  # the columns of categories and of flags
    knots: Array  # (numbers, KNOTS) scaled values; a space, which is even, has no rows here
    shifts: Array  # like knots: the rank, from -0.5 to 0.5, minus the value
    is_space: bool

    @classmethod
    def of(cls, domain: Domain, sparse: bool) -> Self:
        """Sorting the pool's sample would cost more than a fit, so it is done once."""
        made = _made.get(domain)
        if isinstance(made, cls) and made.sparse == sparse:
            return made
        plain = Inputs.of(domain, sparse)
        numbers = np.flatnonzero(domain.mask("number") & (not sparse))
        levels = np.flatnonzero(domain.mask("category", "missing") & (not sparse))
        curves = np.empty((0, 2, KNOTS))
        if 0 < len(numbers) <= MOST_RANKED and not domain.is_space:
            curves = np.array([_rank_curve(c) for c in plain(domain.sample)[:, numbers].T])
        _made[domain] = made = cls(
            **vars(plain),
            numbers=numbers,
            levels=levels,
            knots=curves[:, 0],
            shifts=curves[:, 1],
            is_space=domain.is_space,
        )
        return made

    @cached_property
    def term_sizes(self) -> Array:
        """How many columns each kind of term has."""
        terms = [] if self.sparse else self._parts(np.zeros((1, len(self.ties))))[2:]
        return np.array([term.shape[1] for term in terms], dtype=int)

    @property
    def curves(self) -> int:
        """How many kinds of term, the last ones, curve differently in each direction."""
        return bool(len(self.numbers)) + self.is_crossed

    @property
    def is_crossed(self) -> bool:
        return bool(self.is_space) and 1 < len(self.numbers) <= MOST_CROSSED

    def __call__(self, X: Features) -> Features:
        Z = super().__call__(X)
        return Z if self.sparse else self.extend(Z)

    def extend(self, Z: Array) -> Array:
        """Whole rows from their scaled columns."""
        return np.concatenate(self._parts(Z), axis=1)

    def slope_terms(self, x: Array) -> Array:
        """A one, then the numbers x, scaled to a variance of 1 in all."""
        return np.concatenate([np.ones((len(x), 1)), x * (12 / max(x.shape[1], 1)) ** 0.5], axis=1)

    def compress(self, Z: Features) -> tuple[Array, Array]:
        if self.sparse:
            return super().compress(Z)
        narrow, ties = super().compress(Z[:, : len(self.ties)])
        return np.hstack([narrow, Z[:, len(self.ties) :]]), ties

    def _parts(self, Z: Array) -> list[Array]:
        """Each kind of term has a variance of about 1 in all."""
        x, count = Z[:, self.numbers], len(self.numbers)
        shifts = np.empty((len(Z), len(self.knots)))
        for j, (knots, values) in enumerate(zip(self.knots, self.shifts, strict=True)):
            shifts[:, j] = np.interp(x[:, j], knots, values)
        if len(self.knots):
            x += 0.5 * shifts
        terms = [self.slope_terms(x)]
        x = terms[0][:, 1:]
        if len(self.levels):
            terms.append(Z[:, self.levels] * (2 / (self.count - count)) ** 0.5)
        if count:
            squares = (x * x - 1 / count) * count**0.5
            if self.is_space:
                terms.append(squares.sum(axis=1, keepdims=True))  # one bowl, equally steep
            terms.append(squares)
            if self.is_crossed:
                first, second = self._pairs
                terms.append(2**0.5 * x[:, first] * x[:, second])
        return [Z, shifts, *terms]

    @cached_property
    def _pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(len(self.numbers), 1)


def _rank_curve(values: Array) -> tuple[Array, Array]:
    """Knots at a column's quantiles, and the shift to its smoothed rank there.

    Exact ranks would put a cliff between a much-used level of 100 and one stray run at 102.
    """
    knots = np.sort(values)[np.linspace(0, len(values) - 1, KNOTS).round().astype(int)]
    if knots[0] == knots[-1]:
        return knots, np.zeros(KNOTS)
    apart = knots[:, None] - knots
    gaps = np.sort(np.abs(apart), axis=1)
    reach = gaps[np.arange(KNOTS), np.minimum((gaps == 0).sum(axis=1) + BLUR, KNOTS - 1)]
    ranks = np.tanh(1.7 * apart / reach).sum(axis=1)
    return knots, (ranks - ranks[0]) / (ranks[-1] - ranks[0]) - 0.5 - knots
