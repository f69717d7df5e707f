"""Two runs side by side: the verdict, the first divergence, and what else changed."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from tfdbg_sql.analysis.compare.caveats import caveats
from tfdbg_sql.analysis.compare.origin import describe_origin
from tfdbg_sql.analysis.compare.source import changed_source
from tfdbg_sql.analysis.compare.stored_values import differing_tensors
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.memory import scanning_values

_DOWNSTREAM_SAMPLES = 5
_CACHE_BYTES = 400_000_000


@dataclass(frozen=True)
class DiffReport:
    """What `diff` found. The fields are the keys of its JSON.

    `origin` is a place in the candidate. The lists of ops hold rows of the saved query
    `op_changes`, `downstream` of `tensor_differences`, and `steps` of `error_by_step`. The
    last two are empty unless the runs differ.
    """

    baseline: str
    candidate: str
    verdict: Literal["identical", "different", "incomparable"]
    origin: Row | None
    added_ops: list[Row]
    removed_ops: list[Row]
    changed_ops: list[Row]
    changed_source: list[Row]
    compared_by: str | None
    compared_count: int
    modes: dict[str, str | None]
    tensorflow_versions: dict[str, str | None]
    downstream: list[Row]
    steps: list[Row]
    caveats: list[str]


def diff(
    runner: Runner, baseline: str, candidate: str, rtol: float = 1e-5, atol: float | None = None
) -> DiffReport:
    for name, tolerance in ("rtol", rtol), ("atol", atol):
        if tolerance is not None and not (math.isfinite(tolerance) and tolerance >= 0):
            raise TfdbgSqlError(f"{name} must be a finite number of 0 or more, not {tolerance}")
    runs = {"baseline": _facts(runner, baseline), "candidate": _facts(runner, candidate)}
    has_values = all(run["has_values"] for run in runs.values())
    with (
        scanning_values(runner.connection, _CACHE_BYTES, copies=16) if has_values else nullcontext()
    ):
        return _report(runner, runs, rtol, atol, has_values)


def _report(
    runner: Runner, runs: dict[str, Row], rtol: float, atol: float | None, has_values: bool
) -> DiffReport:
    names = {side: run["name"] for side, run in runs.items()}
    ids = {f"{side}_id": run["run_id"] for side, run in runs.items()}
    tolerances = {"rtol": rtol, "atol": atol}

    known = (
        differing_tensors(runner, ids["baseline_id"], ids["candidate_id"], rtol, atol)
        if has_values
        else []
    )
    [found] = runner.sql(
        "FROM internal.placed_divergences("
        f"$baseline, [$candidate_id], $rtol, $atol, {'NULL' if known is None else known})",
        baseline=names["baseline"],
        candidate_id=ids["candidate_id"],
        **tolerances,
    )
    changes = sorted(runner.query("_node_changes", **ids), key=lambda row: row["node_id"])
    origin, downstream = None, []
    if found["verdict"] == "different":
        differences = runner.sql(
            "FROM internal.step_differences("
            "$baseline_id, $candidate_id, $rtol, $atol, $step, $top, p_origin_id := $origin)",
            **ids,
            **tolerances,
            step=found["step"],
            top=_DOWNSTREAM_SAMPLES,
            origin=found["tensor_id"],
        )
        origin = describe_origin(runner, runs, found, differences, changes)
        downstream = [_public(row) for row in differences if row["tensor_id"] != found["tensor_id"]]
    return DiffReport(
        names["baseline"],
        names["candidate"],
        found["verdict"],
        origin,
        added_ops=[_public(row) for row in changes if row["change"] == "added"],
        removed_ops=[_public(row) for row in changes if row["change"] == "removed"],
        changed_ops=[_public(row) for row in changes if row["before"] is not None],
        changed_source=changed_source(runner, **ids),
        compared_by=found["compared_by"],
        compared_count=found["compared_count"],
        modes={side: run["mode"] for side, run in runs.items()},
        tensorflow_versions={side: run["tensorflow_version"] for side, run in runs.items()},
        downstream=downstream,
        steps=runner.query("error_by_step", **names, **tolerances) if origin else [],
        caveats=list(caveats(runner, runs, found, origin, changes)),
    )


def _facts(runner: Runner, name: str) -> Row:
    [facts] = runner.sql(
        """
        SELECT run_id, name, mode, tensorflow_version, status, trace_count, execution_count,
               internal.lost_steps(r.run_id) AS lost_steps,
               EXISTS (FROM internal.blobs AS b WHERE b.run_id = $id) AS has_values
        FROM internal.runs AS r WHERE run_id = $id
        """,
        id=runner.run(name)[0],
    )
    return facts


def _public(row: Row) -> Row:
    return {k: v for k, v in row.items() if k not in ("node_id", "baseline_node", "compared_by")}
