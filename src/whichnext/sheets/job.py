"""What the user asks of a spreadsheet, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from whichnext.errors import InputError
from whichnext.goals import Goal, parse_goals


@dataclass(frozen=True)
class Aim:
    """A learner's `goal` and `require`. With no goals, a command asks for one."""

    goals: Mapping[str, str]  # column -> "maximize", "match=7.4", "find=spam", ...
    require: Sequence[str] = ()

    @classmethod
    def of(cls, goals: Sequence[tuple[str, str]], require: Sequence[str]) -> Aim:
        if len(dict(goals)) < len(goals):
            raise InputError("A column is named in two goals. Give each column one.")
        return cls(dict(goals), require)

    def parsed(self) -> tuple[Goal, ...]:
        if not self.goals:
            raise InputError(
                "Name a goal: --maximize COL, --minimize COL, --match COL=VALUE, --regress COL, "
                "--classify COL or --find COL=CLASS."
            )
        return parse_goals(self.goals, self.require)


@dataclass(frozen=True)
class Columns:
    """Overrules how columns are read."""

    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    category: Sequence[str] = ()
    text: Sequence[str] = ()
    noise: Sequence[str] = ()  # each goal's known standard deviation, in the goals' order
    cost: str | None = None  # in a space, a variable or an expression
    image: Sequence[str] = ()
    embedding: Sequence[str] = ()
    text_model: str | None = None
    image_model: str | None = None


@dataclass(frozen=True)
class Method:
    """A learner's `model`, `strategy` and `seed`."""

    model: str | None = None
    strategy: str | None = None
    seed: int = 0
