-- title: A function that is traced more often than in the baseline
-- use: A rule of `check --baseline`, for retracing that is too rare for the rule of that name.

WITH before AS (
    SELECT function_name, count(DISTINCT compiled_name) AS trace_count
    FROM internal.rule_traced_calls($baseline)
    GROUP BY function_name
),
traces AS (
    SELECT *, dense_rank() OVER (PARTITION BY function_name ORDER BY traced_at) AS nth
    FROM (SELECT *, min(first_call) OVER (PARTITION BY compiled_name) AS traced_at
          FROM internal.rule_traced_calls($run))
    WHERE first_call = traced_at
)
SELECT function_name AS op_name, arg_min(step, nth) AS step, arg_min(file_path, nth) AS file_path,
       arg_min(line, nth) AS line, arg_min(code, nth) AS code, 'warning' AS severity,
       format('{} was traced {} times, and in {} only {}. Pass tensors of one shape and dtype, or '
              || 'give tf.function an input_signature.',
              function_name, max(nth), $baseline, b.trace_count) AS message
FROM traces JOIN before AS b USING (function_name)
WHERE nth > b.trace_count
GROUP BY function_name, b.trace_count
ORDER BY function_name;
