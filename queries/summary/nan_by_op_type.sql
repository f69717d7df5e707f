-- title: Op types that produced NaN
-- use: To see how far NaNs spread, once you know where they began.
-- needs: nan_count
-- param: top INTEGER = 20 | Most rows to return.
-- column: tensor_count | Outputs that hold at least one NaN.

SELECT t.op_type, count(*) AS tensor_count
FROM internal.tensors_of($run) AS t
WHERE t.nan_count > 0
GROUP BY t.op_type
ORDER BY tensor_count DESC, t.op_type
LIMIT $top;
