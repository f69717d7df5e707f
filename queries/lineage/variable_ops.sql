-- title: An op that makes, reads or writes a variable
-- like: internal.variable_links
-- column: variable_id | TensorFlow's id of the variable's handle. It is negative for a variable of
--   a Session, and for one that a nested function uses and the dump does not identify.

SELECT run_id, variable_id, op_id, access, call_op_id, argument FROM internal.variable_links;
