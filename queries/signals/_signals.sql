-- title: What the models of some runs mean, step by step: data, outputs, losses, gradients and updates
-- column: begun_at | A time that orders the steps of all splits.
-- column: ended_at | One by which the step is over.
-- column: rank | The order of its kind within a step.

WITH norms AS MATERIALIZED (FROM internal.signal_norms($run_ids)),
measured AS MATERIALIZED (
    FROM (FROM internal.signal_tensors($run_ids)
          UNION ALL BY NAME FROM norms
          UNION ALL BY NAME FROM internal.signal_finals('norms')
          UNION ALL BY NAME FROM internal.signal_training($run_ids)
          UNION ALL BY NAME FROM internal.signal_scalars($run_ids))
    WHERE mean IS NOT NULL OR nonfinite_count IS NOT NULL
), times AS (
    SELECT run_id, split, step, max(wall_time) AS ended_at,
           min(min(wall_time)) OVER (PARTITION BY run_id, replace(split, 'validation', 'train') ORDER BY step DESC) AS begun_at
    FROM measured GROUP BY run_id, split, step
)
SELECT s.* REPLACE (coalesce(turn, 1) AS turn, coalesce(stem, name) AS stem, coalesce(layer_path, '') AS layer_path,
                    coalesce(owner_path, layer_path, '') AS owner_path),
       -- A watched run notes its batches late, but they came before their validation.
       if(s.split = 'validation', wall_time, t.begun_at) AS begun_at, t.ended_at,
       list_position(['input', 'weight', 'output', 'target', 'loss', 'trained', 'gradient', 'rate', 'update', 'new_weight', 'metric',
                      'final_weight'], kind) AS rank
FROM measured AS s JOIN times AS t ON t.run_id = s.run_id AND t.split = s.split AND t.step IS NOT DISTINCT FROM s.step;
