-- title: The rows of `op_changes`, but for Keras's own ops where that has built other graphs for the two runs

WITH ids AS MATERIALIZED (SELECT [internal.run_named($baseline), internal.run_named($candidate)] AS run_ids)
SELECT c.* FROM main.op_changes($baseline, $candidate) AS c
WHERE (SELECT count(DISTINCT (keras, grouping)) FILTER (keras IS NOT NULL) < 2 FROM internal.builds((SELECT run_ids FROM ids)))
   OR c.op_id IN (SELECT unnest(op_ids) FROM internal.node_links WHERE run_id = internal.run_named($candidate) AND NOT is_library);
