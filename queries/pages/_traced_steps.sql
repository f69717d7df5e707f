-- title: The steps in which a run's layers have an output or norms, for each way in which they were called

SELECT split, list(DISTINCT step ORDER BY step) AS steps, list_distinct(list(function_name)) AS functions
FROM (SELECT k.split, t.step, coalesce(t.function_name, '-') AS function_name
      FROM internal.signal_links AS k JOIN internal.tensors_of($run) AS t USING (run_id, op_id, output_slot)
      WHERE k.kind = 'output' AND k.split <> 'build'
      UNION ALL
      SELECT 'train', step, NULL FROM internal.weight_links WHERE run_id = internal.run_named($run) AND layer_path IS NOT NULL)
WHERE step IS NOT NULL
GROUP BY split
ORDER BY list_position(['train', 'call', 'predict', 'evaluate'], split);
