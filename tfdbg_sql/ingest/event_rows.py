"""The row of each kind of event that is rare enough to handle one by one."""

from typing import Any

from tfdbg_sql.dump.messages import text
from tfdbg_sql.store.rows import Row


def optional_text(field: bytes) -> str | None:
    """The text of a field, or None if it is empty: protobuf writes those two alike."""
    return text(field) or None


def table_and_row(kind: str, body: Any) -> tuple[str, Row]:
    """Where an event is stored, and its own columns. `kind` is a field of DebugEvent's oneof."""
    match kind:
        case "debug_metadata":
            names = "tensorflow_version", "file_version", "tfdbg_run_id"
            return "metadata", {name: optional_text(getattr(body, name)) for name in names}
        case "source_file":
            return "source_files", {
                "host_name": optional_text(body.host_name),
                "file_path": text(body.file_path),
            }
        case "stack_frame_with_id":
            place = body.file_line_col
            return "frames", {
                "frame_id": text(body.id),
                "file_index": place.file_index,
                "line": place.line if place.HasField("line") else None,
                "col": place.col if place.HasField("col") else None,
                "func": optional_text(place.func),
                "code": optional_text(place.code),
            }
        case "graph_op_creation":
            return "ops", {
                "graph_id": text(body.graph_id),
                "graph_name": optional_text(body.graph_name),
                "op_name": text(body.op_name),
                "op_type": text(body.op_type),
                "device_name": optional_text(body.device_name),
                "input_names": [text(name) for name in body.input_names],
                "num_outputs": body.num_outputs,
                "output_tensor_ids": list(body.output_tensor_ids),
            }
        case "debugged_graph":
            return "graphs", {
                "graph_id": text(body.graph_id),
                "graph_name": optional_text(body.graph_name),
                "outer_graph_id": optional_text(body.outer_context_id),
                "instrumented_ops": [text(name) for name in body.instrumented_ops],
                "original_graph_def": body.original_graph_def or None,
                "instrumented_graph_def": body.instrumented_graph_def or None,
            }
        case "debugged_device":
            return "devices", {"device_id": body.device_id, "device_name": text(body.device_name)}
        case "graph_id":
            return "graph_ids", {"graph_id": text(body)}
        case "annotation":
            said = {name: text(getattr(body, name)) for name in ("kind", "key", "value")}
            return "annotations", said | {"data": body.data or None}
    raise ValueError(f"no table holds a {kind}")
