"""What a verdict of `diff` does not cover."""

from collections.abc import Iterator

from tfdbg_sql.query.runner import Row, Runner

_RECORD = "`tfdbg-sql record SCRIPT` records magnitudes."
_BLIND_SPOTS = {
    "counts": "Only counts of elements by sign and finiteness were compared",
    "finiteness": "Only whether each tensor is finite was compared",
    "shapes": "Only dtypes and shapes were compared",
}
_GOOD_COVERAGE = 0.8
_SURE = 0.3
_ROUNDING = {"float16": 1e-2, "bfloat16": 5e-2, "float32": 1e-5, "float64": 1e-13}
_DEFAULT_BUFFER = 1000


def caveats(
    runner: Runner, runs: dict[str, Row], found: Row, origin: Row | None, changes: list[Row]
) -> Iterator[str]:
    if runs["baseline"]["run_id"] == runs["candidate"]["run_id"]:
        yield "The run was compared with itself."
    if found["verdict"] == "incomparable":
        yield _why_incomparable(runs, found)
    else:
        yield from _of_comparison(found, changes)
        yield from _of_lengths(runner, runs)
    if origin:
        yield from _of_origin(origin)
    for run in {run["name"]: run for run in runs.values()}.values():
        yield from _of_recording(runner, run)


def _why_incomparable(runs: dict[str, Row], found: Row) -> str:
    for run in runs.values():
        if not (run["trace_count"] or run["execution_count"]):
            return f"Run {run['name']} holds no tensors."
        if run["mode"] == "NO_TENSOR":
            return (
                f"Run {run['name']} was recorded in NO_TENSOR mode, which holds nothing to compare."
            )
    if runs["baseline"]["lost_steps"] != runs["candidate"]["lost_steps"]:
        return "One run has lost its first steps, so the steps of the two cannot be lined up."
    if found["compared_count"]:
        return (
            f"What could be compared agrees, but it stands for only {found['coverage']:.0%} of the "
            "tensors of one run."
        )
    modes = " and ".join(dict.fromkeys(str(run["mode"]) for run in runs.values()))
    return f"The runs ({modes}) recorded nothing in common of the same op in the same step."


def _of_comparison(found: Row, changes: list[Row]) -> Iterator[str]:
    is_identical = found["verdict"] == "identical"
    if blind_spot := _BLIND_SPOTS.get(found["compared_by"]):
        effect = "the values may still differ" if is_identical else "the values may part earlier"
        yield f"{blind_spot}, so {effect}. {_RECORD}"
    if found["coverage"] < _GOOD_COVERAGE:
        yield (
            f"In one run, {1 - found['coverage']:.0%} of the tensors come from ops that have no "
            "recorded match in the other."
        )
    if is_identical and any(row["before"] is None for row in changes):
        yield "Ops were added or removed. Their own values have nothing to be compared with."


def _of_lengths(runner: Runner, runs: dict[str, Row]) -> Iterator[str]:
    spans = [runner.query("_step_span", run_id=run["run_id"]) for run in runs.values()]
    if all(spans) and spans[0] != spans[1]:
        old, new = (f"{span['first_step']} to {span['last_step']}" for [span] in spans)
        yield f"The baseline has steps {old}, the candidate {new}. Those in common were compared."


def _of_origin(origin: Row) -> Iterator[str]:
    if origin["confidence"] < _SURE:
        yield "The match of this op between the runs is uncertain; `op_matches` has the evidence."
    if (
        origin["difference"] == "counts"
        and _moved(origin) == 1
        and origin["cause"] in ("op", "input")
    ):
        yield "Only one element changed its sign, which rounding alone can do to one near zero."
    old, error = origin["baseline"], origin["max_abs_error"]
    if origin["cause"] != "constant" and origin["difference"] in ("values", "statistics") and error:
        magnitude = max(abs(old["min_value"] or 0), abs(old["max_value"] or 0))
        if error < _ROUNDING.get(old["dtype"], 0) * magnitude:
            yield "The error is as small as rounding. A larger --atol looks past it."


def _moved(origin: Row) -> int:
    old, new = origin["baseline"], origin["candidate"]
    return max(abs(int(old[key]) - int(new[key])) for key in ("neg_count", "pos_count"))


def _of_recording(runner: Runner, run: Row) -> Iterator[str]:
    name = run["name"]
    if run["lost_steps"]:
        yield (
            f"Run {name} holds only its last 1,000 executions, and its steps count from there: "
            "they line up only with a run of the same length and ops. "
            "Record with circular_buffer_size=-1."
        )
    elif run["trace_count"] == _DEFAULT_BUFFER:
        yield (
            f"Run {name} holds only its last 1,000 traces, so the runs may have parted before "
            "them. Record with circular_buffer_size=-1."
        )
    for query in "_doctor_op_filter", "_doctor_recorder":
        for finding in runner.query(query, run=name):
            if finding["kind"] != "xla_disabled":
                yield f"Run {name}: {finding['message']}"
    if run["status"] != "complete":
        yield f"Run {name} is only partly ingested; ingest its dump again to finish."
    elif runner.sql(
        "SELECT 1 FROM main.ingest_problems WHERE run_id = $id AND severity <> 'info' LIMIT 1",
        id=run["run_id"],
    ):
        yield f"The dump of run {name} is unfinished or damaged; `tfdbg-sql doctor` says how."
