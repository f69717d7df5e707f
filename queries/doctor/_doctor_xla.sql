-- title: The dump ends on a function that was traced and never finished a call

WITH last_traced AS (
    SELECT k.function_name, o.wall_time, o.stack_id
    FROM internal.ops AS o JOIN internal.graph_links AS k USING (run_id, graph_id)
    WHERE o.run_id = internal.run_named($run) AND k.role = 'function'
      AND k.root_graph_id = k.graph_id
    ORDER BY o.wall_time DESC
    LIMIT 1
),
-- Saving, exporting and building a Keras model trace functions that are not meant to run.
only_traced AS (
    FROM last_traced AS t
    JOIN main.stacks AS s USING (stack_id)
    JOIN main.stack_frames AS f USING (run_id, frame_id)
    WHERE s.run_id = internal.run_named($run)
      AND (contains(f.func, 'get_concrete_function') OR contains(f.file_path, 'saved_model')
           OR ends_with(t.function_name, 'scratch_graph'))
)
SELECT 'xla' AS kind, 'warning' AS severity,
       format('{} was traced, but no call of it finished, so its ops were not seen. XLA does this: '
              || 'a compiled function fails under TensorFlow''s recorder. So does an error in the '
              || 'first call.', t.function_name) AS message,
       'Set jit_compile=False in tf.function and model.compile, or use `tfdbg-sql record`, which '
       || 'traces compiled code.' AS remedy
FROM last_traced AS t
WHERE NOT EXISTS (FROM only_traced)
  AND t.wall_time > (
      -- No execution at all is an empty dump, or a Session's.
      SELECT max(if(starts_with(e.op_type, '__'), e.wall_time, 0))
      FROM internal.executions AS e WHERE e.run_id = internal.run_named($run))
  AND NOT EXISTS (FROM internal.death_links AS d WHERE d.run_id = internal.run_named($run))
  AND NOT EXISTS (FROM internal.doctor_killed($run));
