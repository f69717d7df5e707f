"""The stored tables: every field of every event.

Ids of records are positions in the dump; see `tfdbg_sql.store.positions`.
"""

from tfdbg_sql.store.tables.columns import EVENT_ID, HEALTH, PROJECTION, STAMP, table

EVENT = (EVENT_ID, *STAMP)
STACK_ID = ("stack_id", "BIGINT", "The Python stack; NULL if the event has none.")
MODE = ("mode", "INTEGER", "The tensor debug mode's number.")

table(
    "metadata",
    "A DebugMetadata event.",
    *EVENT,
    ("tensorflow_version", "VARCHAR", "The version that wrote the file set."),
    ("file_version", "VARCHAR", "The version of the format."),
    ("tfdbg_run_id", "VARCHAR", "TensorFlow's id of the run."),
)

table(
    "source_files",
    "A SourceFile event.",
    *EVENT,
    ("host_name", "VARCHAR", "The machine that ran the program."),
    ("file_path", "VARCHAR", "The path on that machine."),
    ("text_id", "BIGINT", "The file's text; NULL if none was recorded."),
)

table(
    "source_texts",
    "The text of a source file, stored once for all runs.",
    ("text_id", "BIGINT", "Digest of the text."),
    ("lines", "VARCHAR[]", "The lines."),
    of_runs=False,
)

table(
    "frames",
    "A StackFrameWithId event.",
    *EVENT,
    ("frame_id", "VARCHAR", "TensorFlow's id of the frame."),
    ("file_index", "INTEGER", "Number of the source file, as the writing thread counted."),
    ("line", "INTEGER", "Line number, from 1."),
    ("col", "INTEGER", "Column number."),
    ("func", "VARCHAR", "Name of the Python function."),
    ("code", "VARCHAR", "The event's own source text, which TensorFlow leaves out."),
)

table(
    "stacks",
    "A distinct CodeLocation.",
    ("stack_id", "BIGINT", "Digest of the stack."),
    ("host_name", "VARCHAR", "The machine that ran the program."),
    ("frame_ids", "VARCHAR[]", "The frames, outermost first."),
)

table(
    "devices",
    "A DebuggedDevice event.",
    *EVENT,
    ("device_id", "INTEGER", "Number of the device within its file set."),
    ("device_name", "VARCHAR", "Full name of the device."),
)

table(
    "graphs",
    "A DebuggedGraph event.",
    *EVENT,
    ("graph_id", "VARCHAR", "TensorFlow's id of the graph."),
    ("graph_name", "VARCHAR", "Name of the function, loop body or branch."),
    ("outer_graph_id", "VARCHAR", "The graph that was being built when this one was."),
    ("instrumented_ops", "VARCHAR[]", "Names of the instrumented ops."),
    ("original_graph_def", "BLOB", "The serialised GraphDef."),
    ("instrumented_graph_def", "BLOB", "The serialised GraphDef with its debug ops."),
)

table(
    "ops",
    "A GraphOpCreation event.",
    ("op_id", "BIGINT", "Where the record stands in the dump."),
    *STAMP,
    ("graph_id", "VARCHAR", "The graph that holds the op."),
    ("graph_name", "VARCHAR", "That graph's name."),
    ("op_name", "VARCHAR", "The op's name; not always unique in its graph."),
    ("op_type", "VARCHAR", "The op's type."),
    ("device_name", "VARCHAR", "The device asked for."),
    ("input_names", "VARCHAR[]", "The inputs, as op_name:slot."),
    ("num_outputs", "INTEGER", "Number of outputs."),
    ("output_tensor_ids", "INTEGER[]", "TensorFlow's ids of the symbolic outputs."),
    STACK_ID,
)

table(
    "executions",
    "An Execution event: an eager op, or a call of a function.",
    ("execution_id", "BIGINT", "Where the record stands in the dump."),
    *STAMP,
    ("op_type", "VARCHAR", "The op's type, or the function's compiled name."),
    ("graph_id", "VARCHAR", "The graph of the function called."),
    ("input_tensor_ids", "BIGINT[]", "TensorFlow's ids of the inputs."),
    ("num_outputs", "INTEGER", "Number of outputs."),
    MODE,
    STACK_ID,
)

table(
    "outputs",
    "An output of an execution. Where an execution has fewer tensors than outputs, each tensor "
    "has a row of its own, without a position.",
    ("tensor_id", "BIGINT", "Where the record stands in the dump, plus the row's number in it."),
    ("execution_id", "BIGINT", "The execution."),
    ("position", "INTEGER", "Which output it is, from 0."),
    ("tf_tensor_id", "BIGINT", "TensorFlow's id of the eager tensor."),
    ("device_id", "INTEGER", "The device that holds it."),
    *HEALTH,
    PROJECTION,
)

table(
    "sites",
    "What the traces of one output of one op on one device have in common.",
    ("site_id", "BIGINT", "The tensor id of the first such trace in its file."),
    ("graph_id", "VARCHAR", "The graph that holds the op."),
    ("op_name", "VARCHAR", "The op's name."),
    ("output_slot", "INTEGER", "Which output it is, from 0."),
    ("device_name", "VARCHAR", "The device that ran it."),
    MODE,
    ("tf_tensor_id", "BIGINT", "TensorFlow's id of the symbolic tensor, which summaries hold."),
)

table(
    "traces",
    "A GraphExecutionTrace event. Its four links stand beside it, since a join of two tables of "
    "this size would slow every query.",
    ("tensor_id", "BIGINT", "Where the record stands in the dump."),
    *STAMP,
    ("site_id", "BIGINT", "The op, output and device."),
    *HEALTH,
    ("execution_id", "BIGINT", "Derived: the call during which it ran."),
    ("counter_id", "INTEGER", "Derived: what counts its steps."),
    ("step", "BIGINT", "Derived: the step, from 0."),
    ("iteration", "BIGINT", "Derived: earlier traces of the site within the step."),
    PROJECTION,
)

table(
    "blobs",
    "The elements of a tensor, stored once in a run.",
    ("blob_id", "BIGINT", "Digest of the content."),
    # Compressing floats gains little, and makes writing and point reads several times slower.
    ("content", "BLOB USING COMPRESSION uncompressed", "Little-endian, row-major elements."),
)

table(
    "raw_tensors",
    "A tensor that the health columns cannot hold whole.",
    ("tensor_id", "BIGINT", "The trace or output."),
    ("tensor_proto", "BLOB", "The serialised TensorProto."),
)

table(
    "graph_ids",
    "A bare graph_id event.",
    *EVENT,
    ("graph_id", "VARCHAR", "The graph named."),
)

table(
    "annotations",
    "An Annotation event, which only our recorder writes.",
    *EVENT,
    ("kind", "VARCHAR", "tag, variable or recorder."),
    ("key", "VARCHAR", "What is annotated."),
    ("value", "VARCHAR", "What is said of it."),
    ("data", "BLOB", "Arrays that go with it, as numpy's .npz."),
)

table(
    "unknown_events",
    "An intact record that holds no event of a known kind.",
    *EVENT,
    ("payload", "BLOB", "The record's bytes."),
)
