-- title: An intact record that holds no event of a known kind
-- column: payload | The record's bytes.

SELECT run_id, payload, wall_time, event_step
FROM internal.unknown_events;
