-- title: Which layer takes the output of which
-- use: To draw the model. An end is a layer without others inside, or a join: an op between layers
--   at which the outputs of several meet, such as the sum of a skip connection.
-- like: layers
-- param: split VARCHAR = 'train' | train, evaluate, predict or call. If the run has no such calls, all count.
-- column: source_path | The `layer_path` of the source. For a join, that of the layer around it.
-- column: source_join | If the source is a join, its number.
-- column: layer_path | The same of the end that takes it.
-- column: taker_join | If that is a join, its number.
-- column: op_type | The type of that join's op.

WITH RECURSIVE outer_paths AS MATERIALIZED (
    SELECT regexp_replace(layer_path, '/?[^/]*$', '') FROM internal.layer_links WHERE run_id = internal.run_named($run)
), forward AS MATERIALIZED (
    SELECT o.*, g.root_graph_id FROM internal.ops_of($run) AS o
    LEFT JOIN internal.graph_links AS g ON g.run_id = internal.run_named($run) AND g.graph_id = o.graph_id
    WHERE NOT is_gradient AND (phase = 'forward' OR phase IS NULL AND layer_path IS NULL)
), functions AS MATERIALIZED (
    -- Validation passes over a Dropout, which must not look like a skip connection.
    SELECT DISTINCT hash(root_graph_id) FROM internal.signal_links AS k JOIN forward USING (op_id)
    WHERE k.run_id = internal.run_named($run) AND k.kind = 'output' AND k.split = $split
), ops AS MATERIALIZED (
    SELECT op_id, op_type, layer_path, coalesce(layer_path NOT IN (FROM outer_paths), false) AND layer_path IS NOT NULL AS is_inner
    FROM forward WHERE hash(root_graph_id) IN (FROM functions) OR layer_path IS NULL OR NOT EXISTS (FROM functions)
), edges AS MATERIALIZED (
    SELECT DISTINCT e.source_op_id, o.* FROM internal.edge_links AS e JOIN ops AS o USING (op_id)
    WHERE e.run_id = internal.run_named($run)
), carried(op_id, path) AS (
    SELECT op_id, layer_path FROM ops WHERE is_inner
    UNION
    SELECT e.op_id, c.path FROM carried AS c JOIN edges AS e ON e.source_op_id = c.op_id WHERE NOT e.is_inner
), carriers AS MATERIALIZED (
    SELECT op_id, list_sort(list(path)) AS paths FROM carried GROUP BY op_id
), hops AS MATERIALIZED (
    SELECT DISTINCT s.paths AS source, t.paths AS taker, e.is_inner
    FROM edges AS e JOIN carriers AS s ON s.op_id = e.source_op_id JOIN carriers AS t ON t.op_id = e.op_id
    WHERE s.paths <> t.paths
), ends AS MATERIALIZED (
    -- The layers that it carries name a join, so that each trace of the model has the same ones.
    SELECT paths, if(len(paths) = 1, paths[1], arg_min(layer_path, op_id)) AS path,
           if(len(paths) = 1, NULL, row_number() OVER (ORDER BY len(paths) = 1, min(op_id))) AS number,
           if(len(paths) = 1, NULL, arg_min(op_type, op_id)) AS op_type
    FROM carriers JOIN ops USING (op_id) GROUP BY paths
)
SELECT DISTINCT s.path AS source_path, s.number AS source_join, t.path AS layer_path, t.number AS taker_join, t.op_type
FROM hops AS h JOIN ends AS s ON s.paths = h.source JOIN ends AS t ON t.paths = h.taker
-- Outside all layers, only what leads to one belongs to the model.
WHERE t.path IS NOT NULL OR EXISTS (FROM hops AS later WHERE later.is_inner AND list_has_all(later.source, t.paths))
ORDER BY ALL;
