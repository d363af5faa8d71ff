"""What came of the answers that were told, as data and in words."""

from dataclasses import dataclass, field
from typing import Any

LISTED = 20


@dataclass
class Told:
    """What came of each line, by id."""

    answered: list[int] = field(default_factory=list)  # for the first time, or corrected
    corrected: dict[int, dict[str, Any]] = field(default_factory=dict)  # and the old answers
    changed_inputs: dict[int, list[str]] = field(default_factory=dict)
    added: list[int] = field(default_factory=list)
    repeated: list[int] = field(default_factory=list)  # told before, so nothing changed
    noted: list[int] = field(default_factory=list)  # the same answer, with a new note
    unanswered: list[int] = field(default_factory=list)
    new_classes: list[Any] = field(default_factory=list)
    new_columns: list[str] = field(default_factory=list)  # kept as notes
    notes: list[str] = field(default_factory=list)  # on how the file was read

    @property
    def remarks(self) -> list[str]:
        """What happened beside the answers being saved."""
        lines = [f"Added {rows(len(self.added))}, from id {i} on." for i in self.added[:1]]
        for i, old in list(self.corrected.items())[:LISTED]:
            was = ", ".join(f"{name} {value}".removesuffix(".0") for name, value in old.items())
            lines.append(f"Id {i} had an answer already: {was or 'failed'}.")
        for i, names in list(self.changed_inputs.items())[:LISTED]:
            lines.append(f"Id {i} was run with another {', '.join(names)} than the study had.")
        lists = {
            "Saved notes on": self.noted,
            "Told before, so left as they are:": self.repeated,
            "No answer given for:": self.unanswered,
        }
        return lines + [f"{words} {_listed(ids)}." for words, ids in lists.items() if ids]

    @property
    def cautions(self) -> list[str]:
        """What may be a slip."""
        return [
            *self.notes,
            *(f"{name!r} is a new column, kept as notes." for name in self.new_columns),
            *(f"{name!r} is a new class." for name in self.new_classes),
        ]


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _listed(ids: list[int]) -> str:
    more = f" and {len(ids) - LISTED:,} more" * (len(ids) > LISTED)
    return f"id{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:LISTED]))}{more}"
