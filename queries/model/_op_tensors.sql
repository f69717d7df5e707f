-- title: The tensors of known sites and of executions, with their op and health and no more
-- column: lane | A loop over layers runs one eager op for each in a step: this keeps them apart.

SELECT s.op_id, s.output_slot, 0 AS lane, t.*
FROM internal.traces AS t JOIN internal.site_links AS s USING (run_id, site_id)
UNION ALL BY NAME
SELECT k.op_id, t.position AS output_slot, k.iteration AS lane, k.step, t.*
FROM internal.outputs AS t JOIN internal.execution_links AS k USING (run_id, execution_id);
