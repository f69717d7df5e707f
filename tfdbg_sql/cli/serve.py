"""`tfdbg-sql serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import option
from tfdbg_sql.report.terminal import safe, say


def serve(
    port: Annotated[
        int | None,
        option("N", "The port; 0 is any. Default: 6016 if it is free.", min=0, max=65535),
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open a browser on it.")] = False,
    time_limit: Annotated[
        float, option("SECONDS", "How long the console's SQL may run.", min=0.01, max=86400)
    ] = 10.0,
    queries: options.Queries = None,
    db: options.Db = options.DB,
    wait: options.Wait = 3.0,
) -> None:
    """Show the runs in a browser, on this machine only."""
    import threading
    import webbrowser

    from tfdbg_sql.api.console import Limits
    from tfdbg_sql.web import server

    def on_ready(url: str) -> None:
        print(f"Serving {safe(str(db))} at {url}", flush=True)
        say("Ctrl-C stops it")
        if open_browser:  # A browser in the terminal would not return before it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    warehouse = Warehouse(db, queries=queries or (), wait=wait)
    warehouse.queries()  # A fault in a --queries folder is better told now.
    with suppress(KeyboardInterrupt):
        server.serve(warehouse, port, Limits(seconds=time_limit), on_ready)
