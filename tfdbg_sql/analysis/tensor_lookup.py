"""Picks one tensor of a run, and reads its value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

from tfdbg_sql.dump.modes import FEW_ELEMENTS
from tfdbg_sql.errors import TfdbgSqlError, suggestion
from tfdbg_sql.query.absence import why_no_tensors
from tfdbg_sql.query.caveats import how_to_record, is_recorded
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.sql_text import literal

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Choice(TypedDict, total=False):
    """What tells the tensors of one name apart."""

    step: int | None
    iteration: int | None
    slot: int | None
    line: int | None
    file: str | None
    device: str | None
    function: str | None
    tensor_id: int | None


# For each key of a choice: its column, and the test of a value against it.
_CRITERIA = {
    "step": ("step", "step = {}"),
    "iteration": ("iteration", "iteration = {}"),
    "slot": ("output_slot", "output_slot = {}"),
    "line": ("line", "line = {}"),
    "file": ("file_path", "(internal.is_file(file_path, {}))"),
    "device": ("device_name", "ends_with(device_name, {})"),
    "function": ("function_name", "function_name = {}"),
    "tensor_id": ("tensor_id", "tensor_id = {}"),
}
# The ways to read an op's name, strictest first. The first that any op answers to holds.
_READINGS = ("op_name = {}", "(internal.is_op(op_name, {}))", "op_type = {}")
_OPS = """
    SELECT 'graph' AS kind, op_name, op_type FROM internal.site_links WHERE run_id = $run UNION ALL
    SELECT kind, op_type, op_type FROM internal.op_links WHERE run_id = $run AND kind = 'eager'
"""
_LISTED = 5


def find_tensor(runner: Runner, run: str, op_name: str | None, choice: Choice) -> Row:
    """The one row of `tensors` that matches. Never one of several."""
    for key in choice.keys() - _CRITERIA.keys():
        raise TypeError(f"a tensor is chosen by {', '.join(_CRITERIA)}, not by {key!r}")
    given = {key: value for key, value in choice.items() if value is not None}
    run_id, _ = runner.run(run)
    tensors = f"main.tensors WHERE run_id = {run_id}"
    if op_name is not None:
        name, colon, slot = op_name.rpartition(":")
        if colon and slot.isdecimal():
            op_name, given = name, {"slot": int(slot)} | given
    named = "true" if op_name is None else _name_test(runner, run_id, op_name)
    tests = (_CRITERIA[key][1].format(literal(value)) for key, value in given.items())
    chosen = " AND ".join([tensors, named, *tests])
    rows = runner.sql(f"FROM {chosen} LIMIT 2")
    if len(rows) == 1:
        return rows[0]
    if rows:
        raise TfdbgSqlError(_how_to_choose(runner, chosen))
    if reason := why_no_tensors(runner, run, op_name, choice.get("line"), choice.get("file")):
        raise TfdbgSqlError(reason)
    if op_name is not None and not runner.sql(f"SELECT 1 FROM {tensors} AND {named} LIMIT 1"):
        raise TfdbgSqlError(_no_such_op(runner, tensors, op_name))
    tensors += f" AND {named}"
    if not given:
        raise TfdbgSqlError(f"run {run} holds no tensors; `tfdbg-sql doctor` says why")
    there = "; ".join(f"{_flag(k)} {_values(runner, tensors, _CRITERIA[k][0])[1]}" for k in given)
    raise TfdbgSqlError(f"no tensor of {op_name or run} matches all of that; it has {there}")


def read_value(runner: Runner, tensor: Row) -> NDArray[Any]:
    from tfdbg_sql.dump.tensors import to_array

    if tensor["blob_id"] is None:
        run = runner.run_info(tensor["run"])
        if run["mode"] == "FULL_TENSOR":
            raise TfdbgSqlError(
                f"no value of this output of {tensor['op_name']} was recorded: it is a resource or "
                "a variant, or op_regex or tensor_dtypes left it out"
            )
        has_some = run["mode"] == "FULL_NUMERICS" and is_recorded(runner, run["run_id"], "blob_id")
        holds = f"only tensors of up to {FEW_ELEMENTS} elements" if has_some else "no values"
        raise TfdbgSqlError(
            f"run {tensor['run']} was recorded in mode {run['mode']}, which holds {holds}; "
            f"{how_to_record('blob_id')}"
        )
    [blob] = runner.sql(
        "SELECT content FROM internal.blobs WHERE run_id = $run AND blob_id = $blob LIMIT 1",
        run=tensor["run_id"],
        blob=tensor["blob_id"],
    )
    return to_array(tensor["dtype"], tensor["shape"], blob["content"])


def _name_test(runner: Runner, run_id: int, op_name: str) -> str:
    """It asks the ops, and names their kinds: to plan a query of all tensors takes far longer."""
    for test in (reading.format(literal(op_name)) for reading in _READINGS):
        if rows := runner.sql(f"SELECT DISTINCT kind FROM ({_OPS}) WHERE {test}", run=run_id):
            return f"{test} AND kind IN ({', '.join(literal(row['kind']) for row in rows)})"
    return "false"


def _no_such_op(runner: Runner, tensors: str, op_name: str) -> str:
    rows = runner.sql(f"SELECT DISTINCT op_name FROM {tensors} AND op_name IS NOT NULL")
    hint = suggestion(op_name, [row["op_name"] for row in rows], "--line chooses by source line")
    return f"no op named {op_name!r} has a recorded output; {hint}"


def _how_to_choose(runner: Runner, tensors: str) -> str:
    ways = {"OP_NAME": "op_name"} | {_flag(key): column for key, (column, _) in _CRITERIA.items()}
    found = {way: _values(runner, tensors, column) for way, column in ways.items()}
    count, ids = found.pop("--id")
    useful = [f"{way} ({text})" for way, (distinct, text) in found.items() if distinct > 1]
    if count <= _LISTED or not useful:
        useful.append(f"--id ({ids})")
    return f"{count} tensors match; choose with {', '.join(useful)}"


def _values(runner: Runner, tensors: str, column: str) -> tuple[int, str]:
    """How many values a column takes, and which, in a few words."""
    [row] = runner.sql(
        f"SELECT count(v) AS n, min(v, {_LISTED}) AS first, max(v) AS last "
        f"FROM (SELECT DISTINCT {column} AS v FROM {tensors})"
    )
    listed = ", ".join(map(str, row["first"] or ["not recorded"]))
    if row["n"] <= _LISTED:
        return row["n"], listed
    if column in ("step", "iteration", "output_slot", "line"):
        return row["n"], f"{row['first'][0]} to {row['last']}"
    return row["n"], f"{listed} and {row['n'] - _LISTED} more"


def _flag(key: str) -> str:
    return "--id" if key == "tensor_id" else f"--{key}"
