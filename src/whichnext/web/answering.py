"""Routes that ask for batches and take their answers."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from whichnext.candidates.space import Space
from whichnext.errors import InputError
from whichnext.study.changes.told import Told
from whichnext.study.serving import jobs
from whichnext.web.site import Body, Id, Name, Reply, TheHost, Upload

router = APIRouter()
Value = str | bool | int | float


class Ask(Body):
    n: Annotated[int, Field(ge=1, le=1000)] = 1
    fix: dict[str, Value] = Field(default_factory=dict)
    replicates: Annotated[int, Field(ge=1, le=20)] = 1
    audit: bool = False


class Answer(BaseModel):
    id: Id
    values: dict[str, Value]


class Tell(Body):
    answers: Annotated[list[Answer], Field(min_length=1)]


class Mark(Body):
    ids: list[Id]


class NewSpace(Body):
    space: dict[str, Any]


@router.post("/ask")
def ask(host: TheHost, body: Ask) -> Reply:
    """The next rows. They are pending until told or cancelled."""
    ids = host.choose(jobs.ask, body.by, body.n, body.fix, body.replicates, body.audit)
    return Reply({"items": host.study(body.by).view(ids).items()})


@router.post("/tell")
def tell(host: TheHost, body: Tell) -> Reply:
    """Results, inputs really used and notes, by column. All are saved, or none."""
    cells = {answer.id: answer.values for answer in body.answers}
    if len(cells) < len(body.answers):
        raise InputError("An id is given twice. Give each id one answer.")
    return _told(host.study(body.by).tell_cells(cells))


@router.post("/mark/{verb}")
def mark(host: TheHost, verb: Literal["skip", "cancel", "retract"], body: Mark) -> Reply:
    host.study(body.by).mark(verb, body.ids)
    return Reply({"ids": body.ids})


@router.post("/undo")
def undo(host: TheHost, body: Body) -> Reply:
    """Take back the last change made under this name."""
    action, ids = host.study(body.by).undo()
    return Reply({"action": action, "ids": ids})


@router.post("/space")
def space(host: TheHost, body: NewSpace) -> Reply:
    """Change the ranges, choices and constraints."""
    host.study(body.by).edit(space=Space.from_plain(body.space))
    return Reply({"space": body.space})


@router.post("/files/tell")
def tell_sheet(host: TheHost, data: Upload, name: Name, by: Name = "api") -> Reply:
    """A filled-in sheet of pending rows."""
    return _told(host.study(by).tell_sheet(data, name=name))


@router.post("/files/add")
def add_sheet(host: TheHost, data: Upload, name: Name, by: Name = "api") -> Reply:
    """A spreadsheet of new rows."""
    return _told(host.study(by).add_sheet(data, name=name))


def _told(told: Told) -> Reply:
    return Reply(vars(told) | {"remarks": [*told.remarks, *told.cautions]})
