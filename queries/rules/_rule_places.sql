-- title: The place of each tensor of a run

SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id
FROM internal.placed_tensors($run);
