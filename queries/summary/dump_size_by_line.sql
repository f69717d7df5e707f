-- title: The lines that make most of the dump, with an op_regex that would shrink it
-- use: Before recording a long run. An op that is left out can no longer be named as a cause.
-- param: top INTEGER = 10 | Most rows to return.
-- column: bytes | What the line's traces and executions take in the dump. Traces that
--   were written as one count alike.
-- column: share | Their part of all traces and executions, from 0 to 1.
-- column: record_count | How many they are.
-- column: op_type | The line's type of op whose omission would save most; NULL if none would.
-- column: op_regex | For enable_dump_debug_info: leaves out that type and those of the rows above.
-- column: saved_share | About the part of those bytes that it would save, on all lines.

WITH sizes AS MATERIALIZED (FROM internal.op_type_sizes($run)),
by_line AS (
    SELECT s.file_path, s.line, any_value(s.code) AS code, sum(s.bytes)::BIGINT AS bytes,
           sum(s.record_count)::BIGINT AS record_count,
           arg_min(s.op_type, (-s.avoidable_bytes, s.op_type)) FILTER (s.avoidable_bytes > 0) AS op_type
    FROM sizes AS s
    GROUP BY s.file_path, s.line
),
ranked AS (
    SELECT l.*, list_sort(list_distinct(list(l.op_type) OVER above)) AS left_out
    FROM by_line AS l
    WINDOW above AS (ORDER BY l.bytes DESC, l.file_path, l.line ROWS UNBOUNDED PRECEDING)
)
SELECT r.file_path, r.line, r.bytes, r.bytes / total.bytes AS share, r.record_count, r.op_type,
       '^(?!(' || nullif(array_to_string(r.left_out, '|'), '') || ')$)' AS op_regex,
       (SELECT sum(s.avoidable_bytes) FROM sizes AS s WHERE list_contains(r.left_out, s.op_type))
           / total.bytes AS saved_share,
       r.code
FROM ranked AS r, (SELECT sum(bytes) AS bytes FROM sizes) AS total
ORDER BY r.bytes DESC, r.file_path, r.line
LIMIT $top;
