"""The first divergence with both sides' records, and why it is the first."""

from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.analysis.places import PLACE
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.query.runner import Row, Runner

_HEALTH = (
    *("dtype", "rank", "shape", "element_count", "has_nonfinite", "nan_count", "pos_inf_count"),
    *("neg_inf_count", "neg_count", "zero_count", "pos_count"),
    *("min_value", "max_value", "mean", "variance", "value"),
)
_ERRORS = ("differing_elements", "max_abs_error", "max_rel_error", "cosine")


def describe_origin(
    runner: Runner, runs: dict[str, Row], found: Row, differences: list[Row], changes: list[Row]
) -> Row:
    """The origin of a diff, from the row of `first_divergence` and its pair in `differences`."""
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
    return {
        **{key: found[key] for key in (*PLACE, "function_name", "difference", "confidence")},
        "cause": cause,
        "reason": reason,
        **{key: pair[key] for key in _ERRORS},
        "baseline": old,
        "candidate": new,
    }


def describe_result(found: Row, result: Row) -> Row:
    """The origin of a diff that lies in a step of which only the scalar results are known."""
    place = {key: found[key] for key in PLACE} | dict.fromkeys(("op_type", "op_name"), "result")
    scalar = place | dict.fromkeys(_HEALTH) | {"element_count": 1}
    old, new = result["baseline_value"], result["value"]
    return {
        **place,
        **{key: found[key] for key in ("function_name", "difference")},
        "confidence": 1.0,
        "cause": "result",
        "reason": Fact("untraced_result"),
        **dict.fromkeys(_ERRORS),
        "baseline": scalar | {"value": old},
        "candidate": scalar | {"value": new},
    }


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
