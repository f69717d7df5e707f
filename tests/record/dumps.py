"""Records in this process, and reads the result with TensorFlow's own classes."""

import contextlib
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow.python.debug.lib import debug_events_reader

from tfdbg_sql.dump import messages
from tfdbg_sql.dump.bundles import open_bundle
from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.dump.tensors import to_array
from tfdbg_sql.record.session import Session
from tfdbg_sql.record.settings import Settings


@contextlib.contextmanager
def recording(folder, **settings):
    session = Session(Settings(str(folder), **settings))
    session.start()
    try:
        yield session
    except BaseException as error:
        session.stop(error)
        raise
    session.stop()


@contextlib.contextmanager
def tensorflows_recording(folder):
    tf.debugging.experimental.enable_dump_debug_info(str(folder), "FULL_HEALTH", -1)
    try:
        yield
    finally:
        tf.debugging.experimental.disable_dump_debug_info()


@dataclass
class Trace:
    op_type: str
    op_name: str
    wall_time: float
    values: list


def _traces(reader, trace):
    """Each with the summary, or else the tensor itself. A bundle has several."""
    values = trace.debug_tensor_value
    if values is None:
        with contextlib.suppress(ValueError):  # The reader of TensorFlow 2.15 fails on strings.
            values = reader.graph_execution_trace_to_tensor_value(trace)
    if trace.tensor_debug_mode != Mode.FULL_NUMERICS or np.asarray(values).dtype.kind == "f":
        yield Trace(trace.op_type, trace.op_name, trace.wall_time, values)
        return
    members, data, starts, widths = open_bundle(np.array(values, np.uint8).tobytes())
    for (op_name, _, form), start, width in zip(members, starts, widths, strict=True):
        content = data[start : start + width]
        kept = to_array(form.dtype.name, form.shape, content) if form else np.frombuffer(content)
        op_type = reader.graph_by_id(trace.graph_id).get_op_creation_digest(op_name).op_type
        yield Trace(op_type, op_name, trace.wall_time, kept if form else kept.tolist())


class Dump:
    def __init__(self, folder):
        self.folder = folder
        with debug_events_reader.DebugDataReader(str(folder)) as reader:
            reader.update()
            self.traces = [
                trace for each in reader.graph_execution_traces() for trace in _traces(reader, each)
            ]
            self.sources = {
                path: reader.source_lines(host, path) for host, path in reader.source_file_list()
            }
        self.executions = self._events("execution_iterator")

    def _events(self, iterator):
        with debug_events_reader.DebugEventsReader(str(self.folder)) as reader:
            return [event for event, _ in getattr(reader, iterator)()]

    def annotations(self, kind):
        events = (event.SerializeToString() for event in self._events("graphs_iterator"))
        notes = (messages.DebugEvent.FromString(event).annotation for event in events)
        return {n.key.decode(): n.value.decode() for n in notes if n.kind.decode() == kind}

    def traced(self, op_name):
        return [trace.values for trace in self.traces if trace.op_name == op_name]

    def ran(self, text):
        """The Execution events whose op type holds the text."""
        return [event for event in self.executions if text in event.execution.op_type]

    def summaries(self, op_type):
        return [tf.make_ndarray(event.execution.tensor_protos[0]) for event in self.ran(op_type)]
