"""Wrappers that send some picks away from where their base strategy would ask."""

from typing import Any

from whichnext.strategies.base import Wrapper


def adapts(strategy: Any) -> bool:
    """Whether this strategy, or one inside it, learns from the answers to its earlier picks."""
    inner = isinstance(strategy, Wrapper) and adapts(strategy.base)
    return inner or getattr(strategy, "adaptive", False)
