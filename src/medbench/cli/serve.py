"""medbench serve"""

import signal
import sys
import tempfile
from contextlib import ExitStack
from typing import Annotated

from typer import Option

from medbench.cli.output import tell
from medbench.cli.server_site import DATA, Data, Database, open_site, require_server
from medbench.errors import InputError


def serve(
    data: Data = DATA,
    database: Database = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(metavar="N", min=0, help="Submissions scored at once.")] = 1,
    max_upload: Annotated[int, Option(metavar="MB", min=1, help="The largest upload.")] = 50,
    demo: Annotated[bool, Option("--demo", help="A throwaway site with a board of the sample.")] = False,
) -> None:
    """Host boards with hidden answers, submissions and a leaderboard."""
    require_server()
    from medbench.server import app
    from medbench.server import demo as demo_site
    from medbench.server.context import ServerSettings
    from medbench.suites.limits import MB

    if demo and (data != DATA or database or not workers):
        raise InputError("--demo takes no --data or --database, by flag or variable, and needs a worker")
    # The default action would skip the cleaning up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(app.listen(host, port))
        if demo:
            data = stack.enter_context(tempfile.TemporaryDirectory(prefix="medbench-demo-"))
        settings = ServerSettings(max_upload_bytes=max_upload * MB, workers=workers)
        context = stack.enter_context(open_site(data, database, may_be_new=True, settings=settings))
        if demo:
            tell("note", "scoring the demo's entries; the site is deleted when the server stops")
            print(
                f"Log in as {demo_site.USER} with the password {demo_site.fill(context)} (for this run only)"
            )
        if listener.getsockname()[0] not in ("127.0.0.1", "::1"):
            tell("warning", "this is plain HTTP, so passwords can be read on the way; put it behind TLS")
        print(f"Serving {context.folder} at {app.url_of(listener)}", flush=True)
        app.serve(context, listener)
