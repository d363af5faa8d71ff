"""Who may talk to the server, and how much they may send."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_BYTES, JSON_BYTES = 100 * 2**20, 2**20
FILES = "/api/files/"  # the paths that take a spreadsheet
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    """Without a token, only pages and programs that reach this computer by a loopback name."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most = UPLOAD_BYTES if scope["path"].startswith(FILES) else JSON_BYTES
        too_large = f"That is past the limit of {most // 2**20} MB. Use the whichnext command."
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > most:
                raise HTTPException(413, too_large)
            return message

        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        request = Request(scope)
        refusal = self._stranger(request) or self._without_token(request)
        if refusal is None and int(request.headers.get("content-length", 0)) > most:
            refusal = error(413, too_large)
        return await (refusal or self._app)(scope, counted, protected)

    def _stranger(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if self._token is None and ("@" in host or not is_loopback(name)):
            return error(403, "This server answers only to localhost.")
        # Another site's <img> or link sends no Origin, so only the page itself is open to those.
        is_foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            is_foreign and request.scope["path"] != "/"
        ):
            return error(403, "Requests from other sites are refused.")
        return None

    def _without_token(self, request: Request) -> Response | None:
        if self._token is None:
            return None
        cookie = f"whichnext-{(request.scope.get('server') or ('', 0))[1]}"
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if request.scope["path"] == "/" and self._matches(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)  # takes the token out of the address bar
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if self._matches(bearer) or self._matches(request.cookies.get(cookie, "")):
            return None
        return error(
            401, "This server needs its token. Open the link that whichnext serve printed."
        )

    def _matches(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), (self._token or "").encode())
