"""Replaces private parts of TensorFlow, so that the recorder hears its ops and calls."""

import dataclasses
import inspect
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensorflow.python.eager import context, execute, imperative_grad
from tensorflow.python.eager.polymorphic_function import (
    atomic_function,
    function_context,
    polymorphic_function,
    tracing_compilation,
)
from tensorflow.python.framework import ops
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops.resource_variable_ops import BaseResourceVariable
from tensorflow.python.saved_model.save_context import in_save_context
from tensorflow.python.util import traceback_utils

from tfdbg_sql.record import internals
from tfdbg_sql.record.patches import Patches

if TYPE_CHECKING:
    from tfdbg_sql.record.recorder import Recorder

# Keras runs these for each batch, and they take no variable.
_OF_EACH_STEP = ("iterator_get_next_as_optional", "optional_has_value", "optional_get_value")
_POOLS = ("concurrent.", "multiprocessing.")  # Their threads go on to serve other lines.


def install(recorder: "Recorder", patches: Patches) -> None:
    _hear_calls(recorder, patches, _hear_ops(recorder, patches))
    _hear_what_op_callbacks_miss(recorder, patches)
    _trace_afresh(recorder, patches)
    hidden_in_tracebacks = (*traceback_utils._EXCLUDED_PATHS, str(Path(__file__).parent))
    patches.replace(traceback_utils, "_EXCLUDED_PATHS", hidden_in_tracebacks)


def _unheard_reads(wrapper: Any, inputs: Any) -> Iterator[tuple[Any, Any]]:
    """The fast path reads a variable for an op and tells no callback. The op's wrapper has it."""
    if wrapper.f_code.co_name in _OF_EACH_STEP:  # To look at locals is slow.
        return
    names = wrapper.f_locals
    given: list[Any] = []
    for name in wrapper.f_code.co_varnames[: min(wrapper.f_code.co_argcount, len(inputs))]:
        argument: Any = names.get(name)
        is_list = type(argument) in (list, tuple) and len(argument) <= len(inputs)
        given += argument if is_list and any(map(_is_operand, argument)) else [argument]
    for argument, value in zip(given, inputs, strict=False):
        if internals.is_variable(argument) and internals.stored_dtype(argument) == value.dtype:
            yield argument, value


def _is_operand(anything: Any) -> bool:
    return internals.is_variable(anything) or internals.is_a(anything, Tensor)


def _hear_ops(recorder: "Recorder", patches: Patches) -> object:
    """Returns the op callback."""

    def callback(
        op_type: Any, inputs: Any, attrs: Any, outputs: Any, op_name: Any = None, graph: Any = None
    ) -> Any:
        if graph is None:
            for variable, value in _unheard_reads(sys._getframe(1), inputs):
                dtype = ("dtype", value.dtype.as_datatype_enum)
                recorder.eager_op("ReadVariableOp", (variable.handle,), (value,), dtype)
            return recorder.eager_op(_text(op_type), inputs, outputs or (), attrs or ())
        if in_save_context():  # A SavedModel must not carry our ops away with it.
            return list(outputs)
        return recorder.graph_op(graph, _text(op_type), inputs, outputs, op_name) or list(outputs)

    def join_this_thread() -> None:
        # First in line: each callback gets what the one before returned, and TensorFlow's own
        # return None.
        callbacks = context.context().op_callbacks
        callbacks.insert(0, callback)
        patches.callback(lambda: callback in callbacks and callbacks.remove(callback))

    def start_thread(original: Any, thread: threading.Thread) -> None:
        if not (getattr(getattr(thread, "_target", None), "__module__", "") or "").startswith(
            _POOLS
        ):
            setattr(thread, internals.STARTED_FROM, tuple(internals.present_stack()))
        original(thread)

    def run_thread(original: Any, thread: threading.Thread) -> None:
        join_this_thread()
        original(thread)

    def restore_execute() -> None:
        if not context.context().op_callbacks:
            execute.execute = execute.quick_execute

    patches.callback(restore_execute)
    execute.execute = execute.execute_with_callbacks
    join_this_thread()
    patches.wrap(threading.Thread, "start", start_thread)
    patches.wrap(threading.Thread, "_bootstrap_inner", run_thread)
    return callback


def _hear_calls(recorder: "Recorder", patches: Patches, own_callback: object) -> None:
    owners: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

    def define(original: Any, name: Any, graph: Any, attrs: Any, *args: Any, **kwargs: Any) -> Any:
        function = original(name, graph, attrs, *args, **kwargs)
        owners[_text(function.name)] = function
        recorder.function_defined(_text(function.name), graph, "_tf_data_function" in (attrs or ()))
        return function

    def call(original: Any, ctx: Any, name: Any, tensor_inputs: Any, num_outputs: int) -> Any:
        def run(function: str, inputs: Sequence[Any], extra: int) -> list[Any]:
            return list(original(ctx, function.encode(), list(inputs), num_outputs + extra) or ())

        name, is_heard = _text(name), own_callback in ctx.op_callbacks
        invocation = internals.Invocation(
            name, tensor_inputs, run, ctx.device_name, is_heard, owners.get(name)
        )
        with (
            internals.unheard()
        ):  # The callbacks hear of the program's function, and not of its twin.
            outputs = recorder.call(invocation)
        for callback in ctx.op_callbacks:
            if callback is not own_callback:
                callback(name, tuple(tensor_inputs), (), outputs, None)
        return outputs or None

    patches.wrap(atomic_function, "from_func_graph", define)
    patches.wrap(context.Context, "call_function", call)


def _hear_what_op_callbacks_miss(recorder: "Recorder", patches: Patches) -> None:
    def differentiate(
        original: Any, tape: Any, target: Any, sources: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if context.executing_eagerly() and context.context().op_callbacks:
            recorder.eager_gradient()
        recorder.observe(lambda observer: observer.differentiated(target, sources))
        watched = tape.watched_variables()
        gradients = original(tape, target, sources, *args, **kwargs)
        recorder.observe(
            lambda observer: observer.gradients_taken(target, sources, gradients, watched)
        )
        return gradients

    def copy(original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(tensor, *args, **kwargs)
        if context.context().op_callbacks:
            recorder.eager_op("Identity", (tensor,), (result,), ())
        return result

    def make_variable(original: Any, variable: Any, *args: Any, **kwargs: Any) -> None:
        original(variable, *args, **kwargs)
        recorder.variable_made(variable)

    patches.wrap(imperative_grad, "imperative_grad", differentiate)
    patches.wrap(ops._EagerTensorBase, "_copy_nograd", copy)
    patches.wrap(BaseResourceVariable, "__init__", make_variable)


def _trace_afresh(recorder: "Recorder", patches: Patches) -> None:
    """Functions keep their recorded traces apart from their own, which are back in use after."""

    def allows_xla() -> bool:
        return in_save_context() or recorder.allows_xla()

    def cache_key(original: Any, *args: Any, **kwargs: Any) -> Any:
        key = original(*args, **kwargs)
        return key._replace(context=(key.context, recorder.tracing_key, internals.is_heard()))

    def trace(original: Any, function_type: Any, types: Any, graph: Any, options: Any) -> Any:
        code = getattr(inspect.unwrap(options.python_function), "__code__", None)
        setattr(graph, internals.DEFINED_AT, code and (code.co_filename, code.co_firstlineno))
        attributes = dict(options.attributes or {})
        if attributes.pop(internals.MUST_COMPILE, False) and not allows_xla():
            recorder.xla_refused(options.name)
            attributes.pop("_noinline", None)
            options = dataclasses.replace(options, attributes=attributes)
        outer, internals.anchor_of_trace.place = (
            internals.anchor_of_trace.place,
            (inspect.currentframe(), internals.stack_key()),
        )
        try:
            traced = original(function_type, types, graph, options)
        except Exception as error:
            recorder.function_traced(graph, function_type, error)
            raise
        finally:
            internals.anchor_of_trace.place = outer
        recorder.function_traced(graph, function_type, None)
        return traced

    def xla_scope(original: Any, scope: Any, is_compiled: Any) -> None:
        original(scope, is_compiled and allows_xla())

    patches.wrap(function_context, "make_function_context", cache_key)
    patches.wrap(tracing_compilation, "_create_concrete_function", trace)
    patches.wrap(polymorphic_function.OptionalXlaContext, "__init__", xla_scope)


def _text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name
