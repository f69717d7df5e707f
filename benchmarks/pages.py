"""How long each page of `serve` takes, and each panel that a page fetches afterwards."""

import argparse
import html
import re
import shutil
import subprocess
import time
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from harness import HERE, TFDBG_SQL, WORK, dump, measure, new_warehouse

from tfdbg_sql import Warehouse
from tfdbg_sql.report.html.rendering import url


def two_runs(warehouse: Warehouse, workload: str) -> tuple[str, str]:
    """Store a run and its baseline, and give their names."""
    if workload == "health":
        warehouse.ingest(dump("health"), dump("health_early_nan"))
        return "health_early_nan", "health"
    for name, rate in ("candidate", 0.001), ("baseline", 0.002):
        shutil.rmtree(folder := WORK / f"pages_{name}", ignore_errors=True)
        options = "--dump", folder, "--db", warehouse.path, "--name", name
        measure(TFDBG_SQL, "record", *options, HERE / "keras_workload.py", workload, 60, "", rate)
    return "candidate", "baseline"


def addresses(warehouse: Warehouse, run: str, baseline: str) -> list[str]:
    [origin] = warehouse.sql("FROM origins WHERE run = $run", {"run": run})
    [(middle_id,)] = warehouse.sql(
        "SELECT quantile_disc(tensor_id, 0.5) FROM tensors WHERE run = $run", {"run": run}
    ).tuples()
    layers = warehouse.sql("FROM layers WHERE run = $run ORDER BY position", {"run": run}).dicts()
    middle = layers[len(layers) // 2 :][:1]
    return [
        "/",
        url("/", show=[baseline, run]),
        url("/run", run=run),
        url("/model", run=run),
        *(url("/model", run=run, search=row["layer_class"], step=3) for row in middle),
        *(url("/layer", run=run, path=row["layer_path"]) for row in middle),
        url("/tensors", run=run),
        url("/tensors", run=run, page=11_000),
        url("/tensors", run=run, search="matmul", nonfinite=1),
        url("/executions", run=run, page=100),
        url("/tensor", run=run, id=origin["tensor_id"] or middle_id),
        url("/source", run=run),
        url("/compare", baseline=baseline, candidate=run),
        url("/sql", query="nonfinite_by_step", p_run=run),
    ]


def timed(server: str, address: str, repeats: int) -> str:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        connection = HTTPConnection(server)
        connection.request("GET", address)
        with connection.getresponse() as response:
            assert response.status == 200, address
            page = response.read().decode()
        times.append(time.perf_counter() - began)
    print(f"{median(times):5.2f} s  {address}", flush=True)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["health", "transformer", "mobilenet"])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    warehouse = Warehouse(new_warehouse("pages"))
    pages = addresses(warehouse, *two_runs(warehouse, args.workload))
    command = [TFDBG_SQL, "serve", "--port", "0", "--db", warehouse.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = urlsplit(process.stdout.readline().split()[-1]).netloc
            for address in pages:
                for panel in re.findall('data-from="(.*?)"', timed(server, address, args.repeats)):
                    timed(server, html.unescape(panel), args.repeats)
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
