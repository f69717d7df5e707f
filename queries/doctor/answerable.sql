-- title: Which kinds of question a run can answer
-- use: Before you trust an empty result, and to choose the mode of the next recording.
-- column: question | The kind of question.
-- column: answer | yes; partly, where part of the run is missing or unseen (doctor says which), or only
--   small tensors are kept; no.
-- column: remedy | Where the mode is why, how to record so that it can be answered.

WITH seen AS (
    SELECT count(*) > 0 AS ops, count(t.has_nonfinite) > 0 AS health, count(t.zero_count) > 0 AS signs,
           count(t.shape) > 0 AS shapes, count(t.max_value) > 0 AS sizes, count(t.blob_id) > 0 AS elements,
           count(t.element_count) > count(t.blob_id) AS lacks_elements
    FROM internal.tensors_of($run) AS t
),
questions AS (
    SELECT unnest([
        {'n': 1, 'is_recorded': ops, 'mode': 'FULL_HEALTH', 'question': 'Which ops ran, and from which line'},
        {'n': 2, 'is_recorded': health, 'mode': 'FULL_HEALTH', 'question': 'Where a NaN or an infinity began'},
        {'n': 3, 'is_recorded': signs, 'mode': 'FULL_HEALTH', 'question': 'Which units and gradients are zero'},
        {'n': 4, 'is_recorded': shapes, 'mode': 'FULL_NUMERICS', 'question': 'What shape a tensor had'},
        {'n': 5, 'is_recorded': sizes, 'mode': 'FULL_NUMERICS', 'question': 'Whether values grow, vanish or saturate'},
        {'n': 6, 'is_recorded': elements, 'mode': 'FULL_TENSOR', 'question': 'What exactly a tensor held'}
    ], recursive := true), lacks_elements
    FROM seen
),
limits AS (
    SELECT count(*) > 0 AS is_limited
    FROM main.doctor($run) AS d
    WHERE d.severity <> 'info' OR d.kind IN ('late_start', 'untraced_function', 'op_filter')
)
SELECT question, CASE WHEN NOT is_recorded THEN 'no' WHEN is_limited OR is_of_small THEN 'partly' ELSE 'yes' END AS answer,
       if(is_recorded AND NOT is_of_small, NULL, format('tfdbg-sql record --mode {} SCRIPT', mode)) AS remedy
FROM (SELECT *, mode = 'FULL_TENSOR' AND lacks_elements AS is_of_small FROM questions), limits
ORDER BY n;
