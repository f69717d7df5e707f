"""The first divergence with both sides' records, and why it is the first."""

from tfdbg_sql.query.runner import Row, Runner

_PLACE = (
    *("op_type", "op_name", "step", "iteration", "device_name"),
    *("file_path", "line", "code", "tensor_id"),
)
_HEALTH = (
    *("dtype", "rank", "shape", "element_count", "has_nonfinite", "nan_count", "pos_inf_count"),
    *("neg_inf_count", "neg_count", "zero_count", "pos_count"),
    *("min_value", "max_value", "mean", "variance", "value"),
)
_ERRORS = ("differing_elements", "max_abs_error", "max_rel_error", "cosine")
_READS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")
_DRAWS = ("Random", "TruncatedNormal", "Multinomial")


def describe_origin(
    runner: Runner, runs: dict[str, Row], found: Row, differences: list[Row], changes: list[Row]
) -> Row:
    """`found` is the row of `first_divergence`, and `differences` has its pair of tensors."""
    ids = found["tensor_id"], found["baseline_tensor_id"]
    pair = next(row for row in differences if (row["tensor_id"], row["baseline_tensor_id"]) == ids)
    old = _tensor(runner, runs["baseline"], found["baseline_tensor_id"])
    new = _tensor(runner, runs["candidate"], found["tensor_id"])
    inputs = runner.query(
        "_node_inputs", run_id=runs["candidate"]["run_id"], node_id=pair["node_id"]
    )
    old_inputs = runner.query(
        "_node_inputs", run_id=runs["baseline"]["run_id"], node_id=pair["baseline_node"]
    )
    added = _among(inputs, changes, "added")
    removed = _among(old_inputs, changes, "removed")
    is_added = bool(_among([pair], changes, "added"))
    cause, reason = _cause(new, old, inputs, added, removed, is_added, pair["compared_by"])
    return {
        **{key: found[key] for key in (*_PLACE, "function_name", "difference", "confidence")},
        "cause": cause,
        "reason": reason,
        **{key: pair[key] for key in _ERRORS},
        "baseline": old,
        "candidate": new,
    }


def _tensor(runner: Runner, run: Row, tensor_id: int) -> Row:
    [row] = runner.sql(
        f"SELECT {', '.join(_PLACE + _HEALTH)} FROM internal.placed_tensors($run) "
        "WHERE tensor_id = $tensor_id",
        run=run["name"],
        tensor_id=tensor_id,
    )
    return row


def _among(nodes: list[Row], changes: list[Row], change: str) -> list[Row]:
    changed = {row["node_id"] for row in changes if row["change"] == change}
    return [node for node in nodes if node["node_id"] in changed]


def _cause(
    new: Row,
    old: Row,
    inputs: list[Row],
    added: list[Row],
    removed: list[Row],
    is_added: bool,
    compared_by: str,
) -> tuple[str, str]:
    op_type = new["op_type"] or ""
    if op_type.startswith("__"):
        return "result", "The call's result differs, and no traced op within it does."
    if is_added or op_type != old["op_type"]:
        return "replaced_op", f"It stands where the baseline has {_named(old)}."
    if op_type in ("Const", "_EagerConst"):
        return "constant", "A constant has changed."
    if added:
        return "added_op", f"It takes its input from {_named(added[-1])}, which is new."
    if removed:
        return "removed_op", f"In the baseline it took its input from {_named(removed[-1])}."
    if op_type in _READS and compared_by != "shapes":
        return "variable", "The variable was given another value before this read."
    if op_type == "Placeholder":
        return "input", "It was given another value."
    if any(row["is_whole_array"] for row in inputs):
        return "input", "The data differ: this is the first batch cut from them that shows it."
    if any(word in op_type for word in _DRAWS):
        return "random", "It draws other random numbers: see that both runs set the same seed."
    unseen = [f"`{row['op_name']}`" for row in inputs if row["op_name"] and not row["is_recorded"]]
    if unseen:
        return "input", f"The dump does not show its input {' or '.join(unseen)}, which may differ."
    if inputs[0]["unseen_count"]:
        return "input", "It takes an input that the dump does not show, which may differ."
    if compared_by == "values":
        return "op", "Its inputs agree, so its attributes, its wiring or its kernel differ."
    return "op", f"Its inputs agree in their {compared_by}, though their values may not."


def _named(op: Row) -> str:
    name = "" if op["op_name"] == op["op_type"] else f" `{op['op_name']}`"
    return f"{op['op_type']}{name}" + (f" (line {op['line']})" if op["line"] else "")
