CREATE TABLE internal.settings (
    "key" VARCHAR,
    "value" VARCHAR
);
COMMENT ON TABLE internal.settings IS 'Facts about the warehouse itself, such as which query library is installed.';
COMMENT ON COLUMN internal.settings.key IS 'Name of the fact.';
COMMENT ON COLUMN internal.settings.value IS 'The fact.';

CREATE TABLE internal.runs (
    "run_id" INTEGER,
    "name" VARCHAR,
    "path" VARCHAR,
    "tags" MAP(VARCHAR, VARCHAR),
    "started_at" TIMESTAMP,
    "tfdbg_run_id" VARCHAR,
    "tensorflow_version" VARCHAR,
    "file_version" VARCHAR,
    "status" VARCHAR,
    "user_code" VARCHAR[],
    "library_code" VARCHAR[],
    "mode" VARCHAR,
    "trace_count" BIGINT,
    "execution_count" BIGINT,
    "link_version" INTEGER
);
COMMENT ON TABLE internal.runs IS 'One recorded program run.';
COMMENT ON COLUMN internal.runs.run_id IS 'The run.';
COMMENT ON COLUMN internal.runs.name IS 'Unique name.';
COMMENT ON COLUMN internal.runs.path IS 'Folder of the earliest file set.';
COMMENT ON COLUMN internal.runs.tags IS 'Labels from the user and the recorder.';
COMMENT ON COLUMN internal.runs.started_at IS 'When recording began, in UTC.';
COMMENT ON COLUMN internal.runs.tfdbg_run_id IS 'TensorFlow''s id of the run.';
COMMENT ON COLUMN internal.runs.tensorflow_version IS 'The version that wrote the dump.';
COMMENT ON COLUMN internal.runs.file_version IS 'The version of the dump''s format.';
COMMENT ON COLUMN internal.runs.status IS 'complete, or partial while an ingest has not finished.';
COMMENT ON COLUMN internal.runs.user_code IS 'Patterns of paths that count as the user''s code.';
COMMENT ON COLUMN internal.runs.library_code IS 'Patterns of paths that count as library code.';
COMMENT ON COLUMN internal.runs.mode IS 'Derived: the tensor debug mode of most of the records.';
COMMENT ON COLUMN internal.runs.trace_count IS 'Derived: number of traces.';
COMMENT ON COLUMN internal.runs.execution_count IS 'Derived: number of executions.';
COMMENT ON COLUMN internal.runs.link_version IS 'Version of the rules that made this run''s links.';

CREATE TABLE internal.file_sets (
    "run_id" INTEGER,
    "set_id" BIGINT,
    "folder" VARCHAR,
    "prefix" VARCHAR,
    "tfdbg_run_id" VARCHAR,
    "started" DOUBLE
);
COMMENT ON TABLE internal.file_sets IS 'The up to six files that one process wrote.';
COMMENT ON COLUMN internal.file_sets.run_id IS 'The run.';
COMMENT ON COLUMN internal.file_sets.set_id IS 'Position of the file set''s first byte; later sets are higher.';
COMMENT ON COLUMN internal.file_sets.folder IS 'Where the files were last seen.';
COMMENT ON COLUMN internal.file_sets.prefix IS 'What their names share.';
COMMENT ON COLUMN internal.file_sets.tfdbg_run_id IS 'Run id in the metadata record.';
COMMENT ON COLUMN internal.file_sets.started IS 'Wall time of the metadata record; with the id it identifies the set.';

CREATE TABLE internal.ledger (
    "run_id" INTEGER,
    "file_id" BIGINT,
    "kind" VARCHAR,
    "file" VARCHAR,
    "size" BIGINT,
    "modified" DOUBLE,
    "bytes_consumed" BIGINT,
    "records_consumed" BIGINT,
    "fingerprint" VARCHAR
);
COMMENT ON TABLE internal.ledger IS 'How far each file has been read. It commits together with the rows.';
COMMENT ON COLUMN internal.ledger.run_id IS 'The run.';
COMMENT ON COLUMN internal.ledger.file_id IS 'Position of the file''s first byte.';
COMMENT ON COLUMN internal.ledger.kind IS 'The file''s suffix, such as graphs.';
COMMENT ON COLUMN internal.ledger.file IS 'Where the file was last seen.';
COMMENT ON COLUMN internal.ledger.size IS 'Its size then; NULL if it was missing.';
COMMENT ON COLUMN internal.ledger.modified IS 'Its modification time then.';
COMMENT ON COLUMN internal.ledger.bytes_consumed IS 'Where the next read begins.';
COMMENT ON COLUMN internal.ledger.records_consumed IS 'Intact records before that point.';
COMMENT ON COLUMN internal.ledger.fingerprint IS 'Digest of both ends of the consumed bytes.';

CREATE TABLE internal.problems (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "kind" VARCHAR,
    "severity" VARCHAR,
    "message" VARCHAR
);
COMMENT ON TABLE internal.problems IS 'Something wrong with the bytes of a file.';
COMMENT ON COLUMN internal.problems.run_id IS 'The run.';
COMMENT ON COLUMN internal.problems.event_id IS 'Where in the dump the problem stands.';
COMMENT ON COLUMN internal.problems.kind IS 'What sort of problem it is.';
COMMENT ON COLUMN internal.problems.severity IS 'info, warning or error.';
COMMENT ON COLUMN internal.problems.message IS 'The problem in words.';

CREATE TABLE internal.node_links (
    "run_id" INTEGER,
    "node_id" INTEGER,
    "op_ids" BIGINT[],
    "iteration" INTEGER,
    "call_ids" BIGINT[],
    "result_slot" INTEGER,
    "function_name" VARCHAR,
    "node_type" VARCHAR,
    "is_automatic" BOOLEAN,
    "is_sink" BOOLEAN,
    "input_count" INTEGER,
    "inputs" INTEGER[][],
    "upstream" UINTEGER,
    "downstream" UINTEGER,
    "context" UINTEGER,
    "input_types" UINTEGER,
    "nearby" UINTEGER
);
COMMENT ON TABLE internal.node_links IS 'An op as two runs can share it: a graph op with its twins in retraces of its function, or the nth execution of an eager op in each step. The digests leave out names and lines.';
COMMENT ON COLUMN internal.node_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.node_links.node_id IS 'Its number in the run.';
COMMENT ON COLUMN internal.node_links.op_ids IS 'The ops that it stands for. The first gives its name and place.';
COMMENT ON COLUMN internal.node_links.iteration IS 'Which execution of an eager op; the highest takes in all later.';
COMMENT ON COLUMN internal.node_links.call_ids IS 'For a function''s result, the eager ops that call the function.';
COMMENT ON COLUMN internal.node_links.result_slot IS 'Which of their outputs it is.';
COMMENT ON COLUMN internal.node_links.function_name IS 'The outermost function around it.';
COMMENT ON COLUMN internal.node_links.node_type IS 'The op''s type; `call` for a call of a function.';
COMMENT ON COLUMN internal.node_links.is_automatic IS 'Whether it is a gradient op that the user did not write.';
COMMENT ON COLUMN internal.node_links.is_sink IS 'Whether it only stores or passes on its inputs, and has no trace.';
COMMENT ON COLUMN internal.node_links.input_count IS 'Its inputs, those that no node makes included.';
COMMENT ON COLUMN internal.node_links.inputs IS '[node, slot, port] of each; port is -1 where order is immaterial.';
COMMENT ON COLUMN internal.node_links.upstream IS 'Digest of all that it is computed from; NULL if that is nothing.';
COMMENT ON COLUMN internal.node_links.downstream IS 'Digest of what is computed from it, without its gradients.';
COMMENT ON COLUMN internal.node_links.context IS 'Digest of both, gradients and their other inputs included.';
COMMENT ON COLUMN internal.node_links.input_types IS 'Digest of the types of the ops that feed it.';
COMMENT ON COLUMN internal.node_links.nearby IS 'Digest of the types two ops upstream and one downstream.';

CREATE TABLE internal.metadata (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "tensorflow_version" VARCHAR,
    "file_version" VARCHAR,
    "tfdbg_run_id" VARCHAR
);
COMMENT ON TABLE internal.metadata IS 'A DebugMetadata event.';
COMMENT ON COLUMN internal.metadata.run_id IS 'The run.';
COMMENT ON COLUMN internal.metadata.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.metadata.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.metadata.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.metadata.tensorflow_version IS 'The version that wrote the file set.';
COMMENT ON COLUMN internal.metadata.file_version IS 'The version of the format.';
COMMENT ON COLUMN internal.metadata.tfdbg_run_id IS 'TensorFlow''s id of the run.';

CREATE TABLE internal.source_files (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "host_name" VARCHAR,
    "file_path" VARCHAR,
    "text_id" BIGINT
);
COMMENT ON TABLE internal.source_files IS 'A SourceFile event.';
COMMENT ON COLUMN internal.source_files.run_id IS 'The run.';
COMMENT ON COLUMN internal.source_files.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.source_files.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.source_files.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.source_files.host_name IS 'The machine that ran the program.';
COMMENT ON COLUMN internal.source_files.file_path IS 'The path on that machine.';
COMMENT ON COLUMN internal.source_files.text_id IS 'The file''s text; NULL if none was recorded.';

CREATE TABLE internal.source_texts (
    "text_id" BIGINT,
    "lines" VARCHAR[]
);
COMMENT ON TABLE internal.source_texts IS 'The text of a source file, stored once for all runs.';
COMMENT ON COLUMN internal.source_texts.text_id IS 'Digest of the text.';
COMMENT ON COLUMN internal.source_texts.lines IS 'The lines.';

CREATE TABLE internal.frames (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "frame_id" VARCHAR,
    "file_index" INTEGER,
    "line" INTEGER,
    "col" INTEGER,
    "func" VARCHAR,
    "code" VARCHAR
);
COMMENT ON TABLE internal.frames IS 'A StackFrameWithId event.';
COMMENT ON COLUMN internal.frames.run_id IS 'The run.';
COMMENT ON COLUMN internal.frames.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.frames.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.frames.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.frames.frame_id IS 'TensorFlow''s id of the frame.';
COMMENT ON COLUMN internal.frames.file_index IS 'Number of the source file, as the writing thread counted.';
COMMENT ON COLUMN internal.frames.line IS 'Line number, from 1.';
COMMENT ON COLUMN internal.frames.col IS 'Column number.';
COMMENT ON COLUMN internal.frames.func IS 'Name of the Python function.';
COMMENT ON COLUMN internal.frames.code IS 'The event''s own source text, which TensorFlow leaves out.';

CREATE TABLE internal.stacks (
    "run_id" INTEGER,
    "stack_id" BIGINT,
    "host_name" VARCHAR,
    "frame_ids" VARCHAR[]
);
COMMENT ON TABLE internal.stacks IS 'A distinct CodeLocation.';
COMMENT ON COLUMN internal.stacks.run_id IS 'The run.';
COMMENT ON COLUMN internal.stacks.stack_id IS 'Digest of the stack.';
COMMENT ON COLUMN internal.stacks.host_name IS 'The machine that ran the program.';
COMMENT ON COLUMN internal.stacks.frame_ids IS 'The frames, outermost first.';

CREATE TABLE internal.devices (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "device_id" INTEGER,
    "device_name" VARCHAR
);
COMMENT ON TABLE internal.devices IS 'A DebuggedDevice event.';
COMMENT ON COLUMN internal.devices.run_id IS 'The run.';
COMMENT ON COLUMN internal.devices.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.devices.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.devices.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.devices.device_id IS 'Number of the device within its file set.';
COMMENT ON COLUMN internal.devices.device_name IS 'Full name of the device.';

CREATE TABLE internal.graphs (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "graph_id" VARCHAR,
    "graph_name" VARCHAR,
    "outer_graph_id" VARCHAR,
    "instrumented_ops" VARCHAR[],
    "original_graph_def" BLOB,
    "instrumented_graph_def" BLOB
);
COMMENT ON TABLE internal.graphs IS 'A DebuggedGraph event.';
COMMENT ON COLUMN internal.graphs.run_id IS 'The run.';
COMMENT ON COLUMN internal.graphs.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.graphs.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.graphs.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.graphs.graph_id IS 'TensorFlow''s id of the graph.';
COMMENT ON COLUMN internal.graphs.graph_name IS 'Name of the function, loop body or branch.';
COMMENT ON COLUMN internal.graphs.outer_graph_id IS 'The graph that was being built when this one was.';
COMMENT ON COLUMN internal.graphs.instrumented_ops IS 'Names of the instrumented ops.';
COMMENT ON COLUMN internal.graphs.original_graph_def IS 'The serialised GraphDef.';
COMMENT ON COLUMN internal.graphs.instrumented_graph_def IS 'The serialised GraphDef with its debug ops.';

CREATE TABLE internal.ops (
    "run_id" INTEGER,
    "op_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "graph_id" VARCHAR,
    "graph_name" VARCHAR,
    "op_name" VARCHAR,
    "op_type" VARCHAR,
    "device_name" VARCHAR,
    "input_names" VARCHAR[],
    "num_outputs" INTEGER,
    "output_tensor_ids" INTEGER[],
    "stack_id" BIGINT
);
COMMENT ON TABLE internal.ops IS 'A GraphOpCreation event.';
COMMENT ON COLUMN internal.ops.run_id IS 'The run.';
COMMENT ON COLUMN internal.ops.op_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.ops.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.ops.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.ops.graph_id IS 'The graph that holds the op.';
COMMENT ON COLUMN internal.ops.graph_name IS 'That graph''s name.';
COMMENT ON COLUMN internal.ops.op_name IS 'The op''s name; not always unique in its graph.';
COMMENT ON COLUMN internal.ops.op_type IS 'The op''s type.';
COMMENT ON COLUMN internal.ops.device_name IS 'The device asked for.';
COMMENT ON COLUMN internal.ops.input_names IS 'The inputs, as op_name:slot.';
COMMENT ON COLUMN internal.ops.num_outputs IS 'Number of outputs.';
COMMENT ON COLUMN internal.ops.output_tensor_ids IS 'TensorFlow''s ids of the symbolic outputs.';
COMMENT ON COLUMN internal.ops.stack_id IS 'The Python stack; NULL if the event has none.';

CREATE TABLE internal.executions (
    "run_id" INTEGER,
    "execution_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "op_type" VARCHAR,
    "graph_id" VARCHAR,
    "input_tensor_ids" BIGINT[],
    "num_outputs" INTEGER,
    "mode" INTEGER,
    "stack_id" BIGINT
);
COMMENT ON TABLE internal.executions IS 'An Execution event: an eager op, or a call of a function.';
COMMENT ON COLUMN internal.executions.run_id IS 'The run.';
COMMENT ON COLUMN internal.executions.execution_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.executions.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.executions.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.executions.op_type IS 'The op''s type, or the function''s compiled name.';
COMMENT ON COLUMN internal.executions.graph_id IS 'The graph of the function called.';
COMMENT ON COLUMN internal.executions.input_tensor_ids IS 'TensorFlow''s ids of the inputs.';
COMMENT ON COLUMN internal.executions.num_outputs IS 'Number of outputs.';
COMMENT ON COLUMN internal.executions.mode IS 'The tensor debug mode''s number.';
COMMENT ON COLUMN internal.executions.stack_id IS 'The Python stack; NULL if the event has none.';

CREATE TABLE internal.outputs (
    "run_id" INTEGER,
    "tensor_id" BIGINT,
    "execution_id" BIGINT,
    "position" INTEGER,
    "tf_tensor_id" BIGINT,
    "device_id" INTEGER,
    "dtype" VARCHAR,
    "rank" INTEGER,
    "shape" BIGINT[],
    "element_count" BIGINT,
    "has_nonfinite" BOOLEAN,
    "nan_count" BIGINT,
    "pos_inf_count" BIGINT,
    "neg_inf_count" BIGINT,
    "neg_count" BIGINT,
    "zero_count" BIGINT,
    "pos_count" BIGINT,
    "min_value" DOUBLE,
    "max_value" DOUBLE,
    "mean" DOUBLE,
    "variance" DOUBLE,
    "value" DOUBLE,
    "blob_id" BIGINT
);
COMMENT ON TABLE internal.outputs IS 'An output of an execution. Where an execution has fewer tensors than outputs, each tensor has a row of its own, without a position.';
COMMENT ON COLUMN internal.outputs.run_id IS 'The run.';
COMMENT ON COLUMN internal.outputs.tensor_id IS 'Where the record stands in the dump, plus the row''s number in it.';
COMMENT ON COLUMN internal.outputs.execution_id IS 'The execution.';
COMMENT ON COLUMN internal.outputs.position IS 'Which output it is, from 0.';
COMMENT ON COLUMN internal.outputs.tf_tensor_id IS 'TensorFlow''s id of the eager tensor.';
COMMENT ON COLUMN internal.outputs.device_id IS 'The device that holds it.';
COMMENT ON COLUMN internal.outputs.dtype IS 'TensorFlow''s Python name of the element type.';
COMMENT ON COLUMN internal.outputs.rank IS 'Number of dimensions.';
COMMENT ON COLUMN internal.outputs.shape IS 'The dimensions. A summary holds only the last six.';
COMMENT ON COLUMN internal.outputs.element_count IS 'Number of elements.';
COMMENT ON COLUMN internal.outputs.has_nonfinite IS 'Whether any element is NaN or infinite.';
COMMENT ON COLUMN internal.outputs.nan_count IS 'Elements that are NaN.';
COMMENT ON COLUMN internal.outputs.pos_inf_count IS 'Elements that are +Inf.';
COMMENT ON COLUMN internal.outputs.neg_inf_count IS 'Elements that are -Inf.';
COMMENT ON COLUMN internal.outputs.neg_count IS 'Finite elements below zero.';
COMMENT ON COLUMN internal.outputs.zero_count IS 'Elements that are zero.';
COMMENT ON COLUMN internal.outputs.pos_count IS 'Finite elements above zero.';
COMMENT ON COLUMN internal.outputs.min_value IS 'Smallest finite element.';
COMMENT ON COLUMN internal.outputs.max_value IS 'Largest finite element.';
COMMENT ON COLUMN internal.outputs.mean IS 'Mean of the finite elements.';
COMMENT ON COLUMN internal.outputs.variance IS 'Population variance of the finite elements.';
COMMENT ON COLUMN internal.outputs.value IS 'The element of a tensor that has only one.';
COMMENT ON COLUMN internal.outputs.blob_id IS 'The stored value.';

CREATE TABLE internal.sites (
    "run_id" INTEGER,
    "site_id" BIGINT,
    "graph_id" VARCHAR,
    "op_name" VARCHAR,
    "output_slot" INTEGER,
    "device_name" VARCHAR,
    "mode" INTEGER,
    "tf_tensor_id" BIGINT
);
COMMENT ON TABLE internal.sites IS 'What the traces of one output of one op on one device have in common.';
COMMENT ON COLUMN internal.sites.run_id IS 'The run.';
COMMENT ON COLUMN internal.sites.site_id IS 'The tensor id of the first such trace in its file.';
COMMENT ON COLUMN internal.sites.graph_id IS 'The graph that holds the op.';
COMMENT ON COLUMN internal.sites.op_name IS 'The op''s name.';
COMMENT ON COLUMN internal.sites.output_slot IS 'Which output it is, from 0.';
COMMENT ON COLUMN internal.sites.device_name IS 'The device that ran it.';
COMMENT ON COLUMN internal.sites.mode IS 'The tensor debug mode''s number.';
COMMENT ON COLUMN internal.sites.tf_tensor_id IS 'TensorFlow''s id of the symbolic tensor, which summaries hold.';

CREATE TABLE internal.traces (
    "run_id" INTEGER,
    "tensor_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "site_id" BIGINT,
    "dtype" VARCHAR,
    "rank" INTEGER,
    "shape" BIGINT[],
    "element_count" BIGINT,
    "has_nonfinite" BOOLEAN,
    "nan_count" BIGINT,
    "pos_inf_count" BIGINT,
    "neg_inf_count" BIGINT,
    "neg_count" BIGINT,
    "zero_count" BIGINT,
    "pos_count" BIGINT,
    "min_value" DOUBLE,
    "max_value" DOUBLE,
    "mean" DOUBLE,
    "variance" DOUBLE,
    "value" DOUBLE,
    "blob_id" BIGINT,
    "execution_id" BIGINT,
    "counter_id" INTEGER,
    "step" BIGINT,
    "iteration" BIGINT
);
COMMENT ON TABLE internal.traces IS 'A GraphExecutionTrace event. Its four links stand beside it, since a join of two tables of this size would slow every query.';
COMMENT ON COLUMN internal.traces.run_id IS 'The run.';
COMMENT ON COLUMN internal.traces.tensor_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.traces.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.traces.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.traces.site_id IS 'The op, output and device.';
COMMENT ON COLUMN internal.traces.dtype IS 'TensorFlow''s Python name of the element type.';
COMMENT ON COLUMN internal.traces.rank IS 'Number of dimensions.';
COMMENT ON COLUMN internal.traces.shape IS 'The dimensions. A summary holds only the last six.';
COMMENT ON COLUMN internal.traces.element_count IS 'Number of elements.';
COMMENT ON COLUMN internal.traces.has_nonfinite IS 'Whether any element is NaN or infinite.';
COMMENT ON COLUMN internal.traces.nan_count IS 'Elements that are NaN.';
COMMENT ON COLUMN internal.traces.pos_inf_count IS 'Elements that are +Inf.';
COMMENT ON COLUMN internal.traces.neg_inf_count IS 'Elements that are -Inf.';
COMMENT ON COLUMN internal.traces.neg_count IS 'Finite elements below zero.';
COMMENT ON COLUMN internal.traces.zero_count IS 'Elements that are zero.';
COMMENT ON COLUMN internal.traces.pos_count IS 'Finite elements above zero.';
COMMENT ON COLUMN internal.traces.min_value IS 'Smallest finite element.';
COMMENT ON COLUMN internal.traces.max_value IS 'Largest finite element.';
COMMENT ON COLUMN internal.traces.mean IS 'Mean of the finite elements.';
COMMENT ON COLUMN internal.traces.variance IS 'Population variance of the finite elements.';
COMMENT ON COLUMN internal.traces.value IS 'The element of a tensor that has only one.';
COMMENT ON COLUMN internal.traces.blob_id IS 'The stored value.';
COMMENT ON COLUMN internal.traces.execution_id IS 'Derived: the call during which it ran.';
COMMENT ON COLUMN internal.traces.counter_id IS 'Derived: what counts its steps.';
COMMENT ON COLUMN internal.traces.step IS 'Derived: the step, from 0.';
COMMENT ON COLUMN internal.traces.iteration IS 'Derived: earlier traces of the site within the step.';

CREATE TABLE internal.blobs (
    "run_id" INTEGER,
    "blob_id" BIGINT,
    "content" BLOB USING COMPRESSION uncompressed
);
COMMENT ON TABLE internal.blobs IS 'The elements of a tensor, stored once in a run.';
COMMENT ON COLUMN internal.blobs.run_id IS 'The run.';
COMMENT ON COLUMN internal.blobs.blob_id IS 'Digest of the content.';
COMMENT ON COLUMN internal.blobs.content IS 'Little-endian, row-major elements.';

CREATE TABLE internal.raw_tensors (
    "run_id" INTEGER,
    "tensor_id" BIGINT,
    "tensor_proto" BLOB
);
COMMENT ON TABLE internal.raw_tensors IS 'A tensor that the health columns cannot hold whole.';
COMMENT ON COLUMN internal.raw_tensors.run_id IS 'The run.';
COMMENT ON COLUMN internal.raw_tensors.tensor_id IS 'The trace or output.';
COMMENT ON COLUMN internal.raw_tensors.tensor_proto IS 'The serialised TensorProto.';

CREATE TABLE internal.graph_ids (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "graph_id" VARCHAR
);
COMMENT ON TABLE internal.graph_ids IS 'A bare graph_id event.';
COMMENT ON COLUMN internal.graph_ids.run_id IS 'The run.';
COMMENT ON COLUMN internal.graph_ids.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.graph_ids.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.graph_ids.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.graph_ids.graph_id IS 'The graph named.';

CREATE TABLE internal.annotations (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "kind" VARCHAR,
    "key" VARCHAR,
    "value" VARCHAR
);
COMMENT ON TABLE internal.annotations IS 'An Annotation event, which only our recorder writes.';
COMMENT ON COLUMN internal.annotations.run_id IS 'The run.';
COMMENT ON COLUMN internal.annotations.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.annotations.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.annotations.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.annotations.kind IS 'tag, variable or recorder.';
COMMENT ON COLUMN internal.annotations.key IS 'What is annotated.';
COMMENT ON COLUMN internal.annotations.value IS 'What is said of it.';

CREATE TABLE internal.unknown_events (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "wall_time" DOUBLE,
    "event_step" BIGINT,
    "payload" BLOB
);
COMMENT ON TABLE internal.unknown_events IS 'An intact record that holds no event of a known kind.';
COMMENT ON COLUMN internal.unknown_events.run_id IS 'The run.';
COMMENT ON COLUMN internal.unknown_events.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.unknown_events.wall_time IS 'When the event was written, in seconds since 1970.';
COMMENT ON COLUMN internal.unknown_events.event_step IS 'The event''s own step field; 0 also where none was written.';
COMMENT ON COLUMN internal.unknown_events.payload IS 'The record''s bytes.';

CREATE TABLE internal.source_links (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "is_user_code" BOOLEAN
);
COMMENT ON TABLE internal.source_links IS 'Whose code a source file is.';
COMMENT ON COLUMN internal.source_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.source_links.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.source_links.is_user_code IS 'False for libraries and generated code.';

CREATE TABLE internal.frame_links (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "file_path" VARCHAR,
    "code" VARCHAR,
    "is_user_code" BOOLEAN
);
COMMENT ON TABLE internal.frame_links IS 'The file and text of a frame.';
COMMENT ON COLUMN internal.frame_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.frame_links.event_id IS 'Where the record stands in the dump.';
COMMENT ON COLUMN internal.frame_links.file_path IS 'The frame''s file; NULL if its record is lost.';
COMMENT ON COLUMN internal.frame_links.code IS 'The text of the frame''s line.';
COMMENT ON COLUMN internal.frame_links.is_user_code IS 'False for libraries and generated code.';

CREATE TABLE internal.graph_links (
    "run_id" INTEGER,
    "graph_id" VARCHAR,
    "role" VARCHAR,
    "root_graph_id" VARCHAR,
    "function_name" VARCHAR,
    "depth" INTEGER
);
COMMENT ON TABLE internal.graph_links IS 'What a graph is for.';
COMMENT ON COLUMN internal.graph_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.graph_links.graph_id IS 'The graph.';
COMMENT ON COLUMN internal.graph_links.role IS 'top, function, loop, branch or data.';
COMMENT ON COLUMN internal.graph_links.root_graph_id IS 'The outermost function, or the tf.data function, around it.';
COMMENT ON COLUMN internal.graph_links.function_name IS 'Name of that function.';
COMMENT ON COLUMN internal.graph_links.depth IS 'How many graphs lie around it.';

CREATE TABLE internal.op_links (
    "run_id" INTEGER,
    "kind" VARCHAR,
    "op_id" BIGINT,
    "op_type" VARCHAR,
    "op_name" VARCHAR,
    "graph_id" VARCHAR,
    "stack_id" BIGINT,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "is_gradient" BOOLEAN,
    "forward_op_id" BIGINT,
    "forward_file_path" VARCHAR,
    "forward_line" INTEGER,
    "forward_code" VARCHAR
);
COMMENT ON TABLE internal.op_links IS 'A graph op, or an eager op: the executions of one type from one stack.';
COMMENT ON COLUMN internal.op_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.op_links.kind IS 'graph or eager.';
COMMENT ON COLUMN internal.op_links.op_id IS 'The graph op, or the first execution of the eager op.';
COMMENT ON COLUMN internal.op_links.op_type IS 'The op''s type.';
COMMENT ON COLUMN internal.op_links.op_name IS 'The op''s name. An eager op has none, and goes by its type.';
COMMENT ON COLUMN internal.op_links.graph_id IS 'The graph that holds the op.';
COMMENT ON COLUMN internal.op_links.stack_id IS 'The Python stack that made the op.';
COMMENT ON COLUMN internal.op_links.file_path IS 'File of the deepest frame in the user''s code.';
COMMENT ON COLUMN internal.op_links.line IS 'Its line.';
COMMENT ON COLUMN internal.op_links.code IS 'Its text.';
COMMENT ON COLUMN internal.op_links.is_gradient IS 'Whether automatic differentiation made the op.';
COMMENT ON COLUMN internal.op_links.forward_op_id IS 'The op that a gradient op differentiates.';
COMMENT ON COLUMN internal.op_links.forward_file_path IS 'The user''s file of that op.';
COMMENT ON COLUMN internal.op_links.forward_line IS 'Its line.';
COMMENT ON COLUMN internal.op_links.forward_code IS 'Its text.';

CREATE TABLE internal.site_links (
    "run_id" INTEGER,
    "site_id" BIGINT,
    "output_slot" INTEGER,
    "device_name" VARCHAR,
    "op_id" BIGINT,
    "op_type" VARCHAR,
    "op_name" VARCHAR,
    "graph_id" VARCHAR,
    "stack_id" BIGINT,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "is_gradient" BOOLEAN,
    "forward_op_id" BIGINT,
    "forward_file_path" VARCHAR,
    "forward_line" INTEGER,
    "forward_code" VARCHAR
);
COMMENT ON TABLE internal.site_links IS 'A site with all that is known of its op, so that a trace needs only one join.';
COMMENT ON COLUMN internal.site_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.site_links.site_id IS 'The site.';
COMMENT ON COLUMN internal.site_links.output_slot IS 'Which output it is, from 0.';
COMMENT ON COLUMN internal.site_links.device_name IS 'The device that ran it.';
COMMENT ON COLUMN internal.site_links.op_id IS 'The graph op, or the first execution of the eager op.';
COMMENT ON COLUMN internal.site_links.op_type IS 'The op''s type.';
COMMENT ON COLUMN internal.site_links.op_name IS 'The op''s name. An eager op has none, and goes by its type.';
COMMENT ON COLUMN internal.site_links.graph_id IS 'The graph that holds the op.';
COMMENT ON COLUMN internal.site_links.stack_id IS 'The Python stack that made the op.';
COMMENT ON COLUMN internal.site_links.file_path IS 'File of the deepest frame in the user''s code.';
COMMENT ON COLUMN internal.site_links.line IS 'Its line.';
COMMENT ON COLUMN internal.site_links.code IS 'Its text.';
COMMENT ON COLUMN internal.site_links.is_gradient IS 'Whether automatic differentiation made the op.';
COMMENT ON COLUMN internal.site_links.forward_op_id IS 'The op that a gradient op differentiates.';
COMMENT ON COLUMN internal.site_links.forward_file_path IS 'The user''s file of that op.';
COMMENT ON COLUMN internal.site_links.forward_line IS 'Its line.';
COMMENT ON COLUMN internal.site_links.forward_code IS 'Its text.';

CREATE TABLE internal.counter_links (
    "run_id" INTEGER,
    "counter_id" INTEGER,
    "function_name" VARCHAR,
    "step_source" VARCHAR
);
COMMENT ON TABLE internal.counter_links IS 'Something that counts steps for itself: a function, the eager loop or a Session.';
COMMENT ON COLUMN internal.counter_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.counter_links.counter_id IS 'Digest of the other columns.';
COMMENT ON COLUMN internal.counter_links.function_name IS 'The outermost function; NULL outside any.';
COMMENT ON COLUMN internal.counter_links.step_source IS 'How its steps are known.';

CREATE TABLE internal.execution_links (
    "run_id" INTEGER,
    "execution_id" BIGINT,
    "op_id" BIGINT,
    "counter_id" INTEGER,
    "step" BIGINT,
    "iteration" BIGINT
);
COMMENT ON TABLE internal.execution_links IS 'Where an execution stands in the program''s progress.';
COMMENT ON COLUMN internal.execution_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.execution_links.execution_id IS 'The execution.';
COMMENT ON COLUMN internal.execution_links.op_id IS 'The eager op.';
COMMENT ON COLUMN internal.execution_links.counter_id IS 'What counts its steps.';
COMMENT ON COLUMN internal.execution_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.execution_links.iteration IS 'Earlier executions of the op within the step.';

CREATE TABLE internal.problem_links (
    "run_id" INTEGER,
    "event_id" BIGINT,
    "kind" VARCHAR,
    "severity" VARCHAR,
    "message" VARCHAR
);
COMMENT ON TABLE internal.problem_links IS 'A reference to a record that is not in the dump.';
COMMENT ON COLUMN internal.problem_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.problem_links.event_id IS 'Where in the dump the problem stands.';
COMMENT ON COLUMN internal.problem_links.kind IS 'What sort of problem it is.';
COMMENT ON COLUMN internal.problem_links.severity IS 'info, warning or error.';
COMMENT ON COLUMN internal.problem_links.message IS 'The problem in words.';

CREATE TABLE internal.edge_links (
    "run_id" INTEGER,
    "op_id" BIGINT,
    "position" INTEGER,
    "output_slot" INTEGER,
    "source_op_id" BIGINT,
    "source_slot" INTEGER,
    "kind" VARCHAR,
    "basis" VARCHAR
);
COMMENT ON TABLE internal.edge_links IS 'One hop of a value from op to op.';
COMMENT ON COLUMN internal.edge_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.edge_links.op_id IS 'The op that takes the value.';
COMMENT ON COLUMN internal.edge_links.position IS 'Which of its inputs it is, from 0.';
COMMENT ON COLUMN internal.edge_links.output_slot IS 'The output of the op that the value bears on; NULL for all.';
COMMENT ON COLUMN internal.edge_links.source_op_id IS 'The op that gives the value.';
COMMENT ON COLUMN internal.edge_links.source_slot IS 'Which of that op''s outputs it is.';
COMMENT ON COLUMN internal.edge_links.kind IS 'input, argument, result, loop, branch, saved or element.';
COMMENT ON COLUMN internal.edge_links.basis IS 'recorded, or inferred and by what.';

CREATE TABLE internal.feed_links (
    "run_id" INTEGER,
    "op_id" BIGINT,
    "position" INTEGER,
    "output_slot" INTEGER,
    "source_op_id" BIGINT,
    "source_slot" INTEGER,
    "kind" VARCHAR,
    "basis" VARCHAR,
    "argument" INTEGER,
    "choice" VARCHAR,
    "nth_call" INTEGER,
    "call_count" INTEGER
);
COMMENT ON TABLE internal.feed_links IS 'The nearest traced tensor behind a traced op, a write in a graph, or the result of a call.';
COMMENT ON COLUMN internal.feed_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.feed_links.op_id IS 'The op that takes the value.';
COMMENT ON COLUMN internal.feed_links.position IS 'Which of its inputs it is, from 0.';
COMMENT ON COLUMN internal.feed_links.output_slot IS 'The output of the op that the value bears on; NULL for all.';
COMMENT ON COLUMN internal.feed_links.source_op_id IS 'The op that gives the value.';
COMMENT ON COLUMN internal.feed_links.source_slot IS 'Which of that op''s outputs it is.';
COMMENT ON COLUMN internal.feed_links.kind IS 'input, argument, result, loop, branch, saved or element.';
COMMENT ON COLUMN internal.feed_links.basis IS 'recorded, or inferred and by what.';
COMMENT ON COLUMN internal.feed_links.argument IS 'If the value comes from Python, which input of the call it is.';
COMMENT ON COLUMN internal.feed_links.choice IS 'Which tensors: the latest of all sources, of each source, or all.';
COMMENT ON COLUMN internal.feed_links.nth_call IS 'Where a graph calls the source''s function several times, which call.';
COMMENT ON COLUMN internal.feed_links.call_count IS 'How many such calls there are.';

CREATE TABLE internal.variable_links (
    "run_id" INTEGER,
    "variable_id" BIGINT,
    "op_id" BIGINT,
    "access" VARCHAR,
    "call_op_id" BIGINT,
    "argument" INTEGER
);
COMMENT ON TABLE internal.variable_links IS 'An op that makes, reads or writes a variable.';
COMMENT ON COLUMN internal.variable_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.variable_links.variable_id IS 'TensorFlow''s id of its eager handle, or else minus an op''s id.';
COMMENT ON COLUMN internal.variable_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.variable_links.access IS 'create, read or write.';
COMMENT ON COLUMN internal.variable_links.call_op_id IS 'For an op in a function, the call that passes the variable.';
COMMENT ON COLUMN internal.variable_links.argument IS 'Which input of that call, or of the eager op, the variable is.';

CREATE TABLE internal.verdict_links (
    "run_id" INTEGER,
    "verdict" VARCHAR,
    "cause" VARCHAR,
    "reason" VARCHAR,
    "harm" VARCHAR,
    "advice" VARCHAR,
    "caveats" VARCHAR[]
);
COMMENT ON TABLE internal.verdict_links IS 'Whether a NaN or an infinity did harm in a run.';
COMMENT ON COLUMN internal.verdict_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.verdict_links.verdict IS 'found, suspected, clean or unknown.';
COMMENT ON COLUMN internal.verdict_links.cause IS 'The sort of fault.';
COMMENT ON COLUMN internal.verdict_links.reason IS 'Why, in words.';
COMMENT ON COLUMN internal.verdict_links.harm IS 'What the value reached, in words.';
COMMENT ON COLUMN internal.verdict_links.advice IS 'How to record so as to be sure.';
COMMENT ON COLUMN internal.verdict_links.caveats IS 'What the verdict assumes.';

CREATE TABLE internal.place_links (
    "run_id" INTEGER,
    "role" VARCHAR,
    "position" INTEGER,
    "tensor_id" BIGINT,
    "op_id" BIGINT,
    "op_type" VARCHAR,
    "op_name" VARCHAR,
    "step" BIGINT,
    "iteration" BIGINT,
    "device_name" VARCHAR,
    "function_name" VARCHAR,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "is_gradient" BOOLEAN,
    "health" VARCHAR,
    "note" VARCHAR
);
COMMENT ON TABLE internal.place_links IS 'A place in the story of a run''s verdict.';
COMMENT ON COLUMN internal.place_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.place_links.role IS 'origin, input, path or harmless.';
COMMENT ON COLUMN internal.place_links.position IS 'Its order within the role.';
COMMENT ON COLUMN internal.place_links.tensor_id IS 'The tensor; NULL for an op that left none.';
COMMENT ON COLUMN internal.place_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.place_links.op_type IS 'The op''s type.';
COMMENT ON COLUMN internal.place_links.op_name IS 'The op''s name.';
COMMENT ON COLUMN internal.place_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.place_links.iteration IS 'Earlier runs of the op within the step.';
COMMENT ON COLUMN internal.place_links.device_name IS 'The device that ran it.';
COMMENT ON COLUMN internal.place_links.function_name IS 'The outermost function around the op.';
COMMENT ON COLUMN internal.place_links.file_path IS 'The user''s file; for a gradient, that of the forward op.';
COMMENT ON COLUMN internal.place_links.line IS 'The line in it.';
COMMENT ON COLUMN internal.place_links.code IS 'Its text.';
COMMENT ON COLUMN internal.place_links.is_gradient IS 'Whether automatic differentiation made the op.';
COMMENT ON COLUMN internal.place_links.health IS 'What the tensor held, in words.';
COMMENT ON COLUMN internal.place_links.note IS 'Why it was set aside, or is not known.';
