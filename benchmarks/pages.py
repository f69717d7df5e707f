"""How long each page of `serve` takes, and each panel that a page fetches afterwards."""

import argparse
import html
import re
import time
from http.client import HTTPConnection
from pathlib import Path
from queue import Queue
from threading import Thread
from urllib.parse import urlsplit

from harness import dump, new_warehouse

from tfdbg_sql import Warehouse
from tfdbg_sql.query.confined import Limits
from tfdbg_sql.web.address import url
from tfdbg_sql.web.server import serve


def addresses(warehouse: Warehouse, run: str, baseline: str) -> list[str]:
    [origin] = warehouse.sql("FROM origins WHERE run = $run", {"run": run})
    [(last,)] = warehouse.sql(
        "SELECT max(tensor_id) FROM tensors WHERE run = $run", {"run": run}
    ).tuples()
    return [
        "/",
        url("/run", run=run),
        url("/tensors", run=run),
        url("/tensors", run=run, page=11_000),
        url("/tensors", run=run, search="matmul", nonfinite=1),
        url("/executions", run=run, page=100),
        url("/tensor", run=run, id=origin["tensor_id"] or last),
        url("/source", run=run),
        url("/compare", baseline=baseline, candidate=run),
        url("/sql", query="nonfinite_by_step", p_run=run),
    ]


def timed(server: str, address: str, repeats: int) -> str:
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        connection = HTTPConnection(server)
        connection.request("GET", address)
        with connection.getresponse() as response:
            assert response.status == 200, address
            page = response.read().decode()
        costs.append((time.perf_counter() - wall, time.process_time() - cpu))
    print("{:5.2f} s ({:.2f} s CPU)".format(*sorted(costs)[repeats // 2]), address, flush=True)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", type=Path, help="default: a new one, of two health workloads")
    parser.add_argument("--run", default="health_early_nan")
    parser.add_argument("--baseline", default="health")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    warehouse = Warehouse(args.db or new_warehouse("pages"))
    if not args.db:
        warehouse.ingest(dump(args.baseline), dump(args.run))
    ready = Queue()
    Thread(target=serve, args=(warehouse, 0, Limits(), ready.put), daemon=True).start()
    server = urlsplit(ready.get()).netloc
    for address in addresses(warehouse, args.run, args.baseline):
        for panel in re.findall('data-from="(.*?)"', timed(server, address, args.repeats)):
            timed(server, html.unescape(panel), 1)


if __name__ == "__main__":
    main()
