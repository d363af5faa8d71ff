"""What can be read off, and done to, any torch module without knowing its layout."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from whichnext import seeds
from whichnext.arrays import Array
from whichnext.errors import InputError
from whichnext.models.neural.torching import torch

nn = torch.nn
Tensor = torch.Tensor
Module = torch.nn.Module
GRADIENT_CELLS = 2**24  # of rows' own gradients, held at a time
POSITIVE = ("relu", "softplus", "exp")
ENDINGS = ("softmax", "sigmoid", "tanh", *POSITIVE)  # activations that confine a module's outputs
_CHANNEL_DROPOUTS = (nn.Dropout1d, nn.Dropout2d, nn.Dropout3d)


@contextmanager
def seeded(seed: int, module: Module) -> Iterator[None]:
    """Seeds the generators that the module uses, and gives the user's own state back after."""
    device = next(module.parameters()).device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


def as_input(module: Module, rows: Array) -> Tensor:
    """On the module's device and in its precision; as token ids if it could look them all up."""
    like = next(module.parameters())
    tables = (part for part in module.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag))
    tokens = max((table.num_embeddings for table in tables), default=0)
    are_ids = tokens and ((rows == rows.round()) & (rows >= 0) & (rows < tokens)).all()
    return torch.tensor(rows, dtype=torch.long if are_ids else like.dtype, device=like.device)


class _Activations(torch.overrides.TorchFunctionMode):
    """Notes the latest of ENDINGS to run, whether as a layer or as a function in `forward`."""

    latest: tuple[str, Tensor] | None = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if (name := getattr(func, "__name__", "")) in ENDINGS:
            self.latest = name, result
        return result


def probe(module: Module, row: Tensor) -> tuple[int, str | None]:
    """How many outputs the module has for a row, and which of ENDINGS gave them, if any."""
    seen = _Activations()
    with torch.no_grad(), seen:
        outputs = module(row)
    if not isinstance(outputs, Tensor):
        raise InputError(f"The module must return one tensor, not a {type(outputs).__name__}.")
    name, result = seen.latest or (None, outputs)
    return outputs.numel(), name if result.data_ptr() == outputs.data_ptr() else None


def logits(outputs: Tensor, ending: str | None) -> Tensor:
    """(n, C), also from a single logit or from probabilities."""
    outputs = outputs.reshape(len(outputs), -1)
    if ending == "softmax":
        return outputs.clamp(min=1e-30).log()
    if ending == "sigmoid":
        outputs = outputs.logit(1e-7)
    return torch.cat([torch.zeros_like(outputs), outputs], 1) if outputs.shape[1] == 1 else outputs


def dropouts(module: Module) -> list[Any]:
    kinds = (nn.Dropout, *_CHANNEL_DROPOUTS)
    return [part for part in module.modules() if isinstance(part, kinds) and 0 < part.p < 1]


@contextmanager
def thinned(module: Module, seed: int, draw: int) -> Iterator[None]:
    """Dropout alone is switched on, with one mask for all rows.

    A draw is then one network, whichever rows are asked together.
    """

    def drop(key: int, layer: Any, _: Any, values: Tensor) -> Tensor:
        shape = values.shape[1:]
        if isinstance(layer, _CHANNEL_DROPOUTS):
            shape = torch.Size([shape[0], *[1] * (len(shape) - 1)])
        kept = torch.rand(shape, generator=torch.Generator().manual_seed(key)) >= layer.p
        return values * kept.to(values.device) / (1 - layer.p)

    with ExitStack() as hooks:
        for place, layer in enumerate(dropouts(module)):
            key = seeds.draw_seed(seeds.generator(seed, "dropout", draw, place))
            hooks.enter_context(layer.register_forward_hook(partial(drop, key)))
        yield


def last_features(module: Module, rows: Tensor) -> Tensor:
    """The input of the linear layer that runs last, which need not be the one declared last."""
    latest: dict[str, Tensor] = {}
    with ExitStack() as hooks:
        for layer in module.modules():
            if isinstance(layer, nn.Linear):
                keep = layer.register_forward_pre_hook(
                    lambda _, given: latest.update(input=given[0])
                )
                hooks.enter_context(keep)
        module(rows)
    if not latest:
        raise InputError("This strategy needs features, so the module must end in a linear layer.")
    return latest["input"].flatten(1)


def gradient_lengths(
    module: Module, values: Callable[[Tensor], Tensor], count: int, rows: Tensor
) -> Tensor:
    """(n, count): for each row alone, the norm of each of its values' gradients in the weights."""
    weights = {name: w.detach() for name, w in module.named_parameters() if w.requires_grad}
    if not weights:
        raise InputError("Every weight of the module is frozen, so no gradient has a length.")

    def of_row(row: Tensor) -> Tensor:
        def run(weights: dict[str, Tensor]) -> Tensor:
            return values(torch.func.functional_call(module, weights, (row[None],)))[0]

        slopes = torch.func.jacrev(run)(weights).values()
        return (
            torch.stack([part.reshape(count, -1).square().sum(1) for part in slopes]).sum(0).sqrt()
        )

    if any(isinstance(part, nn.RNNBase | nn.EmbeddingBag) for part in module.modules()):
        return torch.stack([_one_by_one(module, values, row) for row in rows])  # vmap lacks these
    size = count * sum(weight.numel() for weight in weights.values())
    return torch.func.vmap(of_row, chunk_size=max(GRADIENT_CELLS // size, 1))(rows)


def _one_by_one(module: Module, values: Callable[[Tensor], Tensor], row: Tensor) -> Tensor:
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    # cuDNN's recurrent layers have no backward pass outside training.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        slopes = (
            torch.autograd.grad(value, weights, retain_graph=True, materialize_grads=True)
            for value in values(module(row[None]))[0]
        )
        return torch.stack([torch.cat([s.flatten() for s in parts]).norm() for parts in slopes])
