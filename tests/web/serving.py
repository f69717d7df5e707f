"""A real server on a free loopback port, inside the test's process."""

import json
import socket
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

import uvicorn

from tfdbg_sql.query.confined import Limits
from tfdbg_sql.report.html.rendering import url
from tfdbg_sql.web.site import create_app

AWKWARD = """a/../b <script>alert("x")</script> & 'c' #1?%2F é"""
UNHURRIED = Limits(seconds=100)  # On a busy machine a test could meet the usual time limit.


@dataclass
class Site:
    warehouse: object
    port: int

    def address(self, path, /, **params):
        return f"http://127.0.0.1:{self.port}{url(path, **params)}"

    def get(self, path, /, *, headers=None, method="GET", **params):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, url(path, **params), headers=headers or {})
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def page(self, path, /, **params):
        response = self.get(path, **params)
        assert response.status == 200, response.text
        return response.text

    def json(self, path, /, **params):
        return json.loads(self.page(path, format="json", **params))

    def origin(self, run):
        [origin] = self.warehouse.sql("FROM origins WHERE run = $run", {"run": run})
        return origin


@contextmanager
def serving(warehouse, limits=UNHURRIED):
    config = uvicorn.Config(
        create_app(warehouse, limits), log_config=None, lifespan="off", ws="none"
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Site(warehouse, listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()
