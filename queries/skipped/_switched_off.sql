-- title: Under control flow v1, the ops on a side of a Switch that was never taken

WITH RECURSIVE ops AS MATERIALIZED (
    SELECT op_id, op_type, op_id NOT IN (SELECT op_id FROM internal.silent_ops($run)) AS has_trace
    FROM internal.op_links WHERE run_id = internal.run_named($run)
),
inputs AS MATERIALIZED (
    SELECT e.op_id, e.position, e.source_op_id, e.source_slot, o.op_type, o.has_trace
    FROM internal.edge_links AS e JOIN ops AS o USING (op_id)
    WHERE e.run_id = internal.run_named($run) AND e.kind = 'input' AND e.position IS NOT NULL
),
-- The Switches of one branching or loop all take the same op as their condition.
sides(control_op_id, side, op_id, has_trace) AS (
    SELECT c.source_op_id, i.source_slot, i.op_id, i.has_trace
    FROM inputs AS c JOIN inputs AS i ON i.source_op_id = c.op_id
    WHERE internal.is_switch_op(c.op_type) AND c.position = 1 AND i.op_type <> 'Merge'
    UNION
    SELECT s.control_op_id, s.side, i.op_id, i.has_trace
    FROM sides AS s JOIN inputs AS i ON i.source_op_id = s.op_id
    WHERE i.op_type <> 'Merge'
),
taken AS (SELECT DISTINCT control_op_id, side FROM sides WHERE has_trace),
witnessed AS (
    SELECT DISTINCT control_op_id, side
    FROM sides SEMI JOIN internal.witnesses($run) USING (op_id)
    SEMI JOIN internal.silent_sources($run) USING (op_id)
)
SELECT DISTINCT ON (s.op_id) s.op_id, s.control_op_id,
       CASE WHEN c.op_type = 'LoopCond' THEN 'body' ELSE ['false', 'true'][s.side + 1] END AS part
FROM sides AS s SEMI JOIN witnessed USING (control_op_id, side)
ANTI JOIN taken USING (control_op_id, side)
JOIN ops AS c ON c.op_id = s.control_op_id
-- The condition was evaluated, and not only left out of the fetches.
WHERE CASE WHEN c.op_type = 'LoopCond'
           THEN s.side = 1 AND c.op_id IN (
               SELECT i.op_id FROM inputs AS i JOIN ops AS o ON o.op_id = i.source_op_id WHERE o.has_trace)
           ELSE c.op_id IN (SELECT control_op_id FROM taken) END
ORDER BY s.op_id, s.control_op_id;
