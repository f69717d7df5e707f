-- title: A variable's reads and writes over the steps
-- use: To see what a weight held, and what was added to it or assigned to it.
-- param: line INTEGER = NULL | Only the variables made at this line.
-- param: name VARCHAR = NULL | Only the variable of this name, with or without its scopes.
-- param: variable_id BIGINT = NULL | Only this one, from `variables`.
-- column: variable_id | The variable, in `variables`.
-- column: variable_name | Its name, if one was recorded.
-- column: variable_line | The line that made it.
-- column: access | read or write.
-- column: op_type | The op that reads or writes, such as AssignSubVariableOp.
-- column: tensor_id | The tensor that was read, or that the write took; NULL if it is not recorded.

WITH chosen AS (
    SELECT v.* FROM main.variables($run) AS v
    WHERE ($line IS NULL OR v.line = $line) AND internal.is_op(v.name, $name)
      AND ($variable_id IS NULL OR v.variable_id = $variable_id)
)
SELECT a.variable_id, v.name AS variable_name, v.line AS variable_line, a.access, a.step, o.op_type,
       o.op_name, o.file_path, o.line, t.value, t.min_value, t.max_value, t.mean, t.has_nonfinite,
       t.nan_count, t.pos_inf_count + t.neg_inf_count AS inf_count, t.element_count, a.tensor_id
FROM internal.variable_events(internal.run_named($run), '-inf'::DOUBLE, 'inf'::DOUBLE) AS a
JOIN chosen AS v USING (variable_id)
JOIN internal.ops_of($run) AS o USING (op_id)
LEFT JOIN internal.tensors_of($run) AS t USING (tensor_id)
ORDER BY abs(a.variable_id), a.moment, a.op_id, a.tensor_id;
