"""What a verdict of `diff` does not cover, and what else there is to say of it."""

from collections.abc import Iterator
from itertools import pairwise

from tfdbg_sql.analysis.check.doctor import limits
from tfdbg_sql.analysis.compare.repeats import Spread
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.query.saved import glossary

_GOOD_COVERAGE = 0.8
_SURE = 0.3


def caveats(
    runner: Runner,
    runs: dict[str, Row],
    found: Row,
    origin: Row | None,
    changes: list[Row],
    layers: list[Row],
    spread: Spread | None,
) -> tuple[list[Fact], list[Fact]]:
    """Those of the comparison, and apart from those what this kind of comparison cannot see."""
    said, unseen = [], list[Fact]()
    if runs["baseline"]["run_id"] == runs["candidate"]["run_id"]:
        said.append(Fact("same_run"))
    if spread and spread.verdict == "incomparable":
        said.append(Fact("few_repeats", **spread.first_gap or {}))
    elif spread:
        unseen += of_spread(spread)
    elif found["verdict"] == "incomparable":
        said.append(_why_incomparable(runs, found))
    else:
        unseen += _of_modes(runs, found)
        # The released JSON has these among the caveats too.
        said += (fact for fact in unseen if fact.kind != "by_statistics")
        said += _of_comparison(runner, runs, found, changes)
        said += (*_of_origin(origin, found), *_of_layers(origin, layers)) if origin else ()
    if found.get("has_no_bands"):
        said.append(Fact("no_bands"))
    return said, unseen


def limits_of(runner: Runner, runs: dict[str, Row]) -> list[Fact]:
    """The caveats of the two recordings."""
    said = []
    for run in {run["name"]: run for run in runs.values()}.values():
        if run["lost_steps"]:
            said.append(Fact("last_executions", run=run["name"]))
        said += (Fact("finding", run=run["name"], message=m) for m in limits(runner, run["name"]))
    return said


def notes(runner: Runner, runs: dict[str, Row], found: Row, changes: list[Row]) -> Iterator[Fact]:
    if not found["is_built_alike"]:
        yield Fact("other_build")
    if found["verdict"] == "identical" and found["harmless_op_id"] is not None:
        [op] = runner.sql(
            "FROM internal.placed_ops WHERE run_id = $run_id AND op_id = $op_id",
            run_id=runs["candidate"]["run_id"],
            op_id=found["harmless_op_id"],
        )
        yield Fact("other_way", op=op)
    if found["drift_step"] is not None and not found["is_drift"]:
        yield Fact("drift_before", step=found["drift_step"])
    own = (row for row in changes if row["change"] == "added" and not row["is_library"])
    if found["signal"] and (new := [row for row in own if row["op_type"] != "Const"]):
        yield Fact("new_op", op=new[0])


def of_spread(spread: Spread) -> Iterator[Fact]:
    losses = [b for b in spread.bands if b["signal_name"] == "loss" and b["split"] == "train"]
    losses = [band for band in losses if band["low"] is not None]
    count = sum(band["low"] is not None for band in spread.bands)
    [rate] = (param.default for param in glossary()[0] if param.name == "false_alarms")
    yield Fact("by_spread", count=count, rate=rate)
    if losses:
        yield Fact("band_of_loss", **losses[-1])


def _of_modes(runs: dict[str, Row], found: Row) -> Iterator[Fact]:
    if not found["is_faithful"]:
        yield Fact("only_scalars")
        return
    if found["compared_by"] in ("counts", "finiteness", "shapes"):
        yield Fact("blind_spot", measure=found["compared_by"], verdict=found["verdict"])
    elif found["has_model"] or any(run["mode"] != "FULL_TENSOR" for run in runs.values()):
        yield Fact("by_statistics")
    if sampled := [run["is_sampled"] for run in runs.values() if run["is_sampled"]]:
        has_scalars = len(sampled) == 2 or found["has_fit"]
        yield Fact("traced_steps_and_results" if has_scalars else "only_traced_steps")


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


def _of_comparison(
    runner: Runner, runs: dict[str, Row], found: Row, changes: list[Row]
) -> Iterator[Fact]:
    ids = {f"{side}_id": run["run_id"] for side, run in runs.items()}
    if found["has_model"] and (lone := runner.query("_lone_scalars", **ids)):
        yield Fact("lone_scalars", names=", ".join(row["name"] for row in lone))
    if not found["has_model"]:
        if found["compared_count"] and found["coverage"] < _GOOD_COVERAGE:
            yield Fact("unmatched_ops", share=1 - found["coverage"])
        if found["verdict"] == "identical" and any(row["before"] is None for row in changes):
            yield Fact("ops_not_compared")
        spans = [runner.query("_step_span", run_id=run["run_id"]) for run in runs.values()]
        if all(spans) and spans[0] != spans[1] and not any(r["is_sampled"] for r in runs.values()):
            yield Fact("other_steps", old=spans[0][0], new=spans[1][0])
    elif len(counts := {run["step_count"] for run in runs.values()} - {None}) == 2:
        yield Fact("common_steps", count=min(counts))


def _of_origin(origin: Row, found: Row) -> Iterator[Fact]:
    old, new = origin["baseline"], origin["candidate"]
    if origin["confidence"] < _SURE:
        yield Fact("uncertain_match")
    if origin["difference"] == "counts" and origin["cause"] in ("op", "input"):
        moved = max(abs(int(old[key]) - int(new[key])) for key in ("neg_count", "pos_count"))
        if moved == 1:
            yield Fact("one_sign")
    if not found["is_drift"] and (found["starts_apart"] or found["has_other_draws"]):
        yield Fact("unseeded")


def _of_layers(origin: Row, layers: list[Row]) -> Iterator[Fact]:
    for before, own in pairwise(layers):
        is_origin = origin["cause"] == "layer" and own["layer_path"] == origin["layer_path"]
        is_around = own["layer_path"].startswith(f"{before['layer_path']}/")
        if is_origin and not is_around and before["output_error"] is None:
            yield Fact("layer_before", layer=before["layer"])
