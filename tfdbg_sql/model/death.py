"""Where and when the exception arose with which a program ended."""

import re
from collections.abc import Iterator

from tfdbg_sql.dump.modes import FAILED_NODE
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import LOST_FRAME, Code, Frame, Stack
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.edges import Call
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps
from tfdbg_sql.model.layers import layer_columns
from tfdbg_sql.model.notes import Notes
from tfdbg_sql.store.rows import Row

_PRINTED_FRAME = re.compile(r'File "(.*)", line ([1-9]\d*)')
_FAILED_EXECUTION = re.compile(r"\[Op:([^]\s]+)\]")


def death_rows(
    notes: Notes, code: Code, graphs: Graphs, calls: list[Call], steps: ExecutionSteps
) -> Iterator[Row]:
    """One, or none if there was no exception."""
    said = dict(notes.read("error", lambda note: (note.key, note.text)))
    if "type" not in said:
        return
    message, executions = said.get("message", ""), steps.executions
    stack, in_layer = (code.stack_of(said.get(key, "").split()) for key in ("stack", "layer_stack"))
    executed = next(iter(_FAILED_EXECUTION.findall(message)[::-1]), None)
    last = _last_execution(steps, executed)
    has_failed = last is not None and executions.op_at(last).type == executed
    callee = executions.op_at(last).graph if last is not None and has_failed else None
    run = _graphs_run(callee, graphs, calls, "Iterator" in message)
    # Ops run side by side, so one that fails for the same reason may be the first to say so.
    in_order = dict(notes.read("failure", lambda note: (note.key, note.text))).get(
        executed or "", ""
    )
    reported, first = _failed_op(message, run), _failed_op(in_order, run)
    op = first or reported

    step = int(said["step"]) if said.get("step", "").isdecimal() else None
    if step is None and last is not None:
        is_later = not callee and _begins_a_turn(stack, executions.op_at(last))
        step = int(steps.steps[last]) + is_later
        step = step if step or any(map(_trains, executions.ops)) else None
    frame = _frame(stack, in_layer)
    if op and op.type in traits.PYTHON_CALL and (own := _frame_in_message(message, code)):
        frame, op, executed, callee = own, None, None, None
    yield {
        "error_type": said["type"],
        "message": message,
        "first_message": in_order if first and first is not reported else None,
        "step": step,
        "execution_id": None if last is None else int(executions.ids[last]),
        "op_id": op.op_id if op else None,
        "op_type": None if callee else executed,
        "file_path": frame.file_path,
        "line": frame.line,
        "code": frame.code,
        **layer_columns(in_layer.layers),
    }


def _trains(op: EagerOp) -> bool:
    return op.is_gradient or op.called is not None


def _last_execution(steps: ExecutionSteps, executed: str | None) -> int | None:
    """The call that failed; or else the last that counts the steps of training."""
    ops = steps.executions.ops
    is_eager = any(op.is_gradient for op in ops) or not any(op.called for op in ops)
    counts = steps.executions.whose_op(
        lambda op: op.type == executed if op.called and executed else op.called is not None
    )
    if not counts.any() and executed:
        counts = steps.executions.is_call
    rows = (counts | is_eager).nonzero()[0]
    return int(rows[-1]) if len(rows) else None


def _begins_a_turn(failed: Stack, last: EagerOp) -> bool:
    """Whether the error arose above the last call, or in tracing it anew: in the next step."""
    lines = {(f.file_path, f.func): f.line or 0 for f in last.stack.frames if f.is_user_code}
    shared = [at for at, f in enumerate(failed.frames) if (f.file_path, f.func) in lines]
    if not last.called or not shared:
        return False
    here, *deeper = failed.frames[shared[-1] :]
    is_tracing = any(f.is_user_code or f.is_keras or f.is_in("tensorflow") for f in deeper)
    return (here.line or 0) < lines[here.file_path, here.func] + is_tracing


def _frame(stack: Stack, in_layer: Stack) -> Frame:
    """Keras takes its own frames out of a traceback, which tell that a model ran a layer."""
    is_within_keras = stack.user_frame is LOST_FRAME or stack.user_frame in in_layer.frames
    return in_layer.user_frame if in_layer.layers and is_within_keras else stack.user_frame


def _frame_in_message(message: str, code: Code) -> Frame | None:
    """Of Python that an op calls, such as a generator, only the message has the traceback."""
    for path, line in _PRINTED_FRAME.findall(message.partition("Traceback (most")[2])[::-1]:
        if text := code.user_texts.get(path, [])[int(line) - 1 :]:
            return LOST_FRAME._replace(file_path=path, line=int(line), code=text[0].strip())
    return None


def _graphs_run(callee: Graph | None, graphs: Graphs, calls: list[Call], reads: bool) -> set[Graph]:
    found = {graph for graph in graphs.by_id.values() if reads and graph.role == "data"}
    found |= {callee} if callee else set()
    while more := {c.callee_graph for c in calls if c.graph in found and c.callee_graph} - found:
        found |= more
    return found


def _failed_op(message: str, graphs: set[Graph]) -> Op | None:
    """None if ops of several places answer to the name."""
    node = FAILED_NODE.search(message)
    scopes = node[1].split("/") if node else []
    for start in range(len(scopes)):
        named = (graph.last_named("/".join(scopes[start:])) for graph in graphs)
        if ops := list(filter(None, named)):
            is_sure = len({(op.type, op.stack.user_frame, op.layers) for op in ops}) == 1
            return max(ops, key=lambda op: op.op_id) if is_sure else None
    return None
