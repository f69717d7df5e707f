"""`tfdbg-sql tensor`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import argument, option
from tfdbg_sql.cli.output import print_json, replacing
from tfdbg_sql.report.table import cell_text
from tfdbg_sql.report.terminal import safe, say

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WHEN = ("step", "iteration", "function_name", "device_name", "tensor_id")
_LAYOUT = ("dtype", "shape", "element_count")
_COUNTS = ("nan_count", "pos_inf_count", "neg_inf_count", "neg_count", "zero_count", "pos_count")
_STATISTICS = ("min_value", "max_value", "mean", "variance", "projection")


def tensor(
    run: options.Run = None,
    op_name: Annotated[
        str | None, argument("[OP_NAME]", "The op, or OP:SLOT. Eager ops go by their type.")
    ] = None,
    step: Annotated[int | None, option("N", "The step, from 0.")] = None,
    iteration: Annotated[int | None, option("N", "The iteration within the step, from 0.")] = None,
    slot: Annotated[int | None, option("N", "The op's output, from 0.")] = None,
    line: Annotated[int | None, option("N", "The op's source line.")] = None,
    file: Annotated[str | None, option("NAME", "The op's source file.")] = None,
    device: Annotated[str | None, option("NAME", "Such as CPU:1.")] = None,
    function: Annotated[str | None, option("NAME", "The outermost function.")] = None,
    tensor_id: Annotated[int | None, option("N", "A tensor_id.", "--id")] = None,
    out: Annotated[Path | None, option("FILE.npy", "Save the value.", "--out", "-o")] = None,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Print a tensor's value and statistics, or save it for numpy."""
    warehouse = options.warehouse(db, wait)
    where = {"slot": slot, "line": line, "file": file, "device": device, "function": function}
    choice: dict[str, Any] = {"step": step, "iteration": iteration, **where, "tensor_id": tensor_id}
    row = warehouse.tensor_info(run, op_name, **choice)
    as_json = format == "json"
    if not as_json:
        _print_facts(row)  # Worth having also where the run holds no value.
    value = warehouse.tensor(row["run"], tensor_id=row["tensor_id"])
    if out:
        _save(value, out)
    if as_json:
        print_json(row if out else row | {"elements": _with_numpy_dtype(value)})
    elif not out:
        print(f"\n{_with_numpy_dtype(value)}")


def _print_facts(row: dict[str, Any]) -> None:
    slot = "" if row["output_slot"] is None else f":{row['output_slot']}"
    print(safe(f"{row['op_name']}{slot} ({row['op_type']}, {row['kind']})"))
    if row["file_path"]:
        print(safe(f"  {row['file_path']}:{row['line']}  {row['code'] or ''}".rstrip()))
    for keys in _WHEN, _LAYOUT, _COUNTS, _STATISTICS:
        if known := [f"{key} {cell_text(row[key])}" for key in keys if row[key] is not None]:
            print("  " + ", ".join(known))


def _with_numpy_dtype(value: NDArray[Any]) -> NDArray[Any]:
    """The same numbers, in a type that numpy knows without ml_dtypes."""
    if value.dtype.type.__module__.startswith("numpy"):
        return value
    name = value.dtype.name
    return value.astype("float32" if "float" in name else "uint8" if "uint" in name else "int8")


def _save(value: NDArray[Any], path: Path) -> None:
    import numpy as np

    saved, remark = _with_numpy_dtype(value), ""
    if saved is not value:
        remark = (
            f" as {saved.dtype}, which holds every {value.dtype} exactly; .npy has no such type"
        )
    elif value.dtype == object:
        if any(item.endswith(b"\0") for item in value.flat):
            remark = (
                "; load it with allow_pickle=True, since numpy's strings drop a final zero byte"
            )
        else:
            saved = value.astype(bytes)
    with replacing(path, binary=True) as file:
        np.save(file, saved, allow_pickle=saved.dtype == object)
    say(f"Saved {path}{remark}")
