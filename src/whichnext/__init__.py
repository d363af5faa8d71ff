"""whichnext takes what is known and says what to label or measure next."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whichnext import agents, errors, models, strategies
    from whichnext.asking import Batch
    from whichnext.candidates.folder import Folder
    from whichnext.candidates.space import Choice, Integer, Real, Space
    from whichnext.errors import WhichnextError
    from whichnext.evaluation import compare, report
    from whichnext.features.encoding import Encoding
    from whichnext.learner import Learner
    from whichnext.running import Command, run
    from whichnext.screening import remaining
    from whichnext.sheets.api import from_file
    from whichnext.stream import Stream
    from whichnext.study import Study, load_model

# Nothing is imported before it is used, so that the command starts at once.
_HOMES = {
    "Batch": "asking",
    "Choice": "candidates.space",
    "Command": "running",
    "Folder": "candidates.folder",
    "Encoding": "features.encoding",
    "Integer": "candidates.space",
    "Learner": "learner",
    "Real": "candidates.space",
    "Space": "candidates.space",
    "Stream": "stream",
    "Study": "study",
    "WhichnextError": "errors",
    "compare": "evaluation",
    "from_file": "sheets.api",
    "load_model": "study",
    "remaining": "screening",
    "report": "evaluation",
    "run": "running",
}
__all__ = [
    "Batch", "Choice", "Command", "Encoding", "Folder", "Integer", "Learner", "Real", "Space",
    "Stream", "Study", "WhichnextError", "agents", "compare", "errors", "from_file",
    "load_model", "models", "remaining", "report", "run", "strategies",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
