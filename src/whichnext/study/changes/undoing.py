"""Taking back a call, by adding the events that reverse it."""

from whichnext.errors import InputError
from whichnext.study.file import states
from whichnext.study.file.log import Log, load_state

_STANDS = "undoes IS NULL AND NOT EXISTS (SELECT 1 FROM calls u WHERE u.undoes = calls.call)"


def undo(log: Log, author: str, actions: tuple[str, ...]) -> tuple[str, list[int]]:
    """Reverse the author's last standing call among these actions. Gives its action and ids."""
    found = log.db.execute(
        f"SELECT call, action FROM calls WHERE author = ? AND {_STANDS} "
        f"AND action IN ({', '.join('?' * len(actions))}) ORDER BY call DESC",
        (author, *actions),
    ).fetchone()
    if found is None:
        raise InputError(f"{author} has done nothing in this study that can be undone.")
    call, action = found
    rows = log.db.execute("SELECT id, state FROM earlier WHERE call = ? ORDER BY id", (call,))
    before = {i: load_state(text) for i, text in rows}
    for i in before:
        _refuse_if_built_on(log, i, call)
    now = log.states(before)
    events = [event for i in before for event in states.restoring(i, now[i], before[i])]
    log.append(events, author, "undo", undoes=call)
    return action, list(before)


def _refuse_if_built_on(log: Log, i: int, call: int) -> None:
    later = log.one(
        f"SELECT author FROM earlier JOIN calls USING (call) WHERE id = ? AND call > ? "
        f"AND {_STANDS} AND action NOT IN ('queue', 'release')",
        i,
        call,
    )
    if later is not None:
        raise InputError(
            f"Cannot undo: {later} has changed id {i} since. Correct that row with a new answer."
        )
