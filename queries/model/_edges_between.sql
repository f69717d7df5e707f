-- title: The edges between the tensors of a stretch of a run

SELECT DISTINCT * FROM (
    SELECT tensor_id, position, source_tensor_id, kind, basis
    FROM internal.operands(internal.run_named($run), $since, $until, 'all')
    UNION ALL
    SELECT tensor_id, 0, unnest(write.tensor_ids), 'variable', 'inferred: by the last write'
    FROM internal.last_writes(internal.run_named($run), $since, $until)
    UNION ALL
    FROM internal.element_edges(internal.run_named($run))
    UNION ALL
    SELECT tensor_id, 0, source_tensor_id, kind, basis
    FROM internal.bridge_links WHERE run_id = internal.run_named($run)
)
WHERE tensor_id IS NOT NULL AND source_tensor_id IS NOT NULL;
