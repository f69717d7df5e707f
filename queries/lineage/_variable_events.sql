-- title: The reads and writes of variables in a stretch of a run, each with its tensor
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

WITH links AS (
    FROM internal.variable_links WHERE run_id = internal.run_named($run) AND access <> 'create'
),
traced AS (FROM internal.traces_between($run, $since, $until)),
executed AS (FROM internal.executions_between($run, $since, $until)),
makers AS (FROM internal.eager_makers($run)),
feeds AS (FROM internal.feed_links WHERE run_id = internal.run_named($run)),
-- A write in a graph has no trace. The tensors that it takes stand for it.
in_graphs AS (
    SELECT l.*, t.tensor_id, t.execution_id, t.step, t.iteration, t.pass, t.wall_time
    FROM links AS l JOIN traced AS t USING (op_id)
    UNION ALL
    SELECT l.*, t.tensor_id, t.execution_id, t.step, t.iteration, t.pass, t.wall_time
    FROM links AS l
    JOIN feeds AS f ON f.op_id = l.op_id AND f.output_slot IS NULL AND f.argument IS NULL
    JOIN traced AS t ON t.op_id = f.source_op_id AND t.output_slot = f.source_slot
    UNION ALL
    SELECT l.*, m.tensor_id, e.execution_id, e.step, 0, e.execution_id, e.wall_time
    FROM links AS l
    JOIN feeds AS f ON f.op_id = l.op_id AND f.output_slot IS NULL AND f.argument IS NOT NULL
    JOIN executed AS e ON e.op_id = l.call_op_id
    LEFT JOIN makers AS m ON m.tf_tensor_id = e.input_tensor_ids[f.argument + 1]
),
-- Traces are written in the order of the program. So a write comes after its value, and after the
-- reads of the same turn of its graph that the program has before it.
placed AS (
    SELECT g.*, max(g.wall_time) OVER (
               PARTITION BY g.variable_id, g.pass, o.graph_id, g.iteration ORDER BY g.op_id
           ) AS moment
    FROM in_graphs AS g
    JOIN (FROM internal.op_links WHERE run_id = internal.run_named($run)) AS o USING (op_id)
)
SELECT g.variable_id, g.access, g.op_id, g.tensor_id, g.step, g.moment
FROM placed AS g LEFT JOIN executed AS e USING (execution_id)
WHERE g.call_op_id IS NULL
   OR e.op_id = g.call_op_id AND e.input_tensor_ids[g.argument + 1] = g.variable_id
UNION ALL
SELECT l.variable_id, l.access, l.op_id, if(l.access = 'read', r.tensor_id, m.tensor_id), e.step,
       e.wall_time
FROM executed AS e
JOIN links AS l ON l.op_id = e.op_id AND e.input_tensor_ids[l.argument + 1] = l.variable_id
LEFT JOIN makers AS m ON m.tf_tensor_id = e.input_tensor_ids[-1]
LEFT JOIN (FROM internal.outputs WHERE run_id = internal.run_named($run)) AS r
    ON r.execution_id = e.execution_id;
