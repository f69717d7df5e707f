-- title: The health of one function's ops in each span of steps
-- use: To see where non-finite values begin, and how they spread.
-- needs: has_nonfinite
-- param: function VARCHAR = NULL | The outermost function. Default: the code outside any.
-- param: first_step BIGINT = 0 | The step at which the first span begins.
-- param: last_step BIGINT = NULL | The last step to look at.
-- param: span BIGINT = 1 | Steps in a span.
-- param: top INTEGER = 24 | Most ops to return.
-- param: skip BIGINT = 0 | Ops to leave out before them.
-- param: gradients BOOLEAN = true | Whether to count the ops of gradients too.
-- column: position | The op's rank, from 1: in the order in which they went non-finite, then the
--   rest as they first ran. At most three come before explain's origin. 0 is all ops together.
-- column: file_path | The user's file that made the op; for a gradient, its forward op.
-- column: step | The first step of the span.
-- column: magnitude | The largest finite absolute value in them.
-- column: tensor_id | The first non-finite one of them, or else the first; NULL at position 0.
-- column: op_count | Ops on all pages together.

WITH cells AS MATERIALIZED (
    SELECT t.op_id, t.step - (t.step - $first_step) % $span AS step, count(*) AS tensor_count,
           count(t.has_nonfinite) AS checked_count,
           count(*) FILTER (t.has_nonfinite) AS nonfinite_count,
           sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count,
           greatest(max(t.max_value), -min(t.min_value)) AS magnitude,
           min(t.wall_time) AS began, min(t.tensor_id) AS first_id,
           min(t.wall_time) FILTER (t.has_nonfinite) AS went_bad,
           min(t.tensor_id) FILTER (t.has_nonfinite) AS first_bad_id
    FROM internal.tensors_of($run) AS t
    WHERE t.function_name IS NOT DISTINCT FROM $function
      AND ($gradients OR t.is_gradient IS NOT true)
      AND t.step >= $first_step AND ($last_step IS NULL OR t.step <= $last_step)
    GROUP BY 1, 2
),
ops AS (
    SELECT c.op_id, min(c.went_bad) AS went_bad, min(c.began) AS began,
           coalesce(min(c.first_bad_id), min(c.first_id)) AS first_id,
           c.op_id = (SELECT o.op_id FROM main.origins AS o WHERE o.run = $run) AS is_origin
    FROM cells AS c
    WHERE c.op_id IS NOT NULL
    GROUP BY c.op_id
),
in_order AS (
    SELECT op_id, is_origin, went_bad IS NULL AS stayed_finite,
           row_number() OVER (ORDER BY went_bad, if(stayed_finite, began, NULL), first_id) AS turn
    FROM ops
),
-- A program full of masks must not push the origin off the first page.
ranked AS (
    SELECT op_id, row_number() OVER (
        ORDER BY is_origin IS NOT true AND stayed_finite,
                 coalesce(turn > 3 AND turn < (SELECT min(turn) FROM in_order WHERE is_origin), false),
                 turn) AS position
    FROM in_order
),
shown AS (
    SELECT r.position, o.op_id, o.op_name, o.op_type, o.file_path, o.line, c.step, c.tensor_count,
           c.checked_count, c.nonfinite_count, c.nan_tensor_count, c.magnitude,
           coalesce(c.first_bad_id, c.first_id) AS tensor_id, o.is_gradient
    FROM ranked AS r
    JOIN cells AS c USING (op_id)
    JOIN internal.ops_of($run) AS o USING (op_id)
    WHERE r.position > $skip AND r.position <= $skip + $top
    UNION ALL BY NAME
    SELECT 0 AS position, c.step, sum(c.tensor_count)::BIGINT AS tensor_count,
           sum(c.checked_count)::BIGINT AS checked_count,
           sum(c.nonfinite_count)::BIGINT AS nonfinite_count,
           sum(c.nan_tensor_count)::BIGINT AS nan_tensor_count, max(c.magnitude) AS magnitude
    FROM cells AS c
    GROUP BY c.step
)
SELECT s.* EXCLUDE (is_gradient), (SELECT count(*) FROM ops) AS op_count, s.is_gradient
FROM shown AS s
ORDER BY s.position, s.step;
