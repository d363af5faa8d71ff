"""The history as a table for people: who did what to which row, and when."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from whichnext.history import Event
from whichnext.study.file.log import Log, dumps, loads

_TEXT = ("time", "by", "event", "result", "value", "strategy", "model", "detail")
_SCHEMA = {"call": pl.Int64, "id": pl.Int64, "undoes": pl.Int64} | dict.fromkeys(_TEXT, pl.String)
_ORDER = ["call", *_TEXT[:3], "id", *_TEXT[3:], "undoes"]


def journal(log: Log) -> pl.DataFrame:
    query = (
        "SELECT call, time, author, undoes, body FROM events JOIN calls USING (call) ORDER BY seq"
    )
    lines = [
        {"call": call, "time": time, "by": by, "undoes": undoes, "event": event["kind"]} | line
        for call, time, by, undoes, body in log.db.execute(query).fetchall()
        for event in [loads(body)]
        for line in _lines(event)
    ]
    return pl.DataFrame(lines, _SCHEMA).select(_ORDER)


def _lines(event: Event) -> Iterator[dict[str, Any]]:
    kind = event["kind"]
    if kind == "settings":
        shown = {
            k: v for k, v in event["settings"].items() if v and k not in ("layout", "encoding")
        }
        yield {"detail": dumps(shown)}
    for at, i in enumerate(event["ids"]):
        rows = (event.get("inputs") or event.get("rows") or {}).get("columns")
        line = {"id": i, "detail": rows and dumps({name: c[at] for name, c in rows.items()})}
        if kind == "ask":
            line |= {"strategy": event["strategy"], "model": event["model"]}
            yield line | {"detail": "audit" if event["audit"] else f"score {event['scores'][at]:g}"}
        elif kind == "note":
            yield from [line | {"detail": dumps(event["cells"][at])}] if event["cells"][at] else []
        elif "outcomes" in event:
            values = {name: cells[at] for name, cells in event["outcomes"].items()}
            told = [{"result": k, "value": str(v)} for k, v in values.items() if v is not None]
            yield from (line | one for one in told or [{}] * bool(rows))
        else:
            yield line
