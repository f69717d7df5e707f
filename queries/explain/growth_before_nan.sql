-- title: How the values grew in the steps before the origin
-- use: After an overflow, to find the step and the op at which the values left their usual range.
-- needs: max_value
-- like: origins
-- param: steps INTEGER = 8 | How many steps to look back.
-- column: op_name | Of the ops that grew at least a hundredfold over these steps, the first that
--   leapt, or else the one with the largest value. In the origin's step, only those before it count.
-- column: magnitude | The largest finite absolute value that this op made in the step.
-- column: leap | If its values jumped a thousandfold since the step before, by what factor.
-- column: tensor_id | That op's tensor.

WITH origin AS (
    SELECT o.run_id, o.step, t.wall_time, tensor_id
    FROM main.origins AS o LEFT JOIN internal.tensors_of($run) AS t USING (tensor_id)
    WHERE o.run_id = internal.run_named($run)
),
recent AS (
    SELECT t.*, greatest(abs(t.min_value), abs(t.max_value)) AS size
    FROM internal.placed_tensors($run) AS t
    WHERE t.max_value IS NOT NULL
      AND t.step BETWEEN (SELECT step - $steps FROM origin) AND (SELECT step FROM origin)
      AND (t.wall_time, t.tensor_id) < (SELECT (coalesce(wall_time, 'inf'), coalesce(tensor_id, 0)) FROM origin)
),
by_step AS (
    SELECT op_id, output_slot, step, max(size) AS size, arg_max(tensor_id, size) AS tensor_id,
           min(wall_time) AS wall_time
    FROM recent GROUP BY ALL
),
growing AS (
    -- Sizes below 1 count as 1: leaving zero is no leap.
    SELECT *, size / greatest(lag(size, 1, size) OVER steps, 1) AS factor
    FROM by_step
    WINDOW steps AS (PARTITION BY op_id, output_slot ORDER BY step)
    QUALIFY max(size) OVER (PARTITION BY op_id, output_slot)
            >= 100 * greatest(first_value(size) OVER steps, 1)
),
peaks AS (
    SELECT step, size AS magnitude, if(factor >= 1000, factor, NULL) AS leap, tensor_id
    FROM growing
    QUALIFY row_number() OVER (
        PARTITION BY step ORDER BY leap IS NULL, if(leap IS NULL, size, 0) DESC, wall_time, tensor_id) = 1
)
SELECT p.step, p.magnitude, p.leap, t.op_type, t.op_name, t.file_path, t.line, t.code, p.tensor_id
FROM peaks AS p JOIN recent AS t USING (tensor_id)
ORDER BY p.step;
