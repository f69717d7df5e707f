-- title: The dtype, shape and device of the first tensor of each output of each node
-- param: run_ids INTEGER[] | The runs.

SELECT run_id, node_id, slot, step, dtype, rank, shape, element_count,
       -- Eager ops and graphs spell one device in different ways.
       nullif(regexp_extract(upper(device_name), '[A-Z_]+:\d+$'), '') AS device
FROM (
    SELECT run_id, s.node_id, s.slot, s.device_name, t.tensor_id, t.step, t.dtype, t.rank, t.shape,
           t.element_count
    FROM internal.node_sites($run_ids) AS s
    JOIN internal.traces AS t USING (run_id, site_id) WHERE t.tensor_id = t.site_id
    UNION ALL
    SELECT run_id, node_id, slot, device_name, tensor_id, step, dtype, rank, shape, element_count
    FROM internal.node_outputs($run_ids)
)
QUALIFY row_number() OVER (PARTITION BY run_id, node_id, slot ORDER BY step, device, tensor_id) = 1;
