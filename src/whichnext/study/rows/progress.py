"""How far a study has come, from its tallies alone."""

from dataclasses import dataclass
from typing import Any

from whichnext.goals import Goal
from whichnext.study.file.log import Log

LISTED = 12


@dataclass(frozen=True)
class Progress:
    aim: str
    is_space: bool
    counts: dict[str, int]  # by status; "audit" counts the answers that never train the model
    classes: dict[Any, int]
    revision: int  # grows with every change that can move a model

    @classmethod
    def of(cls, log: Log) -> Progress:
        settings = log.settings
        goals = [_in_words(goal) for goal in settings.aims if goal.kind != "limit"]
        aim = ", ".join(goals) + "".join(f", with {text}" for text in settings.require)
        revision = log.one(
            "SELECT seq FROM events WHERE kind NOT IN ('ask', 'hold', 'cancel', 'skip', 'note') "
            "ORDER BY seq DESC"
        )
        return cls(aim, settings.space is not None, log.counts(), log.classes(), revision)

    @property
    def lines(self) -> list[str]:
        counts = self.counts
        shown = [name for name in ("failed", "pending", "skipped") if counts[name]]
        parts = [f"{counts['answered']:,} answered"]
        parts[0] += f" ({counts['audit']:,} for the audit)" * bool(counts["audit"])
        parts += [f"{counts[name]:,} {name}" for name in shown]
        parts += [] if self.is_space else [f"{counts['open']:,} untried"]
        lines = [f"Goal: {self.aim}.", f"Rows: {', '.join(parts)}."]
        if self.classes:
            common = sorted(self.classes.items(), key=lambda item: -item[1])
            rest = f", and {len(common) - LISTED} more" * (len(common) > LISTED)
            lines.append(f"Classes: {', '.join(f'{k} {n:,}' for k, n in common[:LISTED])}{rest}.")
        return lines


def _in_words(goal: Goal) -> str:
    if goal.kind == "match":
        return f"bring {goal.name} to {goal.target:g}"
    if goal.kind == "find":
        return f"find the rows whose {goal.name} is {goal.target}"
    return f"{'predict' if goal.kind == 'regress' else goal.kind} {goal.name}"
