-- title: A row if the circular buffer dropped the first executions

-- A frame is written when it is first used, and is never dropped. So one that is older than the
-- first execution, and belongs neither to that nor to a graph op, is left from a lost execution.
WITH first_kept AS (
    SELECT min(e.wall_time) AS wall_time, arg_min(e.stack_id, e.wall_time) AS stack_id,
           count(*) AS kept
    FROM internal.executions AS e
    WHERE e.run_id = internal.run_named($run)
),
known_stacks AS (
    SELECT o.stack_id FROM internal.ops AS o WHERE o.run_id = internal.run_named($run)
    UNION
    SELECT stack_id FROM first_kept
),
known_frames AS (
    SELECT unnest(s.frame_ids) AS frame_id
    FROM internal.stacks AS s SEMI JOIN known_stacks USING (stack_id)
    WHERE s.run_id = internal.run_named($run)
)
SELECT DISTINCT k.kept
FROM internal.frames AS f ANTI JOIN known_frames USING (frame_id), first_kept AS k
WHERE f.run_id = internal.run_named($run) AND f.wall_time < k.wall_time
  -- Threads can leave such a frame too, and a buffer's size is a round number.
  AND (k.kept % 10 = 0 OR k.kept & (k.kept - 1) = 0) AND k.kept >= 10;
