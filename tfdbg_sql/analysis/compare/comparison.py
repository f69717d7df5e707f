"""Two runs side by side: the verdict, the first divergence, and what else changed."""

import math
from contextlib import nullcontext

from tfdbg_sql.analysis.compare.caveats import caveats
from tfdbg_sql.analysis.compare.origin import describe_origin, describe_result
from tfdbg_sql.analysis.compare.source import changed_source
from tfdbg_sql.analysis.compare.stored_values import differing_tensors
from tfdbg_sql.analysis.places import add_layers
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.memory import scanning_values

_DOWNSTREAM_SAMPLES = 5
_CACHE_BYTES = 400_000_000


def compare(runner: Runner, baseline: str, candidate: str, rtol: float, atol: float | None) -> Row:
    """The fields of a `DiffReport`, with a `Fact` for each caveat and for the origin's reason."""
    for name, tolerance in ("rtol", rtol), ("atol", atol):
        if tolerance is not None and not (math.isfinite(tolerance) and tolerance >= 0):
            raise TfdbgSqlError(f"{name} must be a finite number of 0 or more, not {tolerance}")
    runs = {"baseline": _facts(runner, baseline), "candidate": _facts(runner, candidate)}
    has_values = all(run["has_values"] for run in runs.values())
    limited = scanning_values(runner.connection, _CACHE_BYTES, copies=16)
    with limited if has_values else nullcontext():
        return _gather(runner, runs, {"rtol": rtol, "atol": atol}, has_values)


def _gather(runner: Runner, runs: dict[str, Row], tolerances: Row, has_values: bool) -> Row:
    names = {side: run["name"] for side, run in runs.items()}
    ids = {f"{side}_id": run["run_id"] for side, run in runs.items()}
    known = differing_tensors(runner, **ids, **tolerances) if has_values else []
    [found] = runner.sql(
        "FROM internal.divergences("
        "$baseline_id, [$candidate_id], p_known := $known, p_rtol := $rtol, p_atol := $atol)",
        **ids | tolerances | {"known": known},
    )
    changes = sorted(runner.query("_node_changes", **ids), key=lambda row: row["node_id"])
    origin, downstream = None, []
    if found["difference"] == "result":
        [result] = runner.sql(
            "FROM internal.first_results("
            "$baseline_id, [$candidate_id], p_rtol := $rtol, p_atol := $atol)",
            **ids | tolerances,
        )
        origin = describe_result(found, result)
    elif found["verdict"] == "different":
        sample = {
            "step": found["step"],
            "top": _DOWNSTREAM_SAMPLES,
            "origin_id": found["tensor_id"],
        }
        differences = runner.query("_step_differences", **ids, **tolerances, **sample)
        origin = describe_origin(runner, runs, found, differences, changes)
        downstream = [_public(row) for row in differences if row["tensor_id"] != found["tensor_id"]]
    add_layers(runner, names["candidate"], [origin] if origin else [])
    return {
        **names,
        **{key: found[key] for key in ("verdict", "compared_by", "compared_count")},
        "origin": origin,
        "added_ops": [_public(row) for row in changes if row["change"] == "added"],
        "removed_ops": [_public(row) for row in changes if row["change"] == "removed"],
        "changed_ops": [_public(row) for row in changes if row["before"] is not None],
        "changed_source": changed_source(runner, **ids),
        "modes": {side: run["mode"] for side, run in runs.items()},
        "tensorflow_versions": {side: run["tensorflow_version"] for side, run in runs.items()},
        "downstream": downstream,
        "steps": runner.query("error_by_step", **names, **tolerances) if origin else [],
        "caveats": list(caveats(runner, runs, found, origin, changes)),
    }


def _facts(runner: Runner, name: str) -> Row:
    run = runner.run_info(name)
    [more] = runner.sql(
        "SELECT internal.lost_steps($id) AS lost_steps, "
        "EXISTS (FROM internal.blobs WHERE run_id = $id) AS has_values, "
        "$id IN (FROM internal.noted_runs('sampled')) AS is_sampled, "
        "$id IN (FROM internal.noted_runs('replay_differs')) AS replay_differs",
        id=run["run_id"],
    )
    return run | more


def _public(row: Row) -> Row:
    return {k: v for k, v in row.items() if k not in ("node_id", "baseline_node", "compared_by")}
