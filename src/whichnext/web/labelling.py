"""Routes for labelling one row at a time. Each replies with what to show next."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from whichnext.study.serving import queue
from whichnext.web.site import Body, Id, Name, Reply, TheHost

router = APIRouter(prefix="/label")


class Session(Body):
    session: Name


class Next(Session):
    id: Id | None = None


class Skip(Session):
    id: Id


class Label(Skip):
    value: Annotated[str, Field(min_length=1, max_length=500)] | bool | int | float


class Audit(Body):
    n: Annotated[int, Field(ge=1, le=1000)]


@router.post("/next")
def next_item(host: TheHost, body: Next) -> Reply:
    """The row that this session holds, or a new one; with an id, that row."""
    return Reply(host.desk.next(body.session, body.by, body.id))


@router.post("/answer")
def answer(host: TheHost, body: Label) -> Reply:
    return Reply(host.desk.label(body.session, body.by, body.id, body.value))


@router.post("/skip")
def skip(host: TheHost, body: Skip) -> Reply:
    return Reply(host.desk.label(body.session, body.by, body.id, None))


@router.post("/undo")
def undo(host: TheHost, body: Session) -> Reply:
    return Reply(host.desk.undo(body.session, body.by))


@router.post("/leave")
def leave(host: TheHost, body: Session) -> Reply:
    """Let others have the row that this session holds."""
    host.desk.leave(body.session)
    return Reply({})


@router.post("/audit")
def audit(host: TheHost, body: Audit) -> Reply:
    """Queue rows drawn at random, whose labels test the model and never train it."""
    return Reply({"queued": host.choose(queue.audit, body.by, body.n)})
