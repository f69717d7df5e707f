-- title: The edges that begin at a trace, in a stretch of a run
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

WITH traced AS (FROM internal.traces_between($run, $since, $until)),
-- The tensors whose inputs are sought.
takers AS (
    SELECT tensor_id, op_id, output_slot, pass, iteration, tensor_id AS place FROM traced
    UNION ALL
    -- The result of a call comes after all its traces.
    SELECT o.tensor_id, e.op_id, o.position, e.execution_id, 0, 1::BIGINT << 53
    FROM internal.executions_between($run, $since, $until) AS e
    JOIN (FROM internal.outputs WHERE run_id = internal.run_named($run)) AS o USING (execution_id)
),
-- For each input, the op that feeds it, and by which `choice` one of that op's traces is picked.
wanted AS (
    SELECT t.*, f.* EXCLUDE (op_id, output_slot),
           -- tf.data writes its traces in any order, but each op runs once for an element.
           if(t.pass < 0 AND g.role = 'data', 1::BIGINT << 53, t.place) AS before
    FROM takers AS t
    JOIN (FROM internal.feed_links WHERE run_id = internal.run_named($run)) AS f
        USING (op_id, output_slot)
    JOIN internal.ops_of($run) AS o ON o.op_id = f.source_op_id
    LEFT JOIN (FROM internal.graph_links WHERE run_id = internal.run_named($run)) AS g
        ON g.graph_id = o.graph_id
    WHERE f.argument IS NULL AND f.kind <> 'element'
),
candidates AS (
    -- The usual case: the feeding op's last trace before the taker, in the same pass.
    SELECT w.*, s.tensor_id AS source_id
    FROM (FROM wanted WHERE choice IN ('latest', 'each') AND call_count = 1) AS w
    ASOF JOIN traced AS s
        ON s.op_id = w.source_op_id AND s.output_slot = w.source_slot AND s.pass = w.pass
        AND s.tensor_id < w.before
    UNION ALL
    -- Where several traces may fit; of a function that is called several times, those of this call.
    SELECT w.*, s.tensor_id
    FROM (FROM wanted WHERE choice IN ('outer', 'all') OR call_count > 1) AS w
    JOIN traced AS s
        ON s.op_id = w.source_op_id AND s.output_slot = w.source_slot AND s.pass = w.pass
    WHERE s.iteration % w.call_count = w.nth_call AND (w.choice = 'outer' OR s.tensor_id < w.before)
      AND NOT (w.choice = 'all' AND w.kind = 'saved')
    UNION ALL
    -- The backward loop takes what the forward loop saved, last first.
    SELECT w.*, s.tensor_id
    FROM (FROM wanted WHERE choice = 'all' AND kind = 'saved') AS w
    JOIN (SELECT *, max(iteration) OVER (PARTITION BY op_id, pass) - iteration AS turn FROM traced) AS s
        ON s.op_id = w.source_op_id AND s.output_slot = w.source_slot AND s.pass = w.pass
        AND s.turn = w.iteration
)
SELECT tensor_id, position, source_id AS source_tensor_id, kind, basis
FROM candidates
-- Unless all are wanted, an input keeps the nearest trace, and an earlier rather than a later one.
QUALIFY choice = 'all' OR row_number() OVER (
    PARTITION BY tensor_id, position, choice = 'all', if(choice = 'each', source_op_id, NULL),
                 if(choice = 'each', source_slot, NULL)
    ORDER BY choice = 'outer', source_id > before, abs(source_id - before)
) = 1;
