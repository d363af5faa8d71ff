"""Other results in a file whose every row is answered, where no untried row shows them up.

Such a column would give the goal away. But a goal may stand anywhere and an input have any name,
so it takes two of three signs: a place right after the goal, a result's name, a result's cells.
"""

import re
from collections.abc import Mapping
from itertools import takewhile

from whichnext.arrays import Array
from whichnext.sheets.worked_out import is_multiple
from whichnext.tables import spelling
from whichnext.tables.table import Table

RUN_NOTES = "run_notes"  # `whichnext run` writes it between the inputs and the results
_SPREAD = "(sd|std|stdev|std dev|se|sem|err|error|variance)"
# The whole name: "ionic strength" and "feed purity" are inputs.
_RESULT = re.compile(
    r"(yield|conversion|selectivity|purity|impurity|impurities|ee|turnover|ton|tof|accuracy|"
    rf"result|response|output|outcome|{_SPREAD})( (pct|percent|\w))?"
)
_AMOUNT = re.compile(r"\b(mass|weight|weighed|area|product|isolated)\b")  # what a yield comes from


def placed_results(
    table: Table, kinds: Mapping[str, str], given: Mapping[str, str], measured: Array
) -> list[str]:
    """Those of the would-be inputs in `kinds`. `given` holds the roles that are settled."""
    place = {name: at for at, name in enumerate(table.columns)}
    goal = next(name for name in place if given.get(name) == "goal")
    if place.get(RUN_NOTES, len(place)) < place[goal]:
        return [name for name in kinds if place[name] > place[RUN_NOTES]]
    used = [name for name in place if name in kinds or given.get(name) in ("category", "text")]
    before = [name for name in used if place[name] < place[goal]]
    after = [name for name in used[len(before) :] if name not in given]

    def has_its_cells(name: str) -> bool:
        """Those of the goal in another unit, or none in just the runs that failed."""
        filled = table.cells[name].is_not_null().to_numpy()
        if not measured.all() and (filled == measured).all():
            return True
        return kinds[name] == "number" and is_multiple(table, goal, name)

    def has_its_name(name: str) -> bool:
        return kinds[name] == "number" and is_named_result(name, goal)

    after = after if len(after) <= len(before) else []  # or the goal stands among the inputs
    found = list(takewhile(lambda name: has_its_name(name) or has_its_cells(name), after))
    named = [n for n in kinds if n not in given and (has_its_name(n) or _AMOUNT.search(_words(n)))]
    found += [name for name in named if name in before[1:] and has_its_cells(name)]
    if found:
        table.note(
            f"Other results, to judge by their place, name and cells: {', '.join(found[:20])}. "
            f"If one is known before a run, say so: --use {found[0]!r}."
        )
    nearest = [name for name in before[-1:] if name in named and has_its_name(name)]
    if doubtful := [name for name in (*nearest, *after) if name not in found]:
        table.note(
            f"Inputs that stand where results often do: {', '.join(doubtful[:20])}. If one is "
            f"known only once a run is done, it flatters the model: add --ignore {doubtful[0]!r}."
        )
    return found


def is_named_result(name: str, goal: str) -> bool:
    """As `Conversion (%)` is, or `yield_sd` beside `yield`."""
    title, aim = _words(name), re.escape(_words(goal))
    return bool(_RESULT.fullmatch(title) or re.fullmatch(f"{aim} {_SPREAD}|{_SPREAD} {aim}", title))


def _words(name: str) -> str:
    """Without a unit."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", spelling.fold(name))))
