"""Routes that lead from a spreadsheet to a study."""

import secrets

from fastapi import APIRouter, HTTPException

from whichnext.errors import unknown
from whichnext.study.serving.drafting import Choices, Draft
from whichnext.study.serving.host import studies_in
from whichnext.web.guard import UPLOAD_BYTES
from whichnext.web.site import Body, Name, Reply, Site, TheSite, Upload

router = APIRouter()
DRAFTS = 3


class Plan(Body):
    upload: str
    choices: Choices = Choices()
    name: str = ""


class Existing(Body):
    name: str


@router.get("/study")
def study(site: TheSite) -> Reply:
    """The study's goals, columns, classes and counts; or the studies that could be opened."""
    if site.host is None:
        existing = list(studies_in(site.folder))
        return Reply({"study": None, "existing": existing, "upload_bytes": UPLOAD_BYTES})
    return Reply({"study": site.host.overview(), "upload_bytes": UPLOAD_BYTES})


@router.post("/files/upload")
def upload(site: TheSite, data: Upload, name: Name) -> Reply:
    """Hold a spreadsheet, to make a study from."""
    site.refuse_second()
    key = secrets.token_hex(8)
    site.drafts = dict([*site.drafts.items(), (key, Draft(data, name))][-DRAFTS:])
    return Reply({"upload": key})


@router.post("/plan")
def plan(site: TheSite, body: Plan) -> Reply:
    """How the spreadsheet reads under these choices, with proposed ranges where they apply."""
    return Reply(_draft(site, body).describe(body.choices))


@router.post("/start")
def start(site: TheSite, body: Plan) -> Reply:
    draft = _draft(site, body)
    site.open(lambda: draft.start(body.choices, site.folder, body.name, body.by).path)
    return study(site)


@router.post("/open")
def open_existing(site: TheSite, body: Existing) -> Reply:
    if body.name not in (paths := studies_in(site.folder)):
        raise unknown("study", body.name, paths)
    site.open(lambda: paths[body.name])
    return study(site)


def _draft(site: Site, body: Plan) -> Draft:
    site.refuse_second()
    if body.upload not in site.drafts:
        raise HTTPException(409, "The server no longer has that file. Choose it again.")
    return site.drafts[body.upload]
