-- title: The dtype, shape and device of the first tensor of each output of each node

SELECT run_id, node_id, slot, step, dtype, rank, shape, element_count,
       -- Eager ops and graphs spell one device in different ways.
       nullif(regexp_extract(upper(device_name), '[A-Z_]+:\d+$'), '') AS device
FROM internal.node_firsts($run_ids)
QUALIFY row_number() OVER (PARTITION BY run_id, node_id, slot ORDER BY step, device, tensor_id) = 1;
