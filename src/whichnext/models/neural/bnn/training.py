"""Finds modes of the posterior by Adam. Each network holds one fold out, to say when to stop."""

import math
from collections.abc import Iterator

import numpy as np

from whichnext.arrays import Array
from whichnext.errors import FitError
from whichnext.models.neural.bnn.networks import Networks, Tensor
from whichnext.models.neural.torching import torch

BATCH = 128
RATE = 0.01
DECAY = 3.0  # the prior's pull on a weight at each step is RATE × DECAY / √rows
ROUND = 40  # steps between two looks at the held-out rows
PATIENCE = 3  # rounds without a gain, besides a third of the rounds so far
MOST_ROUNDS = 150
JUDGES = 1000  # held-out rows for each network, at most


def errors(outputs: Tensor, y: Tensor) -> Tensor:
    """The loss's gradient in the outputs: squared loss for numbers, log-loss for class codes."""
    if y.is_floating_point():
        return outputs - y[..., None]
    return outputs.softmax(2) - torch.nn.functional.one_hot(y, outputs.shape[2])


def held_out(folds: Array, count: int, rng: np.random.Generator) -> list[Array]:
    return [rng.permutation(np.flatnonzero(folds == fold))[:JUDGES] for fold in range(count)]


def train(
    start: Networks, Z: Tensor, y: Tensor, folds: Array, rng: np.random.Generator
) -> tuple[Networks, int]:
    """The networks that did best on their own folds, and how many rounds that took."""
    count = len(start.flat)
    judges = held_out(folds, count, rng)
    longest = max(map(len, judges))
    rows = torch.tensor(np.array([np.resize(part, longest) for part in judges]), device=Z.device)
    real = Z.new_tensor(np.arange(longest) < np.array([len(part) for part in judges])[:, None])

    def loss(networks: Networks) -> float:
        missed = errors(networks.forward(Z[rows]).sums[-1], y[rows])
        return float((missed.square().sum(2) * real).sum())

    lessons = [np.flatnonzero(folds != fold) for fold in range(count)]
    best, least, taken = start, loss(start), 0
    for rounds, networks in enumerate(descend(start, Z, y, lessons, rng), 1):
        if (now := loss(networks)) < 0.995 * least:
            best, least, taken = networks, now, rounds
        if rounds >= min(taken + PATIENCE + taken // 3, MOST_ROUNDS):
            break
    return best, taken


def finish(
    start: Networks, Z: Tensor, y: Tensor, rounds: int, rng: np.random.Generator
) -> Networks:
    """Go on with every row."""
    path = descend(start, Z, y, [np.arange(len(Z))] * len(start.flat), rng)
    for _ in range(rounds):
        start = next(path)
    return start


def descend(
    start: Networks, Z: Tensor, y: Tensor, lessons: list[Array], rng: np.random.Generator
) -> Iterator[Networks]:
    """After each round, the running average of the weights, which a step's noise barely moves."""
    networks, average = start.copy(), start.copy()
    flat, batch = networks.flat, min(BATCH, max(map(len, lessons)))
    first, second, step = torch.zeros_like(flat), torch.zeros_like(flat), 0
    # Adam moves every weight by about the rate, so many inputs would add up to a large step.
    rate = RATE * min(1, math.sqrt(64 / start.sizes[0]))
    shrink = 1 - rate * DECAY / math.sqrt(len(Z) + 100)
    while True:
        draws = np.array([_batches(rows, batch, rng) for rows in lessons])  # (M, ROUND, batch)
        for rows in torch.tensor(draws, device=Z.device).unbind(1):
            step += 1
            trace = networks.forward(Z[rows])
            gradient = networks.gradient(trace, errors(trace.sums[-1], y[rows]))
            first.lerp_(gradient, 0.1)
            second.lerp_(gradient.square_(), max(0.01, 1 / step))
            flat.mul_(shrink).addcdiv_(first, second.sqrt().add_(1e-5), value=-rate)
            average.flat.lerp_(flat, max(0.01, 8 / (step + 8)))
        if not average.flat.isfinite().all():
            raise FitError("The network's weights overflowed. Look for extreme values in the rows.")
        yield average.copy()


def _batches(rows: Array, batch: int, rng: np.random.Generator) -> Array:
    if len(rows) > ROUND * batch:
        return rng.choice(rows, (ROUND, batch), replace=False)
    passes = np.tile(rows, (ROUND * batch // len(rows) + 1, 1))
    return rng.permuted(passes, axis=1).ravel()[: ROUND * batch].reshape(ROUND, batch)
