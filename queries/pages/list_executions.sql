-- title: A page of a run's eager ops and calls, in the order in which they ran
-- use: To follow what the program did from Python, and to pick a call.
-- like: executions
-- param: search VARCHAR = NULL | Words that the op's type, file:line or source text must all hold.
-- param: step BIGINT = NULL | Only this step.
-- param: nonfinite BOOLEAN = false | Only those with a tensor that holds a NaN or an infinity.
-- param: top INTEGER = 100 | Most rows to return.
-- column: seconds | Since the run's first execution.
-- column: tensor_count | Its outputs, and for a call also the tensors traced during it.

WITH ran AS (
    SELECT e.*, e.wall_time - min(e.wall_time) OVER () AS seconds
    FROM main.executions AS e
    WHERE e.run_id = internal.run_named($run)
),
made AS (
    SELECT t.execution_id, count(*) AS tensor_count, count(t.has_nonfinite) AS checked_count,
           count(*) FILTER (t.has_nonfinite) AS nonfinite_count,
           sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count
    FROM internal.tensors_of($run) AS t
    GROUP BY t.execution_id
)
SELECT e.execution_id, e.seconds, e.step, e.op_type, e.function_name, e.file_path, e.line, e.code,
       coalesce(m.tensor_count, 0) AS tensor_count, coalesce(m.checked_count, 0) AS checked_count,
       coalesce(m.nonfinite_count, 0) AS nonfinite_count, m.nan_tensor_count,
       count(*) OVER () AS match_count
FROM ran AS e
LEFT JOIN made AS m USING (execution_id)
WHERE ($step IS NULL OR e.step = $step) AND (NOT $nonfinite OR m.nonfinite_count > 0)
  AND ($search IS NULL
       OR e.op_id IN (SELECT o.op_id FROM internal.ops_matching($run, $search) AS o))
ORDER BY e.wall_time, e.execution_id
LIMIT $top OFFSET $skip;
