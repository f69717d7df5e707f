"""Two runs side by side: the verdict, the first divergence, and what else changed."""

import math
from contextlib import nullcontext
from operator import itemgetter
from typing import NamedTuple

from tfdbg_sql.analysis.compare import remarks
from tfdbg_sql.analysis.compare.origin import describe_departure, describe_origin
from tfdbg_sql.analysis.compare.pair import Pair, paired
from tfdbg_sql.analysis.compare.repeats import Spread, layers_against, spread
from tfdbg_sql.analysis.compare.source import changed_source
from tfdbg_sql.analysis.compare.stored_values import differing_tensors
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.memory import scanning_values

_CACHE_BYTES = 400_000_000


class Verdict(NamedTuple):
    """`found` is the row of `verdicts`. If there is a `spread`, that has overruled it."""

    word: str
    found: Row
    spread: Spread | None


def judge(pair: Pair, repeat_ids: list[int]) -> Verdict:
    def divergence(known: list[int] | None) -> Row:
        return pair.sql(
            "FROM internal.verdicts($baseline_id, [$candidate_id], $series, $layers, $signals, "
            "$tallies, p_known := $known, p_rtol := $rtol, p_atol := $atol)",
            known=known,
        )[0]

    found = divergence([])
    if found["has_undecided"] and (known := differing_tensors(pair)) != []:
        found = divergence(known)
    if (among := spread(pair, repeat_ids, found)) and among.bands:
        return Verdict(among.verdict, found, among)
    return Verdict(found["verdict"], found | {"has_no_bands": among is not None}, None)


def compare(
    runner: Runner,
    baseline: str,
    candidate: str,
    rtol: float,
    atol: float | None,
    repeats: dict[str, int],
) -> Row:
    """The fields of a `DiffReport`, with a `Fact` for each sentence."""
    for name, tolerance in ("rtol", rtol), ("atol", atol):
        if tolerance is not None and not (math.isfinite(tolerance) and tolerance >= 0):
            raise TfdbgSqlError(f"{name} must be a finite number of 0 or more, not {tolerance}")
    runs = {"baseline": _facts(runner, baseline), "candidate": _facts(runner, candidate)}
    ids = {f"{side}_id": run["run_id"] for side, run in runs.items()}
    # Other modes store only small values, and under a limit DuckDB would spill its joins instead.
    reads_values = all(run["has_values"] for run in runs.values()) and any(
        run["mode"] == "FULL_TENSOR" for run in runs.values()
    )
    limited = scanning_values(runner.connection, _CACHE_BYTES, copies=16)
    with (
        limited if reads_values else nullcontext(),
        paired(runner, ids, {"rtol": rtol, "atol": atol}) as pair,
    ):
        return _gather(pair, runs, repeats)


def _gather(pair: Pair, runs: dict[str, Row], repeats: dict[str, int]) -> Row:
    runner, names = pair.runner, {side: run["name"] for side, run in runs.items()}
    changed = pair.query_meanwhile("_node_changes")
    limits = pair.meanwhile(lambda other: remarks.limits_of(other, runs))
    source = pair.meanwhile(lambda other: changed_source(other, **pair.ids))
    verdict, found, among = judge(pair, list(repeats.values()))
    changes = sorted(changed.result(), key=itemgetter("node_id", "change"))
    has_notes = all(run["has_notes"] for run in runs.values())
    settings = pair.query("_changed_settings") if has_notes else []
    layers = pair.query("_layer_errors") if has_notes else []
    origin, downstream = None, list[Row]()
    if among:
        layers = layers_against(among, layers)
        origin = among.departure and describe_departure(among.departure)
    elif verdict == "different":
        origin, downstream = describe_origin(pair, runs, found, changes, settings, layers)
    is_exact = origin and not among
    caveats, unseen = remarks.caveats(runner, runs, found, origin, changes, layers, among)
    caveats += limits.result()
    is_counted = found["has_model"] and not any(run["is_sampled"] for run in runs.values())
    lengths = pair.query("_other_lengths") if is_counted else []
    caveats += (
        Fact("other_time" if r["old"] == r["new"] else "other_length", **r) for r in lengths
    )
    return {
        **names,
        "verdict": verdict,
        **{key: found[key] for key in ("compared_by", "compared_count")},
        "origin": origin,
        "added_ops": [_public(row) for row in changes if row["change"] == "added"],
        "removed_ops": [_public(row) for row in changes if row["change"] == "removed"],
        "changed_ops": [_public(row) for row in changes if row["before"] is not None],
        "changed_source": source.result(),
        "modes": {side: run["mode"] for side, run in runs.items()},
        "tensorflow_versions": {side: run["tensorflow_version"] for side, run in runs.items()},
        "downstream": list(map(_public, downstream)),
        "steps": pair.query("_function_steps") if is_exact else [],
        "caveats": caveats,
        "layers": layers,
        "changed_settings": settings,
        "model_steps": pair.query("_step_errors") if origin and has_notes else [],
        "drift_step": None if among else found["drift_step"],
        "repeats": list(repeats),
        "bands": among.bands if among else [],
        "tolerances": pair.tolerances,
        "step_counts": {side: run["step_count"] for side, run in runs.items()},
        "is_whole": not lengths and len({run["step_count"] for run in runs.values()}) == 1,
        "is_built_alike": found["is_built_alike"],
        "unseen": unseen,
        "notes": [] if among else list(remarks.notes(runner, runs, found, changes)),
    }


def _facts(runner: Runner, name: str) -> Row:
    run = runner.run_info(name)
    [more] = runner.sql(
        "SELECT internal.lost_steps($id) AS lost_steps, internal.step_count($id) AS step_count, "
        "EXISTS (FROM internal.blobs WHERE run_id = $id) AS has_values, "
        "EXISTS (FROM internal.settings_of_runs WHERE run_id = $id) AS has_notes, "
        "$id IN (FROM internal.sampled_runs) AS is_sampled, "
        "EXISTS (FROM internal.annotations WHERE run_id = $id AND kind = 'recorder' "
        "AND key = 'replay_differs') AS replay_differs",
        id=run["run_id"],
    )
    return run | more


def _public(row: Row) -> Row:
    return {
        k: v
        for k, v in row.items()
        if k not in ("node_id", "baseline_node", "compared_by", "is_library")
    }
