"""Routes that change nothing: rows, quality, plots and downloads."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import Response

from whichnext.errors import InputError
from whichnext.study import picks
from whichnext.study.serving import browsing, jobs
from whichnext.web.site import Reply, TheHost

router = APIRouter()
LISTED = 200


@router.get("/pending")
def pending(host: TheHost) -> Reply:
    """The rows that were asked for and have no answer."""
    study = host.study(None)
    ids = picks.waiting(study)
    return Reply({"total": len(ids), "items": study.view(ids[:LISTED]).items()})


@router.get("/answered")
def answered(
    host: TheHost,
    offset: Annotated[int, Query(ge=0, lt=2**53)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    by: str | None = None,
) -> Reply:
    """Answered, failed and skipped rows, the last changed first."""
    return Reply({"items": browsing.recent(host.study(None), offset, limit, by)})


@router.get("/search")
def search(host: TheHost, q: Annotated[str, Query(max_length=200)]) -> Reply:
    """Rows whose text holds every word, the unanswered first."""
    return Reply(host.search.find(q))


@router.get("/image/{i}")
def image(host: TheHost, i: int, column: str) -> Response:
    try:
        data, kind = browsing.image(host.study(None), i, column)
    except InputError as error:
        raise HTTPException(404, str(error)) from error
    return Response(data, media_type=kind)


@router.get("/standing")
def standing(host: TheHost) -> Reply:
    """The best rows, the model's quality, and whether more answers pay."""
    return Reply(host.judge(jobs.standing))


@router.get("/plots")
def plots(host: TheHost) -> Reply:
    return Reply(host.judge(jobs.model_plots))


@router.get("/download/report.html")
def report(host: TheHost) -> Response:
    return _download(host.judge(jobs.report_page).encode(), host, "report.html")


@router.get("/download/model.npz")
def model(host: TheHost) -> Response:
    return _download(host.judge(jobs.model_file), host, "model.npz")


@router.get("/download/{what}.{kind}")
def table(
    host: TheHost, what: Literal["rows", "pending", "history"], kind: Literal["csv", "xlsx"]
) -> Response:
    study, name = host.study(None), f"{what}.{kind}"
    if what == "pending":
        return _download(picks.sheet_bytes(study.view(picks.waiting(study)), name), host, name)
    frame = study.table() if what == "rows" else study.journal()
    return _download(study.layout.file_bytes(frame, name), host, name)


def _download(data: bytes, host: TheHost, name: str) -> Response:
    named = quote(f"{host.path.stem}-{name}", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{named}"}
    return Response(data, media_type="application/octet-stream", headers=headers)
