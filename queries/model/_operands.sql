-- title: The tensor behind each operand of each op, each time that it ran in a stretch of a run
-- param: only VARCHAR | `nonfinite` keeps such tensors and all writes, `variables` the reads and
--   writes, and `all` everything.

-- This is the one way from the edges between ops to those between tensors. An operand that the dump
-- does not show has a row without a source tensor.
WITH traced AS MATERIALIZED (FROM internal.pass_traces($run_id, $since, $until)),
executed AS MATERIALIZED (
    SELECT e.execution_id, e.wall_time, e.graph_id, e.input_tensor_ids, k.op_id, k.step,
           e.execution_id IN (SELECT pass FROM traced) AS has_traces
    FROM internal.executions AS e JOIN internal.execution_links AS k USING (execution_id)
    WHERE e.run_id = $run_id AND k.run_id = $run_id AND e.wall_time BETWEEN $since AND $until
),
outputs AS MATERIALIZED (
    SELECT o.tensor_id, o.execution_id, o.position, o.tf_tensor_id, o.has_nonfinite
    FROM internal.outputs AS o WHERE o.run_id = $run_id
),
-- What shows that an op ran. An execution, and its outputs, come after all the traces of its call.
anchors AS (
    SELECT * EXCLUDE (kinds), tensor_id AS place FROM traced
    UNION ALL BY NAME
    SELECT o.tensor_id, e.wall_time, e.execution_id, e.step, o.has_nonfinite, e.op_id,
           coalesce(o.position, -2) AS output_slot, e.execution_id AS pass, 1::BIGINT << 53 AS place
    FROM executed AS e JOIN outputs AS o USING (execution_id)
    UNION ALL BY NAME
    SELECT wall_time, execution_id, step, op_id, -1 AS output_slot, execution_id AS pass,
           1::BIGINT << 53 AS place
    FROM executed
),
wanted AS (
    SELECT f.* EXCLUDE (run_id, anchor_op_id, output_slot, side, argument_graph_id),
           a.tensor_id AS anchor_id, a.execution_id, a.step, a.pass, a.turn, a.summary,
           a.wall_time, coalesce(e.wall_time, a.wall_time) AS pass_time, a.place + f.side AS place,
           if(f.choice IS NULL, NULL, f.source_op_id) AS traced_op_id,
           if(f.choice = 'turn', 1::BIGINT << 53, a.place + f.side) AS own_place,
           e.op_id AS call_op_id,
           f.argument IS NOT NULL AND coalesce(e.graph_id = f.argument_graph_id, true) AS is_argument,
           -- A call has an input for each variable, so no row must carry the whole list.
           if(is_argument, e.input_tensor_ids[f.argument + 1], NULL) AS tf_tensor_id
    FROM anchors AS a
    JOIN internal.feed_links AS f ON f.anchor_op_id = a.op_id
    LEFT JOIN executed AS e USING (execution_id)
    WHERE f.run_id = $run_id AND coalesce(f.output_slot = a.output_slot, a.output_slot <> -1)
      AND coalesce(a.turn % f.turn_count = f.nth_turn, true)
      AND NOT (f.purpose = 'untraced call' AND e.has_traces)
      AND CASE $only WHEN 'all' THEN true WHEN 'nonfinite' THEN a.has_nonfinite OR f.purpose = 'write'
                     ELSE f.kind = 'variable' OR f.purpose = 'write' END
),
-- A loop that reads its own list takes n² items, of which the first of each kind tell enough.
onsets AS (
    SELECT op_id, output_slot, pass, list(turn) AS turns FROM (
        SELECT op_id, output_slot, pass, min(turn) AS turn FROM traced
        WHERE has_nonfinite AND $only = 'nonfinite'
          AND op_id IN (SELECT source_op_id FROM internal.feed_links WHERE run_id = $run_id AND choice = 'all')
        GROUP BY op_id, output_slot, pass, kinds) GROUP BY ALL
),
-- Keys are ordered by, and not partitioned by: setting up partitions costs a small run the most.
in_turn AS (
    SELECT w.*, if((b.op_id, b.pass) = (w.turn_op_id, w.pass), b.tensor_id, NULL) AS turn_start
    FROM wanted AS w ASOF LEFT JOIN traced AS b
      ON (b.op_id, b.pass, b.tensor_id) < (w.turn_op_id, w.pass, w.own_place)
),
preceded AS (
    SELECT w.*, if((s.op_id, s.output_slot, s.pass) = (w.traced_op_id, w.source_slot, w.pass),
                   s.turn, NULL) AS last_turn
    FROM in_turn AS w ASOF LEFT JOIN traced AS s
      ON (s.op_id, s.output_slot, s.pass, s.tensor_id)
       < (w.traced_op_id, w.source_slot, w.pass, coalesce(w.turn_start, w.own_place))
),
-- From the source's last trace before the op, each `choice` tells the turns that were taken.
chosen AS (
    SELECT w.*, w.is_unordered AND last_turn > 0 AS is_unsure,
           (w.op_id, w.purpose, w.execution_id, w.anchor_id, w.operand) AS taker,
           CASE w.choice WHEN 'turn' THEN w.turn - w.lag
                         WHEN 'mirrored' THEN last_turn - w.turn
                         WHEN 'current' THEN coalesce(last_turn + 1, 0)
                         WHEN 'outer' THEN if(w.is_unordered AND w.lag > w.turn, NULL, coalesce(last_turn, 0))
                         ELSE last_turn - (last_turn + w.call_count - w.nth_call) % w.call_count
           END AS likely_turn,
           -- A branch that uses a variable races with the traces around it. So where a value enters
           -- one, its source's next trace is tried too.
           unnest(CASE WHEN w.choice = 'all' AND $only = 'nonfinite'
                           THEN [n FOR n IN coalesce(o.turns, []) IF n < last_turn] || [coalesce(last_turn, 0)]
                       WHEN w.choice = 'all' THEN range(coalesce(last_turn, 0) + 1)
                       WHEN w.is_copy AND w.choice = 'latest' AND w.lag = 0
                           THEN [likely_turn, coalesce(likely_turn + 1, 0)]
                       ELSE [likely_turn] END) AS source_turn
    FROM preceded AS w
    LEFT JOIN onsets AS o ON o.op_id = w.traced_op_id AND o.output_slot = w.source_slot AND o.pass = w.pass
),
-- Where a call has fewer summaries than outputs, a non-finite one may be that of any without.
strays AS (
    SELECT execution_id, min(tensor_id) AS tensor_id FROM outputs
    WHERE position IS NULL AND has_nonfinite GROUP BY execution_id
)
SELECT c.op_id, if(c.purpose = 'write', NULL, c.anchor_id) AS tensor_id, c.operand, c.position,
       coalesce(s.tensor_id, x.tensor_id, m.tensor_id) AS source_tensor_id, c.kind,
       CASE WHEN x.tensor_id IS NOT NULL THEN 'inferred: by its non-finite values'
            WHEN c.is_unsure AND c.basis = 'recorded' THEN 'inferred: by order of traces'
            ELSE c.basis END AS basis,
       c.purpose, c.carries_values, c.via_op_ids, c.source_op_id, c.choice, c.is_argument,
       c.tf_tensor_id, c.anchor_id, c.execution_id, c.call_op_id, c.step, c.pass, c.turn,
       c.wall_time, c.pass_time, c.place
FROM chosen AS c
-- An edge to a Placeholder holds only if the two summaries agree.
LEFT JOIN traced AS s ON s.op_id = c.traced_op_id AND s.output_slot = c.source_slot
    AND s.pass = c.pass AND s.turn = c.source_turn
    AND (c.is_copy IS NOT true OR s.summary = c.summary)
LEFT JOIN outputs AS m
    ON m.tf_tensor_id = c.tf_tensor_id AND m.execution_id <> c.execution_id
LEFT JOIN strays AS x ON x.execution_id = if(m.has_nonfinite IS NULL, m.execution_id, NULL)
-- Of alternatives the one that ran last holds, and what a loop began with only before its second turn.
QUALIFY c.choice = 'all' OR c.taker IS DISTINCT FROM lag(c.taker) OVER (
    ORDER BY c.taker, s.tensor_id IS NULL, s.turn <> coalesce(c.likely_turn, -1), c.choice = 'outer',
             NOT c.is_argument, if(c.choice = 'outer', c.lag, 0) DESC,
             if(c.choice = 'current', c.turn_start, s.tensor_id) DESC, m.tensor_id,
             c.choice IS NOT NULL, c.source_op_id);
