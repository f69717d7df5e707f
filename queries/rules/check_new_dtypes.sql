-- title: Ops whose dtype is not what it was in the baseline
-- use: A rule of `check --baseline`, for a slip into float64 or float16.
-- needs: dtype

SELECT op_type, op_name, file_path, line, code, 'warning' AS severity,
       format('It gives {}, where {} gave {} ({:,} such in all). Cast the input that brings the new '
              || 'dtype, or record a new baseline.',
              after, $baseline, before, count(*) OVER (PARTITION BY before, after)) AS message
FROM internal.own_changes($baseline, $run)
WHERE change = 'dtype'
QUALIFY row_number() OVER (PARTITION BY before, after, file_path, line ORDER BY op_id) = 1
ORDER BY op_id;
