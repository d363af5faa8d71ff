"""What the user wants of each result column."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whichnext.errors import InputError, check_finite, unknown

KINDS = ("maximize", "minimize", "match", "regress", "classify", "find")
SOLE = "y"  # the outcome's name when the user gives a goal and no name
_REQUIREMENT = re.compile(r"([^<>≤≥]+)(<=|>=|≤|≥|<|>)([^<>=]+)")

type GoalSpec = str | Mapping[str, Any]


@dataclass(frozen=True)
class Goal:
    """One result column. Its kind is "limit" if it is only required to stay in low..high."""

    name: str
    kind: str
    target: Any = None  # the value to match, or the class to find
    low: float = -math.inf
    high: float = math.inf

    @property
    def has_classes(self) -> bool:
        return self.kind in ("classify", "find")

    @property
    def optimises(self) -> bool:
        return self.kind in ("maximize", "minimize", "match")

    @property
    def limited(self) -> bool:
        return self.low > -math.inf or self.high < math.inf

    @property
    def sign(self) -> float:
        return -1.0 if self.kind == "minimize" else 1.0


def parse_goals(spec: GoalSpec, require: str | Sequence[str] = ()) -> tuple[Goal, ...]:
    """Goals from "maximize" or {"yield": "maximize", "pH": "match=7.4"}, and "impurity <= 2"."""
    named = spec if isinstance(spec, Mapping) else {SOLE: spec}
    goals = {str(name): _goal(str(name), kind) for name, kind in named.items()}
    if not goals:
        raise InputError(f"Give a goal: one of {', '.join(KINDS)}.")
    if len(goals) > 1 and not (
        all(goal.optimises for goal in goals.values())
        or all(goal.kind == "regress" for goal in goals.values())
    ):
        raise InputError(
            "Several goals must all be maximize, minimize or match, or all be regress."
        )
    for text in [require] if isinstance(require, str) else require:
        name, low, high = parse_requirement(text)
        goal = goals.get(name, Goal(name, "limit"))
        goals[name] = goal = replace(goal, low=max(goal.low, low), high=min(goal.high, high))
        if any(other.has_classes for other in goals.values()):
            raise InputError(
                f"The requirement {text!r} needs a goal that is a number, not a class."
            )
        if goal.low >= goal.high:
            raise InputError(f"No value of {name!r} can meet the requirement {text!r}.")
    return tuple(goals.values())


def parse_requirement(text: str) -> tuple[str, float, float]:
    """The result's name and the range allowed by "impurity <= 2"."""
    found = _REQUIREMENT.fullmatch(text.strip())
    if not found:
        raise InputError(f"Cannot read the requirement {text!r}. Write it like 'impurity <= 2'.")
    name, bound = found[1].strip(), _number(found[3], f"the requirement {text!r}")
    if found[2] in "<>":  # a result exactly on a strict bound does not meet it
        bound = math.nextafter(bound, -math.inf if found[2] == "<" else math.inf)
    return (name, -math.inf, bound) if found[2][0] in "<≤" else (name, bound, math.inf)


def _goal(name: str, spec: Any) -> Goal:
    """A kind, "kind=target", or (kind, target)."""
    kind, *rest = spec if isinstance(spec, tuple | list) and spec else str(spec).split("=", 1)
    kind = str(kind).strip().lower().replace("mise", "mize")
    if kind not in KINDS:
        raise unknown("goal", kind, KINDS)
    if (kind in ("match", "find")) != (len(rest) == 1):
        raise InputError(
            f"Cannot read the goal {spec!r}. Only match and find take a value, and they need "
            "one, as in 'match=7.4' or 'find=spam'."
        )
    if kind == "match":
        return Goal(name, kind, _number(rest[0], f"the goal {spec!r}"))
    return Goal(name, kind, *rest)


def _number(text: Any, where: str) -> float:
    return check_finite(text, lambda: f"{str(text).strip()!r} in {where} is not a number.")
