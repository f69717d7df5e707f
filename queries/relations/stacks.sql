-- title: A frame of a distinct stack
-- like: source_files
-- column: stack_id | The stack.
-- column: depth | 0 for the outermost frame.
-- column: frame_id | The frame, in stack_frames.

SELECT run_id, stack_id, unnest(range(len(frame_ids))) AS depth, unnest(frame_ids) AS frame_id,
       host_name
FROM internal.stacks;
