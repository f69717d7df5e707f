-- title: The ranks and sizes that each output of a run was seen to have

SELECT DISTINCT op_id, output_slot, rank, element_count
FROM internal.rule_tensors($run) WHERE rank IS NOT NULL;
