"""The row of each kind of event that is rare enough to handle one by one."""

from collections.abc import Callable
from typing import Any

from tfdbg_sql.dump.messages import text

Row = dict[str, Any]


def optional_text(field: bytes) -> str | None:
    """The text of a field, or None if it is empty: protobuf writes those two alike."""
    return text(field) or None


def _metadata(metadata: Any) -> Row:
    return {
        "tensorflow_version": optional_text(metadata.tensorflow_version),
        "file_version": optional_text(metadata.file_version),
        "tfdbg_run_id": optional_text(metadata.tfdbg_run_id),
    }


def _source_file(source: Any) -> Row:
    return {"host_name": optional_text(source.host_name), "file_path": text(source.file_path)}


def _frame(frame: Any) -> Row:
    place = frame.file_line_col
    return {
        "frame_id": text(frame.id),
        "file_index": place.file_index,
        "line": place.line if place.HasField("line") else None,
        "col": place.col if place.HasField("col") else None,
        "func": optional_text(place.func),
        "code": optional_text(place.code),
    }


def _op(op: Any) -> Row:
    return {
        "graph_id": text(op.graph_id),
        "graph_name": optional_text(op.graph_name),
        "op_name": text(op.op_name),
        "op_type": text(op.op_type),
        "device_name": optional_text(op.device_name),
        "input_names": [text(name) for name in op.input_names],
        "num_outputs": op.num_outputs,
        "output_tensor_ids": list(op.output_tensor_ids),
    }


def _graph(graph: Any) -> Row:
    return {
        "graph_id": text(graph.graph_id),
        "graph_name": optional_text(graph.graph_name),
        "outer_graph_id": optional_text(graph.outer_context_id),
        "instrumented_ops": [text(name) for name in graph.instrumented_ops],
        "original_graph_def": graph.original_graph_def or None,
        "instrumented_graph_def": graph.instrumented_graph_def or None,
    }


def _device(device: Any) -> Row:
    return {"device_id": device.device_id, "device_name": text(device.device_name)}


def _graph_id(graph_id: bytes) -> Row:
    return {"graph_id": text(graph_id)}


def _annotation(annotation: Any) -> Row:
    return {name: text(getattr(annotation, name)) for name in ("kind", "key", "value")}


# For each field of DebugEvent's oneof: its table, and its columns.
EVENT_TABLES: dict[str, tuple[str, Callable[[Any], Row]]] = {
    "debug_metadata": ("metadata", _metadata),
    "source_file": ("source_files", _source_file),
    "stack_frame_with_id": ("frames", _frame),
    "graph_op_creation": ("ops", _op),
    "debugged_graph": ("graphs", _graph),
    "debugged_device": ("devices", _device),
    "graph_id": ("graph_ids", _graph_id),
    "annotation": ("annotations", _annotation),
}
