-- title: The byte offset of a position within its file
-- kind: scalar
-- param: event_id BIGINT | A position; see tfdbg_sql/store/positions.py.

($event_id - internal.set_of($event_id)) >> 3;
