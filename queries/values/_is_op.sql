-- title: Whether an op's name is the one asked for, but for its scopes. Any is, if none was asked for
-- param: op_name VARCHAR | A recorded name.
-- param: wanted VARCHAR | A name, the name of a function that was called, or NULL.

$wanted IS NULL OR $op_name = $wanted OR ends_with($op_name, '/' || $wanted)
OR starts_with($op_name, '__inference_') AND rtrim($op_name, '0123456789')[13:-2] = $wanted;
