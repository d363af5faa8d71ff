"""Other results in a file whose every row is answered, where no untried row shows them up.

Such a column would give the goal away, so the doubt goes against it: inputs come first in a sheet,
and results stand together after them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from whichnext.arrays import Array
from whichnext.errors import InputError
from whichnext.sheets.worked_out import is_multiple
from whichnext.tables import spelling
from whichnext.tables.table import Table

RUN_NOTES = "run_notes"  # `whichnext run` writes it between the inputs and the results
MOST_RESULTS = 8  # more columns than this after the goal, and than before it, are features
_SETTLED = ("use", "ignored", "category", "text", "image", "vector")
_RESULT = re.compile(
    r"\b(yield|conversion|selectivity|purity|impurity|ee|turnover|ton|tof|product|efficiency|"
    r"strength|hardness|accuracy|loss|result|response|output|outcome|sd|std|stdev|y\d)\b"
)


def placed_results(
    table: Table, kinds: Mapping[str, str], given: Mapping[str, str], measured: Array
) -> list[str]:
    """Those of the would-be inputs in `kinds`. `given` holds the roles that are settled."""
    place = {name: at for at, name in enumerate(table.columns)}
    goal = next(name for name in place if given.get(name) == "goal")
    # Text, images and vectors are what is labelled, wherever they stand.
    plain = [name for name in place if kinds.get(name) in ("number", "category", "date")]
    after = [name for name in plain if place[name] > place[goal]]
    others = [name for name in place if name in kinds or given.get(name) in _SETTLED]
    before = [name for name in others if place[name] < place[goal]]
    settled = [name for name in given if given[name] in _SETTLED and place[name] > place[goal]]
    if place.get(RUN_NOTES, len(place)) < place[goal]:
        found = [name for name in plain if place[name] > place[RUN_NOTES]]
    elif len({*after, *settled}) <= len(before):
        found = [*beside(table, kinds, goal, before[::-1])[::-1], *after]
    elif before and len(after) <= MOST_RESULTS and not settled:
        raise InputError(
            f"Every row of {table.name} has an answer, so it does not show whether the columns "
            f"after {goal!r} are inputs or other results, which would give it away: "
            f"{', '.join(after)}. Name the results with --ignore; if there are none, add "
            f"--use {after[0]!r}."
        )
    else:  # the results come first
        found = beside(table, kinds, goal, after)
    if not measured.all():  # a failed run has its inputs, and no results
        found += [n for n in plain if (table.cells[n].is_not_null().to_numpy() == measured).all()]
    found = [name for name in dict.fromkeys(found) if name not in given]
    if found:
        table.note(
            f"Every row of {table.name} has an answer, so other results are told by their place "
            f"and name. If one is known before a run, say so, as in --use {found[0]!r}."
        )
    return found


def beside(table: Table, kinds: Mapping[str, str], goal: str, names: Sequence[str]) -> list[str]:
    """Going outwards from the goal, the columns that look like results. The last never does."""

    def is_result(name: str) -> bool:
        title, aim = _words(name), _words(goal)
        is_named = bool(_RESULT.search(title)) or (len(aim) > 3 and aim in title)
        return kinds.get(name) == "number" and (is_named or is_multiple(table, goal, name))

    return list(takewhile(is_result, names[:-1]))


def _words(name: str) -> str:
    """Without a unit, and with a space at each end of each word."""
    title = re.sub(r"[(\[].*", "", spelling.fold(name))
    return " ".join(["", *re.findall(r"[^\W_]+", title), ""])
