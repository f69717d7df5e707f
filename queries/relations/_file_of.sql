-- title: The file in which a position stands
-- kind: scalar
-- param: event_id BIGINT | A position; see tfdbg_sql/store/positions.py.

internal.set_of($event_id) + ($event_id & 7);
