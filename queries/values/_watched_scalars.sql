-- title: The scalar results that some watched runs noted
-- column: place | Orders them as they came.

WITH lines AS (
    SELECT a.run_id, a.event_id, a.key, unnest(string_split(a.value, chr(10))) AS line,
           generate_subscripts(string_split(a.value, chr(10)), 1) AS number
    FROM internal.annotations AS a
    WHERE a.run_id IN (SELECT unnest($run_ids)) AND a.kind = 'scalars'
)
SELECT run_id, try_cast(split_part(line, ' ', 1) AS BIGINT) AS step, key AS function_name,
       try_cast(split_part(line, ' ', 2) AS INTEGER) AS position,
       try_cast(split_part(line, ' ', 3) AS DOUBLE) AS value, [event_id, number] AS place
FROM lines;
