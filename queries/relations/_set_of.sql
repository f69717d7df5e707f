-- title: The file set in which a position stands
-- kind: scalar
-- param: event_id BIGINT | A position; see tfdbg_sql/store/positions.py.

($event_id >> 43) << 43;
