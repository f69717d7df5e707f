-- title: The pairs that only their elements can decide, up to the first proven difference

SELECT tensor_id, blob_id, baseline_blob_id, dtype, element_count, atol, wall_time,
       min(wall_time) OVER (
           PARTITION BY counter_id, step, if(graph_id IS NULL, tensor_id, NULL)) AS episode_at
FROM internal.tensor_pairs($baseline_id, [$candidate_id], $outputs, p_rtol := $rtol, p_atol := $atol)
WHERE is_undecided OR difference IS NOT NULL
QUALIFY is_undecided
    AND episode_at <= coalesce(min(if(is_undecided, NULL, wall_time)) OVER (), episode_at)
ORDER BY episode_at, wall_time;
