-- title: The reads and writes of variables in a stretch of a run, each with its tensor

-- A write mostly has no tensor of its own. Those that it takes stand for it, in a row each.
WITH given AS (
    SELECT execution_id, unnest(range(len(input_tensor_ids))) AS argument, unnest(input_tensor_ids) AS variable_id
    FROM internal.executions WHERE run_id = $run_id AND wall_time BETWEEN $since AND $until
), events AS (
    SELECT DISTINCT l.variable_id, l.access, o.op_id, o.step, o.anchor_id, o.execution_id, o.pass,
           o.turn, o.wall_time, o.pass_time, o.place,
           coalesce(o.tensor_id, o.source_tensor_id) AS tensor_id
    FROM internal.operands($run_id, $since, $until, 'variables') AS o
    JOIN internal.variable_links AS l USING (op_id)
    LEFT JOIN given AS g ON g.execution_id = o.execution_id AND g.argument = l.argument AND g.variable_id = l.variable_id
    WHERE l.run_id = $run_id AND (l.argument IS NULL OR o.execution_id IS NULL
        OR coalesce(l.call_op_id, l.op_id) = o.call_op_id AND g.variable_id IS NOT NULL)
    QUALIFY coalesce(o.tensor_id, o.source_tensor_id) IS NOT NULL OR count(o.source_tensor_id) OVER (
        PARTITION BY o.op_id, o.execution_id, o.anchor_id) = 0
)
SELECT variable_id, access, op_id, step, anchor_id, execution_id, tensor_id, wall_time,
       -- A Session's write comes after the reads that its program has before it.
       if(execution_id IS NULL,
          max((pass_time, 1::BIGINT << 53, place)) OVER (
              PARTITION BY variable_id, pass, turn ORDER BY op_id),
          (pass_time, execution_id, place)) AS moment
FROM events;
