-- title: An op that makes, reads or writes a variable
-- column: variable_id | TensorFlow's id of the variable's handle. It is negative for a variable of
--   a Session, and for one that a nested function uses and the dump does not identify.
-- column: op_id | The op, as in tensors.
-- column: access | create, read or write.
-- column: call_op_id | For an op in a function, the call that passes the variable.
-- column: argument | Which input of that call, or of the eager op, the variable is.

SELECT run_id, variable_id, op_id, access, call_op_id, argument FROM internal.variable_links;
