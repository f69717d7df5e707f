"""What a verdict of `diff` does not cover."""

from collections.abc import Iterator

from tfdbg_sql.analysis.check.doctor import limits
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.query.runner import Row, Runner

_GOOD_COVERAGE = 0.8
_SURE = 0.3
_ROUNDING = {"float16": 1e-2, "bfloat16": 5e-2, "float32": 1e-5, "float64": 1e-13}


def caveats(
    runner: Runner, runs: dict[str, Row], found: Row, origin: Row | None, changes: list[Row]
) -> Iterator[Fact]:
    if runs["baseline"]["run_id"] == runs["candidate"]["run_id"]:
        yield Fact("same_run")
    if found["verdict"] == "incomparable":
        yield _why_incomparable(runs, found)
    else:
        yield from _of_comparison(found, changes)
        spans = [runner.query("_step_span", run_id=run["run_id"]) for run in runs.values()]
        if sampled := [run["is_sampled"] for run in runs.values() if run["is_sampled"]]:
            yield Fact("only_traced_steps" if len(sampled) == 1 else "traced_steps_and_results")
        elif all(spans) and spans[0] != spans[1]:
            yield Fact("other_steps", old=spans[0][0], new=spans[1][0])
    if origin:
        yield from _of_origin(origin)
    for run in {run["name"]: run for run in runs.values()}.values():
        if run["lost_steps"]:
            yield Fact("last_executions", run=run["name"])
        yield from (
            Fact("finding", run=run["name"], message=m) for m in limits(runner, run["name"])
        )


def _why_incomparable(runs: dict[str, Row], found: Row) -> Fact:
    for run in runs.values():
        if not (run["trace_count"] or run["execution_count"]):
            return Fact("no_tensors", run=run["name"])
        if run["replay_differs"]:
            return Fact("replay_differs", run=run["name"])
        if run["mode"] == "NO_TENSOR":
            return Fact("no_tensor_mode", run=run["name"])
    if runs["baseline"]["lost_steps"] != runs["candidate"]["lost_steps"]:
        return Fact("steps_out_of_line")
    if found["compared_count"]:
        return Fact("too_little_compared", share=found["coverage"])
    return Fact("nothing_in_common", modes=[run["mode"] for run in runs.values()])


def _of_comparison(found: Row, changes: list[Row]) -> Iterator[Fact]:
    if found["compared_by"] in ("counts", "finiteness", "shapes"):
        yield Fact("blind_spot", measure=found["compared_by"], verdict=found["verdict"])
    if found["coverage"] < _GOOD_COVERAGE:
        yield Fact("unmatched_ops", share=1 - found["coverage"])
    if found["verdict"] == "identical" and any(row["before"] is None for row in changes):
        yield Fact("ops_not_compared")


def _of_origin(origin: Row) -> Iterator[Fact]:
    old, new, error = origin["baseline"], origin["candidate"], origin["max_abs_error"]
    if origin["confidence"] < _SURE:
        yield Fact("uncertain_match")
    if origin["difference"] == "counts" and origin["cause"] in ("op", "input"):
        moved = max(abs(int(old[key]) - int(new[key])) for key in ("neg_count", "pos_count"))
        if moved == 1:
            yield Fact("one_sign")
    if origin["cause"] != "constant" and origin["difference"] in ("values", "statistics") and error:
        magnitude = max(abs(old["min_value"] or 0), abs(old["max_value"] or 0))
        if error < _ROUNDING.get(old["dtype"], 0) * magnitude:
            yield Fact("rounding")
