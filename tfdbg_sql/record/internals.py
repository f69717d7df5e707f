"""The private parts of TensorFlow that the recorder calls. `hooks` has those that it replaces.

Importing either module, `check` and `install` raise if they have changed. The recorder then falls
back to TensorFlow's own.
"""

import contextlib
import functools
import inspect
import itertools
import operator
import threading
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.core.framework import attr_value_pb2, function_pb2
from tensorflow.core.protobuf import config_pb2, debug_event_pb2
from tensorflow.python.client import _pywrap_debug_events_writer
from tensorflow.python.debug.lib.op_callbacks_common import OP_CALLBACK_SKIP_OPS
from tensorflow.python.eager import context, execute, record
from tensorflow.python.eager.polymorphic_function import (
    atomic_function,
    function_context,
    polymorphic_function,
    tracing_compilation,
)
from tensorflow.python.framework import op_def_library, op_def_registry, ops
from tensorflow.python.framework.tensor import Tensor
from tensorflow.python.ops import gen_resource_variable_ops, script_ops
from tensorflow.python.ops.resource_variable_ops import BaseResourceVariable
from tensorflow.python.saved_model.save_context import in_save_context
from tensorflow.python.trackable import data_structures
from tensorflow.python.util import nest, tf_stack

Frame = tuple[str, int, str]  # A path, a line and a function.

events: Any = debug_event_pb2
FunctionDef: Any = function_pb2.FunctionDef
native_writer: Any = _pywrap_debug_events_writer
UNTRACEABLE_OPS = frozenset(op_type.decode() for op_type in OP_CALLBACK_SKIP_OPS)

STARTED_FROM = "_tfdbg_sql_started_from"  # On a thread: the stack that started it.
DEFINED_AT = "_tfdbg_sql_defined_at"  # On a graph: the file and line of its Python function.
_codes_of_stacks: dict[int, list[Any]] = {}  # Kept, so that no other code gets their ids.
MUST_COMPILE = "_XlaMustCompile"
_SIGNATURES = (
    (atomic_function.from_func_graph, "name graph attrs"),
    (context.Context.call_function, "self name tensor_inputs num_outputs"),
    (execute.execute_with_callbacks, "op_name num_outputs inputs"),
    (polymorphic_function.OptionalXlaContext.__init__, "self is_compiled"),
    (
        tracing_compilation._create_concrete_function,
        "function_type type_context func_graph tracing_options",
    ),
)


class _Anchor(threading.local):
    """The frame that traces the present function, and the key of the stack down to it."""

    place: tuple[Any, Hashable] = (None, None)


anchor_of_trace = _Anchor()


class Invocation(NamedTuple):
    """A call of a function from Python."""

    name: str
    inputs: Sequence[Any]
    # Runs a function of that name on such inputs, and takes so many results beyond the call's own.
    run: Callable[[str, Sequence[Any], int], list[Any]]
    device: str
    is_heard: bool  # Whether the ops of its thread are.
    owner: Any  # TensorFlow forgets the function when this goes.


def check() -> None:
    """Raises unless the parts that are first used in mid-run look as we expect."""
    for function, expected in _SIGNATURES:
        names = expected.split()
        if list(inspect.signature(function).parameters)[: len(names)] != names:
            raise TypeError(f"{function.__qualname__} takes other arguments")
    for owner, attributes in (
        (native_writer, "Init WriteExecution WriteDebuggedGraph RegisterDeviceAndGetId"),
        (ops.Graph, "_create_op_internal"),
        (ops.Operation, "_add_control_input"),
        (ops.EagerTensor, "_id _numpy _rank _num_elements"),
        (context, "anonymous_name FunctionCallOptions"),
        (config_pb2.GraphOptions().rewrite_options, "disable_tfg_optimizer"),
        (op_def_library, "value_to_attr_value"),
        (context.Context, "get_function_def add_function_def has_function remove_function"),
        (context.context(), "_initialized"),
        (script_ops._py_funcs, "insert"),
        (record, "could_possibly_record should_record_backprop"),
        (tf_stack, "_source_mapper_stacks _source_filter_stacks"),
        (function_context.make_function_context(), "context _replace"),
    ):
        for name in attributes.split():
            getattr(owner, name)


def present_stack() -> list[Frame]:
    """As TensorFlow would give it, with AutoGraph's code mapped back, in a tenth of the time.

    First come the frames that started the thread, or a replica would have no line of the user's.
    """
    mapped = _source_map()
    hidden = tf_stack._source_filter_stacks[threading.get_ident()][-1].get_filtered_filenames()
    own = [
        mapped.get((code.co_filename, line)) or (code.co_filename, line or 0, code.co_name)
        for frame, line in traceback.walk_stack(inspect.currentframe())
        if (code := frame.f_code).co_filename not in hidden
    ]
    return [*getattr(threading.current_thread(), STARTED_FROM, ()), *reversed(own[1:])]


def stack_key() -> int:
    """Of the present stack. It costs less than to take that."""
    codes, offsets, frame, (anchor, above) = [], [], inspect.currentframe(), anchor_of_trace.place
    # A line number takes a search, and the hash of a code object a pass over it.
    while frame and frame is not anchor:
        codes.append(frame.f_code)
        offsets.append(frame.f_lasti)
        frame = frame.f_back
    above = above or getattr(threading.current_thread(), STARTED_FROM, ())
    key = hash((above, *map(id, codes), *offsets))
    _codes_of_stacks.setdefault(key, codes)
    return key


def frames_of_trace(frame: Any) -> Iterator[Any]:
    """From this one out to that of the function which is being traced."""
    anchor = anchor_of_trace.place[0]
    while anchor and frame and frame is not anchor:
        yield frame
        frame = frame.f_back


def original_line(frame: Any) -> tuple[str, int]:
    """The file and line at which a frame stands, with AutoGraph's code mapped back."""
    place = frame.f_code.co_filename, frame.f_lineno
    path, line, *_ = _source_map().get(place, place)
    return path, line


def _source_map() -> Any:
    """From a file and line of AutoGraph's code to the frame that it was made of."""
    return tf_stack._source_mapper_stacks[threading.get_ident()][-1].get_effective_source_map()


def is_taping() -> bool:
    return bool(record.could_possibly_record())


def is_taped(tensor: Any) -> bool:
    """Whether a tape would take a gradient through it."""
    return isinstance(tensor, Tensor) and record.should_record_backprop([tensor])


def untracked(anything: Any) -> Any:
    """The dict for which a module holds a wrapper."""
    return anything.__wrapped__ if type(anything) is data_structures._DictWrapper else anything


def is_a(anything: Any, classes: Any) -> bool:
    """`isinstance` would run code of the program's, by asking for `__class__`."""
    return issubclass(type(anything), classes)


def is_variable(anything: Any) -> bool:
    return is_a(anything, BaseResourceVariable)


def stored_dtype(variable: Any) -> Any:
    """Under mixed precision, Keras 2 lets `dtype` say what a read is cast to."""
    return getattr(variable, "_variable", variable).dtype.base_dtype


def is_heard() -> bool:
    """Whether the ops of this thread are. Within `tf.py_function` they are not."""
    return bool(context.context().op_callbacks)


def eager_handle(variable: Any) -> Any:
    """The variable's handle, or None if it lives in a graph."""
    handle = getattr(variable, "_handle", None)
    return handle if isinstance(handle, ops.EagerTensor) else None


tensor_id: Callable[[Any], int] = operator.attrgetter("_id")  # Asked hundreds of times a step.


def elements(tensor: Any) -> Any:
    """As an array that may share the tensor's memory."""
    return tensor._numpy()


def rank(tensor: Any) -> int:
    return int(tensor._rank())


def size(tensor: Any) -> int:
    return int(tensor._num_elements())


def read_variables(handles: list[Any], dtypes: list[Any]) -> Any:
    attributes = ("N", len(handles), "dtypes", [dtype.as_datatype_enum for dtype in dtypes])
    return execute.quick_execute(
        b"_ReadVariablesOp", len(handles), handles, attributes, context.context()
    )


def read_variable(handle: Any, dtype: Any) -> Any:
    """In a graph it goes past the op's wrapper, which takes most of the time."""
    if context.executing_eagerly():
        return gen_resource_variable_ops.read_variable_op(handle, dtype)
    attributes = {"dtype": attr_value_pb2.AttrValue(type=dtype.as_datatype_enum)}
    graph = ops.get_default_graph()
    return graph._create_op_internal("ReadVariableOp", [handle], attrs=attributes).outputs[0]


def run_unhooked(function: Any, inputs: list[Any]) -> Any:
    """Calls a concrete function that captures nothing, with no word to the recorder."""
    ctx = context.context()
    options = tuple(itertools.chain(*ctx.function_call_options.as_attrs().items()))
    return execute.quick_execute(function.name, len(function.outputs), inputs, options, ctx)


def anonymous_variable(dtype: Any, shape: Any) -> Any:
    return gen_resource_variable_ops.var_handle_op(
        dtype=dtype, shape=shape, shared_name=context.anonymous_name()
    )


def python_definition(graph: Any) -> tuple[str, int] | None:
    return getattr(graph, DEFINED_AT, None)


def argument_specs(function_type: Any) -> list[Any]:
    return list(getattr(function_type, "flat_inputs", ()))


def op_definition(op_type: str) -> Any:
    return op_def_registry.get(op_type)


def attribute(value: Any, its_type: str, name: str) -> Any:
    return op_def_library.value_to_attr_value(value, its_type, name)


def has_run_ops() -> bool:
    return bool(context.context()._initialized)


def is_saving() -> bool:
    return bool(in_save_context())


def in_session_graph() -> bool:
    return not ops.executing_eagerly_outside_functions()


def runs_stateful_ops(graph: Any) -> bool:
    """Whether a stateful op made now will run, in order, although nothing consumes it."""
    return getattr(graph, "experimental_acd_manager", None) is not None


def function_definition(name: str) -> Any:
    return context.context().get_function_def(name)


def define_function(definition: Any) -> None:
    """In place of any other of its name."""
    if context.context().has_function(definition.signature.name):
        context.context().remove_function(definition.signature.name)
    context.context().add_function_def(definition)


@contextlib.contextmanager
def optimised_briefly() -> Iterator[None]:
    """Spares calls the passes that change no arithmetic, and would delay a twin's first call.

    They convert all functions to MLIR and back, four times, or are for the sake of a GPU.
    """
    ctx = context.context()
    options = ctx.function_call_options
    brief = _without_idle_passes(options.config_proto_serialized)
    ctx.function_call_options = context.FunctionCallOptions(options.executor_type, brief)
    try:
        yield
    finally:
        ctx.function_call_options = options


def with_present_call_options(call: Callable[[], list[Any]]) -> Callable[[], list[Any]]:
    """For a new thread to make the call as this one would."""
    options = context.context().function_call_options

    def with_options() -> list[Any]:
        context.context().function_call_options = options
        return call()

    return with_options


@functools.cache
def _without_idle_passes(serialized: bytes) -> Any:
    config = config_pb2.ConfigProto.FromString(serialized)
    passes = config.graph_options.rewrite_options
    passes.disable_tfg_optimizer = True
    if has_only_cpus():
        passes.layout_optimizer, passes.memory_optimization = passes.OFF, passes.NO_MEM_OPT
    return config


def has_only_cpus() -> bool:
    return all(each.device_type == "CPU" for each in context.context().list_logical_devices())


def must_compile(definition: Any) -> bool:
    return MUST_COMPILE in definition.attr and bool(definition.attr[MUST_COMPILE].b)


def uncompile(definition_or_node: Any) -> None:
    definition_or_node.attr.pop(MUST_COMPILE, None)


def leaves(structure: Any) -> list[tuple[tuple[Any, ...], Any]]:
    """Each with its path, in the order in which a function takes them."""
    return list(nest.flatten_with_tuple_paths(structure, expand_composites=True))


def element_spec(iterator_spec: Any) -> Any:
    return iterator_spec._element_spec


def frames_within_autograph(error: BaseException) -> list[Frame]:
    """The user's own, outermost first. The traceback has only the code that was made of them."""
    frames: dict[Frame, None] = {}
    cause: BaseException | None = error
    while cause:  # Each function and each layer that it came through raised it anew.
        stack = getattr(getattr(cause, "ag_error_metadata", None), "translated_stack", ())
        frames |= {(each.filename, each.lineno, each.function_name): None for each in stack[::-1]}
        cause = cause.__context__ if isinstance(cause.__context__, type(cause)) else None
    return list(frames)


def python_function_token(function: Any) -> str:
    """By which the op PyFunc finds a function, for as long as that lives."""
    return str(script_ops._py_funcs.insert(function))


def reword(error: Any, message: str) -> None:
    error._message = message


def xla_update_slice(vector: Any, update: Any, indices: Any) -> Any:
    return gen_xla_ops.xla_dynamic_update_slice(vector, update, indices)


def xla_reduce_rows(matrices: list[Any], starts: list[Any], combine: Any) -> Any:
    """Of several matrices in one pass."""
    return gen_xla_ops.xla_variadic_reduce_v2(matrices, starts, [1], combine)


def run_after(op: Any, earlier_op: Any) -> None:
    op._add_control_input(earlier_op)


@contextlib.contextmanager
def unheard() -> Iterator[None]:
    """Keeps the eager ops that the recorder runs from every op callback of this thread."""
    callbacks = context.context().op_callbacks
    listening, callbacks[:] = list(callbacks), []
    try:
        yield
    finally:
        callbacks[:] = listening


def untaped() -> Any:
    """A context that keeps ops from every gradient tape."""
    return record.stop_recording()


@contextlib.contextmanager
def unnoticed() -> Iterator[None]:
    """Keeps them from every gradient tape too."""
    with unheard(), untaped():
        yield
