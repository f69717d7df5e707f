-- title: The edges that begin at an eager tensor, in a stretch of a run
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

WITH traced AS (FROM internal.traces_between($run, $since, $until)),
executed AS (FROM internal.executions_between($run, $since, $until)),
made AS (FROM internal.outputs WHERE run_id = internal.run_named($run)),
feeds AS (FROM internal.feed_links WHERE run_id = internal.run_named($run) AND argument IS NOT NULL),
inputs AS (
    SELECT execution_id, op_id, unnest(range(len(input_tensor_ids))) AS position,
           unnest(input_tensor_ids) AS tf_tensor_id
    FROM executed
),
handles AS (
    SELECT op_id, argument AS position FROM internal.variable_links
    WHERE run_id = internal.run_named($run)
),
taken AS (
    -- Of a call that has no traces, any result may depend on any argument.
    SELECT o.tensor_id, i.position, i.tf_tensor_id, 'input' AS kind, 'recorded' AS basis
    FROM inputs AS i JOIN made AS o USING (execution_id)
    ANTI JOIN handles AS h ON h.op_id = i.op_id AND h.position = i.position
    WHERE i.execution_id NOT IN (SELECT pass FROM traced WHERE pass IS NOT NULL)
    UNION ALL
    -- An argument of a call, into the traces that take it.
    SELECT t.tensor_id, f.position, e.input_tensor_ids[f.argument + 1], f.kind, f.basis
    FROM traced AS t JOIN feeds AS f USING (op_id, output_slot)
    JOIN executed AS e USING (execution_id)
    WHERE f.kind <> 'loop' OR t.iteration = 0
    UNION ALL
    -- An argument that reaches a result of the call through no traced op.
    SELECT o.tensor_id, f.position, e.input_tensor_ids[f.argument + 1], f.kind, f.basis
    FROM executed AS e JOIN made AS o USING (execution_id)
    JOIN feeds AS f ON f.op_id = e.op_id AND f.output_slot = o.position
)
SELECT t.tensor_id, t.position, m.tensor_id AS source_tensor_id, t.kind, t.basis
FROM taken AS t JOIN internal.eager_makers($run) AS m USING (tf_tensor_id);
