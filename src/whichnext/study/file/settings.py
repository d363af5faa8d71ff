"""What a study is for and how it chooses, as plain data."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from whichnext.features.encoding import Encoding
from whichnext.goals import Goal, parse_goals
from whichnext.history import Event


@dataclass(frozen=True)
class Settings:
    goal: dict[str, Any]
    require: list[str] = field(default_factory=list)
    # A name; None for the default; or {"object": its repr} for one that a file cannot hold.
    model: Any = None
    strategy: Any = None
    seed: int = 0
    costs: str | bool | None = None  # a column or an expression; True if each row has its own
    budget: float | None = None
    encoding: dict[str, Any] = field(default_factory=dict)
    record: list[str] = field(default_factory=list)
    space: dict[str, Any] | None = None
    classes: list[Any] = field(default_factory=list)  # offered to labellers before any is seen
    layout: dict[str, Any] = field(default_factory=dict)  # the user's columns; see `Layout`

    def event(self) -> Event:
        plain = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"kind": "settings", "ids": [], "settings": plain}

    @cached_property
    def aims(self) -> tuple[Goal, ...]:
        """Every goal and limit, also those on an input of a pool, such as a listed price."""
        return parse_goals(self.goal, self.require)

    @cached_property
    def goals(self) -> tuple[Goal, ...]:
        """The aims that take an answer."""
        roles = self.layout["roles"] if self.space is None else {}
        return tuple(goal for goal in self.aims if roles.get(goal.name) != "number")

    @property
    def results(self) -> list[str]:
        """Every name that an answer may have: the goals, the limited results, then the others."""
        return list(dict.fromkeys([*(goal.name for goal in self.goals), *self.record]))

    @property
    def method(self) -> tuple[Any, ...]:
        """What a strategy has learned, and where a fit starts, hold only while this stays."""
        return self.goal, self.model, self.strategy

    def encoding_beside(self, path: Path) -> Encoding:
        """The folder of images is kept relative to the study, so that they can move together."""
        folder = (path.resolve().parent / self.encoding.get("folder", ".")).resolve()
        return Encoding(**self.encoding | {"folder": str(folder)})
