-- title: The nodes from which a difference can have reached a result, or the signal where the runs part
-- param: outcomes VARCHAR | The name of the caller's rows of `node_outcomes`.
-- param: partings VARCHAR | That of its rows of `partings`.
-- column: is_first | Whether it has no suspect among its inputs.

-- A node that agrees clears all that lies behind it. One that was not compared clears nothing, and
-- one whose order is not known clears all but a change of order.
WITH RECURSIVE compared AS MATERIALIZED (
    SELECT candidate_id, node_id, bool_and(o.sees_order) AS sees_order,
           bool_or(o.difference IS NOT NULL AND o.episode_at <= coalesce(p.ended_at, o.episode_at)) AS differs,
           differs AND bool_or(o.difference IS NOT NULL AND o.is_reordered) IS true AS is_reordered
    FROM query_table($outcomes) AS o LEFT JOIN query_table($partings) AS p USING (candidate_id)
    WHERE o.compared_by IN ('values', 'statistics')
    GROUP BY candidate_id, node_id
), outputs AS MATERIALIZED (
    SELECT s.candidate_id, s.op_id, bool_or(s.op_id = p.op_id) AS is_parting,
           NOT bool_or((s.is_new OR s.difference IS NOT NULL) AND s.begun_at <= coalesce(p.begun_at, s.begun_at)) AS agrees
    FROM query_table($signals) AS s LEFT JOIN query_table($partings) AS p USING (candidate_id)
    WHERE s.op_id IS NOT NULL AND s.mean IS NOT NULL GROUP BY s.candidate_id, s.op_id
), marks AS MATERIALIZED (
    SELECT candidate_id, node_id, bool_and(agrees) AS agrees, bool_or(is_parting) AS is_parting
    FROM (SELECT run_id AS candidate_id, node_id, unnest(op_ids) AS op_id FROM internal.node_rows($candidate_ids))
    JOIN outputs USING (candidate_id, op_id) GROUP BY ALL
), open AS MATERIALIZED (
    SELECT n.run_id AS candidate_id, n.node_id, n.op_ids,
           list_concat([given[1] FOR given IN n.inputs], n.writer_ids) AS sources, a.differs, a.is_reordered,
           n.is_result OR m.is_parting OR p.op_id IS NULL AND n.phase = CASE p.kind
               WHEN 'loss' THEN 'loss' WHEN 'metric' THEN 'metric' ELSE if(p.kind IS NULL, NULL, 'update') END AS is_start
    FROM internal.nodes($candidate_ids) AS n
    LEFT JOIN compared AS a ON (a.candidate_id, a.node_id) = (n.run_id, n.node_id)
    LEFT JOIN marks AS m ON (m.candidate_id, m.node_id) = (n.run_id, n.node_id)
    LEFT JOIN query_table($partings) AS p ON p.candidate_id = n.run_id
    WHERE (m.agrees IS NOT true OR n.is_result) AND (a.differs OR NOT a.sees_order) IS NOT false
), edges AS MATERIALIZED (
    SELECT e.*, o.differs, o.is_reordered
    FROM (SELECT candidate_id, node_id, unnest(sources) AS source_id FROM open) AS e
    JOIN open AS o ON (o.candidate_id, o.node_id) = (e.candidate_id, e.source_id)
), reached(candidate_id, node_id, is_cleared) AS (
    SELECT candidate_id, node_id, false FROM open WHERE is_start AND differs IS NOT false
    UNION
    SELECT candidate_id, e.source_id, coalesce(NOT e.differs, is_cleared)
    FROM reached JOIN edges AS e USING (candidate_id, node_id)
    WHERE (is_cleared AND e.differs AND NOT e.is_reordered) IS NOT true
)
SELECT candidate_id, node_id, op_ids,
       (candidate_id, node_id) NOT IN (SELECT (candidate_id, node_id) FROM edges WHERE differs IS NOT false) AS is_first
FROM open SEMI JOIN (FROM reached WHERE NOT is_cleared) AS r USING (candidate_id, node_id);
