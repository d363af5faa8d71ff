"""DINOv2 (Oquab et al. 2023), run in NumPy from its published weights.

Nearly all of the work is matrix products, so this needs neither torch nor an ONNX export.
"""

from collections.abc import Mapping

import numpy as np

from whichnext.arrays import Array

SIDE = 224
MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


class Dino:
    def __init__(self, weights: Mapping[str, Array], layers: int, heads: int) -> None:
        self.weights = {name: np.asarray(value, np.float32) for name, value in weights.items()}
        self.layers, self.heads = layers, heads
        projection = self.weights["embeddings.patch_embeddings.projection.weight"]
        self.patch = projection.shape[-1]
        positions = self.weights["embeddings.position_embeddings"][0]
        trained = round((len(positions) - 1) ** 0.5)
        resize = _bicubic(trained, SIDE // self.patch)
        grid = positions[1:].reshape(trained, trained, -1)
        grid = np.einsum("ai,bj,ijw->abw", resize, resize, grid, optimize=True)
        self.positions = grid.reshape(-1, grid.shape[-1])
        self.summary = self.weights["embeddings.cls_token"][0] + positions[:1]

    def __call__(self, pixels: Array) -> Array:
        """The class token's final state for (SIDE, SIDE, 3) pixels in 0..255."""
        count = SIDE // self.patch
        pixels = (pixels.astype(np.float32) / 255 - MEAN) / DEVIATION
        patches = pixels.reshape(count, self.patch, count, self.patch, 3).transpose(0, 2, 4, 1, 3)
        x = self._linear("embeddings.patch_embeddings.projection", patches.reshape(count**2, -1))
        x = np.vstack([self.summary, x + self.positions])  # (tokens, width)
        for layer in range(self.layers):
            at = f"encoder.layer.{layer}."
            mixed = self._attend(at + "attention.", self._norm(at + "norm1", x))
            x += mixed * self.weights[at + "layer_scale1.lambda1"]
            hidden = _gelu(self._linear(at + "mlp.fc1", self._norm(at + "norm2", x)))
            x += self._linear(at + "mlp.fc2", hidden) * self.weights[at + "layer_scale2.lambda1"]
        return self._norm("layernorm", x[:1])[0]

    def _attend(self, at: str, x: Array) -> Array:
        query, key, value = (  # (heads, tokens, width / heads)
            self._linear(f"{at}attention.{part}", x).reshape(len(x), self.heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        mixed = scores @ value / scores.sum(axis=-1, keepdims=True)
        return self._linear(at + "output.dense", mixed.swapaxes(0, 1).reshape(len(x), -1))

    def _linear(self, name: str, x: Array) -> Array:
        weight = self.weights[name + ".weight"]
        return x @ weight.reshape(len(weight), -1).T + self.weights[name + ".bias"]

    def _norm(self, name: str, x: Array) -> Array:
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return x * self.weights[name + ".weight"] + self.weights[name + ".bias"]


def _gelu(x: Array) -> Array:
    """The tanh form: within 5e-4 of the exact one, whose erf would double the running time."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _bicubic(old: int, new: int) -> Array:
    """(new, old) weights that resize one axis as torch's bicubic interpolation does."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.arange(-2, old + 2)
    t = np.abs(centres[:, None] - taps)
    weights = np.where(t <= 1, (1.25 * t - 2.25) * t * t + 1, -0.75 * (t - 1) * (t - 2) ** 2)
    return ((weights * (t < 2)) @ np.eye(old)[taps.clip(0, old - 1)]).astype(np.float32)
