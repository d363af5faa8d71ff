"""What the routes share: the one study that is served, and how replies are written."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Header, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from whichnext.study.serving.drafting import Draft
from whichnext.study.serving.host import Host, study_with

Name = Annotated[str, Field(min_length=1, max_length=100)]
Identity = Annotated[str | None, Header()]
Id = Annotated[int, Field(ge=0, lt=2**53, strict=True)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    by: Name = "api"


class Reply(JSONResponse):
    """Takes dates and dataclasses, and writes null for NaN."""

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null", fallback=str)


class Site:
    def __init__(self, folder: Path, study: Path | None) -> None:
        self.folder = folder
        self.host = None if study is None else Host(study)
        self.drafts: dict[str, Draft] = {}
        self._lock = threading.Lock()

    def refuse_second(self) -> None:
        if self.host is not None:
            raise HTTPException(409, f"The study {self.host.path.name} is open. Reload the page.")

    def open(self, make: Callable[[], Path]) -> None:
        with self._lock:
            self.refuse_second()
            self.host = Host(make())
            self.host.warm_up()
            self.drafts.clear()

    def close(self) -> None:
        if self.host is not None:
            self.host.close()


async def _site(request: Request, whichnext_study: Identity = None) -> Site:
    site: Site = request.app.state.site
    if not site.host and whichnext_study and (path := study_with(whichnext_study, site.folder)):
        site.open(lambda: path)
    return site


async def _host(request: Request, whichnext_study: Identity = None) -> Host:
    host = (await _site(request, whichnext_study)).host
    if host is None:
        raise HTTPException(409, "No study is open on this server. Reload the page.")
    if whichnext_study not in (None, host.identity):  # a tab left open from another study
        raise HTTPException(409, "The server now has another study open. Reload the page.")
    return host


async def _upload(request: Request) -> bytes:
    return await request.body()


TheSite = Annotated[Site, Depends(_site)]
TheHost = Annotated[Host, Depends(_host)]
Upload = Annotated[bytes, Depends(_upload)]
