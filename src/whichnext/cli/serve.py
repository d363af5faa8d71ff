"""whichnext serve: a local page to label and to run experiments in."""

import os
import re
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from whichnext.cli import options
from whichnext.errors import InputError

TOKEN = "WHICHNEXT_TOKEN"


def serve(
    study: Annotated[Path | None, options.argument("[STUDY]", "A study's file.")] = None,
    host: Annotated[
        str, options.option("--host", "ADDRESS", "Any but loopback, the default, needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, options.option("--port", "N", "8765 by default; 0 for any.")] = 8765,
    browser: Annotated[
        bool, options.flag("--browser/--no-browser", "Open the page, when run in a terminal.")
    ] = True,
) -> None:
    """Open a local page for a study, or for starting one from a spreadsheet.

    To share it, give --host 0.0.0.0 and pass on the link that is printed. Its token is made
    afresh, unless WHICHNEXT_TOKEN holds one.
    """
    from whichnext.cli import output
    from whichnext.study.file.location import refuse_shared
    from whichnext.web import app, guard

    token = os.environ.get(TOKEN) or (
        None if guard.is_loopback(host) else secrets.token_urlsafe(24)
    )
    if token is not None and not re.fullmatch(r"[A-Za-z0-9_-]{16,}", token):
        raise InputError(f"{TOKEN} must be 16 or more letters, digits, hyphens and underscores.")
    site = app.make_app(study, Path.cwd(), token)
    refuse_shared(study or Path.cwd() / "a new study")
    with app.listen(host, port) as listener, suppress(KeyboardInterrupt):
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        link = f"http://{name}:{listener.getsockname()[1]}/{f'?token={token}' if token else ''}"
        print(link, flush=True)
        output.note("Open that link. Ctrl-C stops the server; every saved answer stays.")
        if not guard.is_loopback(host):
            output.note("Anyone with the link can read and answer, and nothing is encrypted.")
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        app.server(site).run([listener])
