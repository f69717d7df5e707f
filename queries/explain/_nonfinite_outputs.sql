-- title: The non-finite eager tensors of a run, and what became of each

WITH ops AS MATERIALIZED (
    SELECT o.op_id, o.function_name IS NOT NULL AS is_call, NOT internal.is_observing_op(o.op_type) AS uses,
           uses AND NOT internal.is_comparing_op(o.op_type) AS uses_up,
           internal.is_loss_like_op(o.op_type) AS is_total, internal.is_dataset_op(o.op_type) AS is_dataset,
           o.op_id IN (SELECT v.op_id FROM internal.variable_links AS v
                       WHERE v.run_id = $run_id AND v.access = 'write' AND NOT v.is_initial) AS writes
    FROM internal.op_links AS o WHERE o.run_id = $run_id AND o.kind = 'eager'
),
executed AS MATERIALIZED (
    SELECT e.execution_id, e.input_tensor_ids, ops.*
    FROM internal.executions AS e JOIN internal.execution_links AS k USING (execution_id)
    JOIN ops USING (op_id)
    WHERE e.run_id = $run_id AND k.run_id = $run_id
),
uses AS (
    SELECT tf_tensor_id, bool_or(uses) AS is_used, bool_or(uses_up) AS is_used_up,
           min(execution_id) FILTER (writes) AS write_id, min(op_id) FILTER (writes) AS write_op_id,
           min(execution_id) FILTER (is_dataset) AS dataset_id
    FROM (SELECT *, unnest(input_tensor_ids) AS tf_tensor_id FROM executed)
    GROUP BY tf_tensor_id
),
made AS (
    SELECT o.tensor_id, o.execution_id, o.position, o.tf_tensor_id, e.op_id, u.write_id, u.write_op_id,
           u.dataset_id,
           internal.nonfinite_kinds(o.has_nonfinite, o.nan_count, o.pos_inf_count, o.neg_inf_count)
               AS kinds,
           coalesce(o.rank = 0, o.element_count = 1, e.is_total) AS is_scalar,
           -- A loss stays a result when it is compared with the best so far.
           if(is_scalar AND (e.is_call OR e.is_total), u.is_used_up, u.is_used) AS is_own_taken,
           -- A summary without a slot may belong to any output of its execution.
           if(o.position IS NULL, bool_or(u.is_used) OVER (PARTITION BY o.execution_id), false)
               AS is_sibling_taken,
           -- The program uses this op's output again later, as after an update that it skipped.
           max(if(u.is_used, o.tensor_id, 0)) OVER (PARTITION BY e.op_id, o.position) > o.tensor_id
               AS is_skipped
    FROM internal.outputs AS o JOIN executed AS e USING (execution_id)
    LEFT JOIN uses AS u USING (tf_tensor_id)
    WHERE o.run_id = $run_id
),
bad AS (
    SELECT *, (is_own_taken OR is_sibling_taken OR is_skipped AND NOT is_scalar) IS NOT true
                  AS is_left_over,
           (kinds, is_left_over) IS DISTINCT FROM lag((kinds, is_left_over)) OVER (
               PARTITION BY op_id, position ORDER BY tensor_id) AS is_change
    FROM made
    QUALIFY kinds > 0
)
-- Of what an op does again and again, only the first few times are worth a look.
SELECT tensor_id, execution_id, op_id, tf_tensor_id, is_scalar, is_left_over,
       is_change AND row_number() OVER (
           PARTITION BY op_id, position, kinds, is_left_over, is_change ORDER BY tensor_id) <= 4
           AS is_onset,
       if(row_number() OVER (PARTITION BY op_id, kinds, write_op_id ORDER BY tensor_id) = 1,
          write_id, NULL) AS write_id,
       dataset_id
FROM bad;
