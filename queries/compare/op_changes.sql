-- title: The ops that were added or removed, or whose dtype, shape or device changed
-- use: To see what an edit did to the program, whatever it did to names and lines.
-- like: first_divergence
-- column: change | added, removed, dtype, shape or device.
-- column: op_id | The op: in the baseline if it was removed, else in the candidate.
-- column: before | The dtype, shape or device of its first tensor in the baseline.
-- column: after | That in the candidate.

WITH matches AS (FROM internal.node_pairs(internal.run_named($baseline), [internal.run_named($candidate)]))
SELECT * EXCLUDE (node_id, is_library)
FROM internal.node_changes(internal.run_named($baseline), internal.run_named($candidate), 'matches')
ORDER BY list_position(['added', 'removed', 'dtype', 'shape', 'device'], change), node_id;
