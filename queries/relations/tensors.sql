-- title: A tensor seen, eager or in a graph: the everyday view
-- column: run | The run's name.
-- column: run_id | The run.
-- column: tensor_id | This instance of the tensor; unique in the run.
-- column: kind | eager (an output of an eager op or of a call), or graph.
-- column: wall_time | When the event was written, in seconds since 1970.
-- column: step | The step, from 0. Each function counts for itself.
-- column: iteration | How many times the op had already run within the step, on its device.
-- column: step_source | How the step is known: recorded, call, loop, element or repetition.
-- column: execution_id | The eager op, or the call during which the graph ran.
-- column: function_name | The outermost function; NULL for an eager op and in a Session.
-- column: op_id | The graph op; for an eager op, its first execution from the same stack.
-- column: op_type | The op's type, such as Log.
-- column: op_name | The op's name. An eager op has none, and goes by its type.
-- column: output_slot | Which output of the op it is, from 0; NULL where the dump leaves it open.
-- column: graph_id | The graph that holds the op.
-- column: device_name | The device that ran the op.
-- column: stack_id | The Python stack that made the op.
-- column: file_path | File of the stack's deepest frame in the user's own code.
-- column: line | That frame's line, from 1.
-- column: code | The text of that line.
-- column: is_gradient | Whether automatic differentiation made the op.
-- column: forward_file_path | For a gradient op, the user's file of the op that it differentiates.
-- column: forward_line | That op's line.
-- column: forward_code | The text of that line.
-- column: dtype | TensorFlow's Python name of the element type, such as float32.
-- column: rank | Number of dimensions.
-- column: shape | The dimensions. A summary holds only the last six; those before are NULL.
-- column: element_count | Number of elements.
-- column: has_nonfinite | Whether any element is NaN or infinite.
-- column: nan_count | Elements that are NaN.
-- column: pos_inf_count | Elements that are +Inf.
-- column: neg_inf_count | Elements that are -Inf.
-- column: neg_count | Finite elements below zero.
-- column: zero_count | Elements that are zero.
-- column: pos_count | Finite elements above zero.
-- column: min_value | Smallest finite element.
-- column: max_value | Largest finite element.
-- column: mean | Mean of the finite elements.
-- column: variance | Population variance of the finite elements.
-- column: value | The element of a tensor that has only one.
-- column: blob_id | The stored value, in tensor_blobs.
-- column: projection | A weighted sum of the elements, which changes with their order. `record`
--   takes it of results, layer outputs and weights.
-- column: layer | The innermost layer or tf.Module that the user's code or model made: a GRU, and
--   not its cell. A gradient has that of its forward op.
-- column: layer_path | All such layers around the op, outermost first, with slashes between.
-- column: layer_class | The class of the innermost; NULL where the layer is inferred.
-- column: phase | data, forward, loss, backward, update or metric; NULL outside a training step.
-- column: epoch | The epoch of a Keras `fit`, from 0.

SELECT r.name AS run, t.*, internal.epoch_of(r.epochs, t.step, t.step_source) AS epoch
FROM internal.graph_tensors AS t JOIN internal.runs AS r USING (run_id)
UNION ALL
SELECT r.name AS run, t.*, internal.epoch_of(r.epochs, t.step, t.step_source) AS epoch
FROM internal.eager_tensors AS t JOIN internal.runs AS r USING (run_id);
