"""The application, and the server that runs it."""

import mimetypes
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from whichnext.errors import InputError, WhichnextError
from whichnext.study import StorageError
from whichnext.web import answering, labelling, reading, starting
from whichnext.web.guard import Guard, error
from whichnext.web.site import Site

STATIC = Path(__file__).with_name("static")


def make_app(study: Path | None, folder: Path, token: str | None = None) -> FastAPI:
    """Without a study, the page starts or opens one in `folder`."""
    site = Site(folder, study)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if site.host is not None:
            site.host.warm_up()
        yield
        site.close()

    mimetypes.add_type("text/javascript", ".js")  # Windows may say that it is plain text
    app = FastAPI(title="whichnext", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.site = site
    for part in (starting, answering, labelling, reading):
        app.include_router(part.router, prefix="/api")
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (WhichnextError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as problem:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {problem}. Choose another --port or --host."
        ) from problem
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else replies wait 40 ms
    return listener


def server(app: FastAPI) -> uvicorn.Server:
    options = {"log_level": "warning", "ws": "none", "timeout_graceful_shutdown": 3}
    return uvicorn.Server(uvicorn.Config(app, **options))  # type: ignore[arg-type]


def _explain(request: Request, problem: Exception) -> Response:
    if isinstance(problem, HTTPException):
        return error(problem.status_code, problem.detail)
    if isinstance(problem, RequestValidationError):
        first = problem.errors()[0]
        return error(400, f"{'.'.join(map(str, first['loc']))!a}: {first['msg']}.")
    if isinstance(problem, WhichnextError):
        return error(503 if isinstance(problem, StorageError) else 400, str(problem))
    return error(500, "The server hit a fault, which its window shows. Saved answers are safe.")
