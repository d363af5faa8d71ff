"""Several small perceptrons, run as one batch. M counts them, n the rows and C the outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from whichnext.models.neural.torching import torch

Tensor = torch.Tensor
DIRECTIONS = 80  # in each layer's weights, along which the posterior is worked out


@dataclass(frozen=True, eq=False)
class Trace:
    """One forward pass."""

    inputs: list[Tensor]  # of each layer, (M, n, width)
    sums: list[Tensor]  # of each layer before its activation; the last is the output


@dataclass(frozen=True, eq=False)
class Networks:
    sizes: Sequence[int]  # inputs, hidden layers, outputs
    flat: Tensor  # (M, weights), so that an optimiser's step is a few operations in all

    @classmethod
    def drawn(
        cls, sizes: Sequence[int], count: int, rng: np.random.Generator, device: torch.device
    ) -> Networks:
        """Random features under an output layer of zeros."""
        parts = []
        for layer, (fan_in, fan_out) in enumerate(pairwise(sizes)):
            weights = rng.normal(size=(count, fan_in + 1, fan_out))
            weights[:, :-1] *= math.sqrt(2 / fan_in)
            weights[:, -1] *= 0.3 if layer else 1
            if not layer:  # sharper bends where few inputs leave room to resolve them
                weights *= (1 + 8 / fan_in) ** rng.random((count, 1, fan_out)) / 2
            parts.append(weights.reshape(count, -1) * (layer < len(sizes) - 2))
        return cls(sizes, torch.tensor(np.hstack(parts), dtype=torch.float32, device=device))

    @cached_property
    def layers(self) -> list[tuple[Tensor, Tensor]]:
        """Views of `flat`: weights (M, in, out) and biases (M, 1, out)."""
        shapes = [(fan_in + 1, fan_out) for fan_in, fan_out in pairwise(self.sizes)]
        parts = self.flat.split([math.prod(shape) for shape in shapes], dim=1)  # type: ignore[no-untyped-call]
        blocks = [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]
        return [(block[:, :-1], block[:, -1:]) for block in blocks]

    def copy(self) -> Networks:
        return replace(self, flat=self.flat.clone())

    def forward(self, Z: Tensor) -> Trace:
        """Z is (n, inputs), or (M, n, inputs) to give each network rows of its own."""
        trace = Trace([], [])
        for weights, bias in self.layers:
            first = not trace.sums
            A = (
                Z.expand(len(self.flat), -1, -1)
                if first
                else torch.nn.functional.silu(trace.sums[-1])
            )
            trace.inputs.append(A)
            trace.sums.append(torch.bmm(A, weights).add_(bias))
        return trace

    def backward(self, trace: Trace, pull: Tensor) -> list[Tensor]:
        """For K pulls (M, n, K, C) on the output, the pull on each layer's sums.

        A row's gradient in a layer's weights is the outer product of that pull and the layer's
        input. Autograd would only give the sum over rows.
        """
        pulls = [pull]
        for (weights, _), sums in zip(self.layers[:0:-1], trace.sums[-2::-1], strict=True):
            back = torch.bmm(pulls[0].flatten(1, 2), weights.mT).unflatten(1, pull.shape[1:3])  # type: ignore[no-untyped-call]
            pulls.insert(0, torch.ops.aten.silu_backward(back, sums[:, :, None]))
        return pulls

    def gradient(self, trace: Trace, pull: Tensor) -> Tensor:
        """In the shape of `flat`, summed over the rows of one pull (M, n, C)."""
        parts = []
        for A, G in zip(trace.inputs, self.backward(trace, pull[:, :, None]), strict=True):
            parts += [torch.bmm(A.mT, G[:, :, 0]).flatten(1), G.sum(dim=(1, 2))]
        return torch.cat(parts, dim=1)

    def lengths(self, trace: Trace, pull: Tensor) -> Tensor:
        """(M, n, K) norms of each row's own gradient in all weights."""
        pairs = zip(trace.inputs, self.backward(trace, pull), strict=True)
        squares = [(1 + A.square().sum(2, keepdim=True)) * G.square().sum(3) for A, G in pairs]
        return torch.stack(squares).sum(0).sqrt()


@dataclass(frozen=True, eq=False)
class Subspace:
    """Directions in weight space: all of a small layer, and random ones in a large layer.

    Each is an outer product u vᵀ, so that the output's slope along it costs two short sums. Random
    ones are scaled to stand, on average, for all of their layer's weights.
    """

    directions: list[tuple[Tensor, Tensor]]  # for each layer, (in + 1, D) and (out, D)

    @classmethod
    def drawn(cls, networks: Networks, rng: np.random.Generator, biases: bool) -> Subspace:
        directions = []
        for layer, (fan_in, fan_out) in enumerate(pairwise(networks.sizes)):
            if (fan_in + 1) * fan_out <= 2 * DIRECTIONS or len(networks.sizes) == 2:
                u = np.repeat(np.eye(fan_in + 1), fan_out, axis=1)
                v = np.tile(np.eye(fan_out), fan_in + 1)
            else:
                u = rng.normal(size=(fan_in + 1, DIRECTIONS)) / math.sqrt(DIRECTIONS)
                v = rng.normal(size=(fan_out, DIRECTIONS))
            u[:-1] /= math.sqrt(fan_in)  # a weight's prior variance is 1/fan_in of a bias's
            u[-1] *= biases or layer < len(networks.sizes) - 2
            directions.append((networks.flat.new_tensor(u), networks.flat.new_tensor(v)))
        return cls(directions)

    @property
    def size(self) -> int:
        return sum(u.shape[1] for u, _ in self.directions)

    def linearise(self, networks: Networks, Z: Tensor) -> tuple[Tensor, Tensor]:
        """Outputs (M, n, C), and their slopes (M, n, C, D) along the directions."""
        trace = networks.forward(Z)
        outputs = trace.sums[-1]
        each = torch.eye(outputs.shape[2], device=Z.device).expand(*outputs.shape[:2], -1, -1)
        parts = zip(trace.inputs, networks.backward(trace, each), self.directions, strict=True)
        slopes = [(G @ v).mul_((A @ u[:-1] + u[-1])[:, :, None]) for A, G, (u, v) in parts]
        return outputs, torch.cat(slopes, dim=3)
