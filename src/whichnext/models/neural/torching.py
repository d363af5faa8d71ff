"""torch, or the message that says which extra brings it; and what both torch models share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from whichnext.arrays import Array
from whichnext.errors import import_extra

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "torch")

__all__ = ["one_thread", "to_array", "torch"]


def to_array(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().double().numpy()


@contextmanager
def one_thread() -> Iterator[None]:
    """For many small operations, where waking other threads costs more than they save."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
