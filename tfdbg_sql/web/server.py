"""Serves the site on the loopback interface."""

import errno
import socket
import threading
from collections.abc import Callable

import uvicorn

from tfdbg_sql.api.console import Limits
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.html import charts
from tfdbg_sql.web.site import create_app

HOST = "127.0.0.1"
USUAL_PORT = 6016


def serve(
    warehouse: Warehouse, port: int | None, limits: Limits, on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. Without a port, take the usual one, or any if that is in use."""
    with _listen(port) as listener:
        config = uvicorn.Config(
            create_app(warehouse, limits),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
            h11_max_incomplete_event_size=1 << 20,  # The console's SQL is in the address.
        )
        # The first chart would wait half a second for this.
        threading.Thread(target=charts.draw, args=[charts.Chart("")], daemon=True).start()
        on_ready(f"http://{HOST}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        reason = "is in use" if error.errno == errno.EADDRINUSE else "is not ours to use"
        raise TfdbgSqlError(f"port {port} {reason}; take another, or any with --port 0") from None
