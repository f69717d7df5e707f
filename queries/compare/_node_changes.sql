-- title: The nodes that only one run has, and the matched ones whose dtype, shape or device changed

WITH nodes AS MATERIALIZED (
    SELECT * FROM internal.nodes([$baseline_id, $candidate_id])
), pairs AS MATERIALIZED (
    SELECT p.* FROM query_table($matches) AS p
    JOIN nodes AS c ON c.run_id = $candidate_id AND c.node_id = p.node_id
    JOIN nodes AS b ON b.run_id = $baseline_id AND b.node_id = p.baseline_node
    WHERE b.node_type = c.node_type
), forms AS MATERIALIZED (
    SELECT * FROM internal.node_forms([$baseline_id, $candidate_id])
), aspects AS (
    SELECT p.node_id, unnest(['dtype', 'shape', 'device']) AS change,
           unnest([b.dtype, CASE
               WHEN b.step <> c.step THEN NULL
               WHEN b.shape[1] + c.shape[1] IS NOT NULL THEN b.shape::VARCHAR
               ELSE 'rank ' || b.rank || ', size ' || b.element_count END, b.device]) AS before,
           unnest([c.dtype, CASE
               WHEN b.shape[1] + c.shape[1] IS NOT NULL THEN c.shape::VARCHAR
               ELSE 'rank ' || c.rank || ', size ' || c.element_count END, c.device]) AS after
    FROM pairs AS p
    JOIN forms AS c ON c.run_id = $candidate_id AND c.node_id = p.node_id
    -- One key, or DuckDB may first pair all outputs of one slot.
    JOIN forms AS b ON b.run_id = $baseline_id AND hash(b.node_id, b.slot) = hash(p.baseline_node, c.slot)
), changes AS (
    SELECT DISTINCT $candidate_id AS run_id, * FROM aspects WHERE before <> after
    UNION ALL BY NAME
    SELECT run_id, node_id, 'added' AS change FROM nodes
    WHERE run_id = $candidate_id AND node_id NOT IN (SELECT node_id FROM pairs)
    UNION ALL BY NAME
    SELECT run_id, node_id, 'removed' AS change FROM nodes
    WHERE run_id = $baseline_id AND node_id NOT IN (SELECT baseline_node FROM pairs)
), sampling AS (
    SELECT EXISTS (FROM internal.sampled_runs WHERE run_id IN ($baseline_id, $candidate_id)) AS is_sampled
)
SELECT c.change, n.op_id, n.op_type, n.op_name, n.function_name, n.file_path, n.line, n.code,
       n.is_gradient, c.before, c.after, node_id, n.is_library
FROM changes AS c JOIN nodes AS n USING (run_id, node_id), sampling
-- A watched run lacks most eager ops, so those that it has may be matched with others.
WHERE NOT (is_sampled AND n.op_id IN (SELECT op_id FROM internal.execution_links WHERE run_id = n.run_id))
  AND (c.before IS NOT NULL
       -- Only `tfdbg-sql record` writes an _EagerConst, and a function's own ops speak for its call.
       OR n.op_type <> '_EagerConst' AND NOT (n.node_type = 'call' AND n.graph_id IS NOT NULL)
       -- It also lacks the calls by which its functions are matched.
       AND NOT (is_sampled AND EXISTS (FROM nodes AS o WHERE o.run_id <> n.run_id
                                       AND (o.op_type, o.op_name) = (n.op_type, n.op_name))));
