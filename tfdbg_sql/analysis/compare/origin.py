"""The first divergence with both sides' records, and why it is the first."""

import math

from tfdbg_sql.analysis.compare.pair import Pair
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.analysis.places import IN_TRAINING, PLACE, add_layers
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.query.runner import Row, Runner

_HEALTH = (
    *("dtype", "rank", "shape", "element_count", "has_nonfinite", "nan_count", "pos_inf_count"),
    *("neg_inf_count", "neg_count", "zero_count", "pos_count"),
    *("min_value", "max_value", "mean", "variance", "value"),
)
_ERRORS = ("differing_elements", "max_abs_error", "max_rel_error", "cosine")
_DOWNSTREAM_SAMPLES = 5
_FOUND = (
    *PLACE,
    "layer",
    "layer_path",
    "function_name",
    "difference",
    "signal",
    "signal_name",
    "split",
)
_CAUSES = {"output": "layer", "weight": "variable", "target": "input", "rate": "update"}
_CAUSES |= {"new_weight": "update", "final_weight": "variable", "trained": "update"}


def describe_origin(
    pair: Pair,
    runs: dict[str, Row],
    found: Row,
    changes: list[Row],
    settings: list[Row],
    layers: list[Row],
) -> tuple[Row, list[Row]]:
    """From the row of `verdicts`. Also returns some tensors that differ after it."""
    runner = pair.runner
    origin = {key: found[key] for key in _FOUND} | {"confidence": found["confidence"] or 1.0}
    origin["is_gradient"] = False
    downstream = []
    if found["difference"] == "result":
        [result] = pair.sql(
            "FROM internal.first_results("
            "$baseline_id, [$candidate_id], p_rtol := $rtol, p_atol := $atol)"
        )
        origin |= _of_figures(origin, "result", result["baseline_value"], result["value"])
        reason = "untraced_result" if found["is_faithful"] else "first_scalar"
        origin |= {"cause": "result", "reason": Fact(reason)}
    elif found["signal"]:
        origin |= _of_signal(runner, runs, found, origin, layers)
    else:
        sample = {
            "step": found["step"],
            "top": _DOWNSTREAM_SAMPLES,
            "origin_id": found["tensor_id"],
        }
        differences = pair.query("_step_differences", **sample)
        origin |= _of_op(runner, runs, found, differences, changes)
        downstream = [row for row in differences if row["tensor_id"] != found["tensor_id"]]
    add_layers(runner, runs["candidate"]["name"], [origin])
    own = [row for row in settings if row["layer"] and row["layer_path"] == origin["layer_path"]]
    tuned = [row for row in settings if not row["layer"] and row["name"].startswith("optimizer")]
    of_loss = [row for row in settings if not row["layer"] and row["name"].startswith("loss")]
    if found["is_drift"]:
        origin |= {"cause": "drift", "reason": Fact("drift", step=found["drift_step"])}
    elif tuned and origin["signal"] in ("rate", "update", "new_weight"):
        origin["reason"] = Fact("changed_optimizer", settings=tuned)
    elif of_loss and "loss" in (origin["signal"], origin["phase"]):
        origin["reason"] = Fact("changed_loss", settings=of_loss)
    elif own and origin["cause"] not in ("input", "added_layer"):
        origin |= {"cause": "setting", "reason": Fact("changed_setting", settings=own)}
    elif (origin["layer_class"], origin["cause"]) == ("BatchNormalization", "layer"):
        origin["reason"] = _of_normalisation(origin, settings)
    return origin, downstream


def describe_departure(band: Row) -> Row:
    """The origin of a run that leaves the band of its repeats."""
    origin = {key: band.get(key) for key in (*_FOUND, *IN_TRAINING)}
    origin |= {"step": band["first_step"], "difference": "band", "confidence": 1.0}
    origin["is_gradient"] = False
    origin |= _of_figures(origin, band["signal"], band["usual"], band["value"])
    quantity = "root mean square" if band["signal"] in ("input", "target", "output") else "mean"
    kind = "leaves_band" if math.isfinite(band["value"]) else "leaves_numbers"
    kind = "of_trained" if band["signal"] == "trained" else kind
    return origin | {"cause": "band", "reason": Fact(kind, band=band, quantity=quantity, **band)}


def _of_normalisation(origin: Row, settings: list[Row]) -> Fact:
    if origin["split"] not in ("evaluate", "predict"):
        return Fact("of_output")
    [keras] = [row for row in settings if row["name"] == "version.keras"] or [{}]
    is_migration = {str(keras.get(side))[0] for side in ("before", "after")} == {"2", "3"}
    is_fused = is_migration and origin["candidate"]["rank"] == 4
    return Fact("fused_variance" if is_fused else "moving_statistics")


def _of_figures(origin: Row, kind: str, old: float, new: float) -> Row:
    """For a scalar or a norm, which no op and no tensor stands for."""
    op = dict.fromkeys(("op_type", "op_name"), kind)
    scalar = {key: origin[key] for key in PLACE} | op | dict.fromkeys(_HEALTH)
    scalar["element_count"] = 1
    sides = {"baseline": scalar | {"value": old}, "candidate": scalar | {"value": new}}
    return op | dict.fromkeys(_ERRORS) | sides


def _of_signal(
    runner: Runner, runs: dict[str, Row], found: Row, origin: Row, layers: list[Row]
) -> Row:
    signal = found["signal"]
    if found["tensor_id"] is None:
        sides = _of_figures(origin, signal, found["baseline_value"], found["value"])
    else:
        new = _tensor(runner, runs["candidate"], found["tensor_id"])
        old_id = found["baseline_tensor_id"]
        old = dict.fromkeys(new) if old_id is None else _tensor(runner, runs["baseline"], old_id)
        sides = dict.fromkeys(_ERRORS) | {"baseline": old, "candidate": new}
    if found["difference"] == "layer":
        return sides | {"cause": "added_layer", "reason": Fact("new_layer")}
    is_sampled = any(run["is_sampled"] for run in runs.values())
    if not found["is_faithful"]:
        reason = "first_scalar"
    elif found["difference"] == "outputs":
        reason = "other_outputs"
    elif _ends_sooner(runner, runs["baseline"], found, layers):
        reason = "lost_layer"
    elif found["difference"] == "statistics" and _is_reordered(
        sides["baseline"], sides["candidate"]
    ):
        reason = "other_order"
    elif is_sampled and found["step"]:
        reason = "untraced_write" if signal == "weight" else "untraced_result"
    else:
        reason = "first_weight" if signal == "weight" and not found["step"] else f"of_{signal}"
    return sides | {"cause": _CAUSES.get(signal, signal), "reason": Fact(reason)}


def _is_reordered(old: Row, new: Row) -> bool:
    figures = ("min_value", "max_value", "mean", "variance")
    return all(math.isclose(old[key], new[key], rel_tol=1e-6, abs_tol=1e-7) for key in figures)


def _ends_sooner(runner: Runner, baseline: Row, found: Row, layers: list[Row]) -> bool:
    """Whether a layer's output was held against that of a layer which the candidate lacks."""
    if (found["signal"], found["split"]) != ("output", "call") or "/" in found["layer_path"]:
        return False
    old: Row = {"tensor_id": found["baseline_tensor_id"]}
    add_layers(runner, baseline["name"], [old])
    return any(
        (row["layer_path"], row["status"]) == (old["layer_path"], "removed") for row in layers
    )


def _of_op(
    runner: Runner, runs: dict[str, Row], found: Row, differences: list[Row], changes: list[Row]
) -> Row:
    ids = found["tensor_id"], found["baseline_tensor_id"]
    pair = next(row for row in differences if (row["tensor_id"], row["baseline_tensor_id"]) == ids)
    old = _tensor(runner, runs["baseline"], found["baseline_tensor_id"])
    new = _tensor(runner, runs["candidate"], found["tensor_id"])
    inputs, old_inputs = (
        runner.query("_node_inputs", run_id=runs[side]["run_id"], node_id=pair[node])
        for side, node in (("candidate", "node_id"), ("baseline", "baseline_node"))
    )
    cause, reason = _cause(pair, new, old, inputs, old_inputs, changes)
    if cause == "variable" and found["step"] and any(run["is_sampled"] for run in runs.values()):
        reason = Fact("untraced_write")
    is_seed = cause in ("constant", "variable") and "int" in (new["dtype"] or "")
    if is_seed and found["has_other_draws"]:
        cause, reason = "random", Fact("other_draws")
    errors = {key: pair[key] for key in (*_ERRORS, "is_gradient")}
    return {"cause": cause, "reason": reason, **errors, "baseline": old, "candidate": new}


def _tensor(runner: Runner, run: Row, tensor_id: int) -> Row:
    [row] = runner.sql(
        f"SELECT {', '.join(PLACE + _HEALTH)} FROM internal.placed_tensors($run) "
        "WHERE tensor_id = $tensor_id",
        run=run["name"],
        tensor_id=tensor_id,
    )
    return row


def _among(nodes: list[Row], changes: list[Row], change: str) -> list[Row]:
    changed = {row["node_id"] for row in changes if row["change"] == change}
    return [node for node in nodes if node["node_id"] in changed]


def _cause(
    pair: Row, new: Row, old: Row, inputs: list[Row], old_inputs: list[Row], changes: list[Row]
) -> tuple[str, Fact]:
    """The cause, and the evidence for it."""
    op_type, compared_by = new["op_type"] or "", pair["compared_by"]
    if op_type.startswith("__"):
        return "result", Fact("call_result")
    if _among([pair], changes, "added") or op_type != old["op_type"]:
        return "replaced_op", Fact("replaces", op=old)
    if op_type in traits.CONSTANT:
        return "constant", Fact("changed_constant")
    if added := _among(inputs, changes, "added"):
        return "added_op", Fact("new_input", op=added[-1])
    if removed := _among(old_inputs, changes, "removed"):
        return "removed_op", Fact("lost_input", op=removed[-1])
    if op_type in traits.READ and compared_by != "shapes":
        return "variable", Fact("other_variable")
    if op_type == "Placeholder":
        return "input", Fact("other_argument")
    if any(row["is_whole_array"] for row in inputs):
        return "input", Fact("other_data")
    if op_type in traits.RANDOM:
        return "random", Fact("other_draws")
    unseen = [row["op_name"] for row in inputs if row["op_name"] and not row["is_recorded"]]
    if unseen:
        return "input", Fact("unseen_inputs", inputs=unseen)
    if inputs[0]["unseen_count"]:
        return "input", Fact("unnamed_input")
    if compared_by == "values":
        return "op", Fact("equal_inputs")
    return "op", Fact("similar_inputs", compared_by=compared_by)
