-- title: The place of each part of a run, as a finding has it

SELECT part_id, op_type, op_name, first_step AS step, lane AS iteration, file_path, line, code,
       tensor_id, layer, layer_path, layer_class, phase
FROM internal.parts($run);
