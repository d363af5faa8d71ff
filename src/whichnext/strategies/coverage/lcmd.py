"""Largest cluster, maximum distance (Holzmüller et al. 2023)."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Positions, is_sparse, stack
from whichnext.blocks import map_blocks
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.nearest import Centres, covered
from whichnext.strategies.batch.shortlist import best, weights_of
from whichnext.strategies.context import Context

CELLS = 2**23  # of embedded rows; every pick reads them all, so a larger pool is sampled


@dataclass(frozen=True)
class LCMD(Strategy):
    """Group rows by their nearest labelled or chosen one. Take the farthest row of the group
    with the largest sum of squared distances, which is the pick's score."""

    needs_model = False
    uses_model = True
    only_distances = True

    def select(self, context: Context, n: int) -> Selection:
        offered, Z = _rows(context, n)
        rows, rng = Centres(Z), context.rng
        weights = weights_of(context.among(offered))
        centres = covered(context)
        if centres is None:  # one group, about the mean, so the first pick is the most extreme
            squared, group = rows.squared(_mean(Z))[:, 0], np.zeros(Z.shape[0], dtype=int)
        else:
            squared, group = _assign(Z, Centres(centres))
        mass = np.append(weights, np.full(Z.shape[0] - len(offered), weights.mean()))
        free = np.arange(Z.shape[0]) < len(offered)
        picks, scores = [], []
        for pick in range(n):
            sums = np.bincount(group, squared * mass)
            sums[np.bincount(group, free) == 0] = -1
            inside = np.flatnonzero(free & (group == (largest := best(sums, rng))))
            picks.append(at := inside[best(squared[inside] * weights[inside], rng)])
            scores.append(sums[largest])
            free[at] = False
            new = rows.squared(Z[at : at + 1])[:, 0]
            closer = (new < squared * (1 - 1e-9)) | (centres is None and pick == 0)
            squared[closer], group[closer] = new[closer], len(sums)
        return Selection(offered[picks], np.array(scores))


def _rows(context: Context, n: int) -> tuple[Positions, Features]:
    """The candidates to choose from, and these embedded, followed by copies that only add mass."""
    candidates, population = context.candidates, context.candidates.population
    probe = context.embed(candidates[:64])
    width = probe.nnz / probe.shape[0] if is_sparse(probe) else probe.shape[1]
    size = max(int(CELLS / max(width, 32)), 4096, n)
    offered = candidates.sample(size, context.rng)
    parts = [candidates[offered]]
    if len(population) > len(candidates):
        sample = population.sample(size, context.rng)
        parts.append(population[sample[~np.isin(population.index[sample], candidates.index)]])
    return offered, context.embed(stack(parts))


def _assign(Z: Features, centres: Centres) -> tuple[Array, Array]:
    """Each row's least squared distance, and to which centre; the first, of those that tie."""

    def closest(block: Features) -> Array:
        squared = centres.squared(block)
        least = squared.min(axis=0)
        return np.column_stack([least, (squared <= least * (1 + 1e-9)).argmax(axis=0)])

    squared, group = map_blocks(closest, Z, centres.block_rows).T
    return squared.copy(), group.astype(int)


def _mean(Z: Features) -> Array:
    return np.asarray(Z.mean(axis=0)).reshape(1, -1)
