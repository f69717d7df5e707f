-- title: A row if the circular buffer dropped the first traces

-- The buffer's size is recorded nowhere, and a whole run can have exactly 1,000 traces by chance.
WITH calls AS MATERIALIZED (FROM internal.calls($run) WHERE function_name IS NOT NULL),
first_traced AS (
    SELECT * FROM calls WHERE trace_count > 0 ORDER BY execution_id LIMIT 1
),
earlier AS (
    SELECT count(*) FILTER (c.graph_id IN (
               SELECT s.graph_id FROM internal.sites AS s WHERE s.run_id = internal.run_named($run)
           )) AS of_traced_graphs,
           count(*) FILTER (c.graph_id <> '' AND c.num_outputs > 0) AS call_count
    FROM calls AS c, first_traced AS f
    WHERE c.execution_id < f.execution_id
),
first_call AS (
    SELECT bool_or(f.trace_count >= c.trace_count) AS is_whole
    FROM first_traced AS f JOIN calls AS c ON c.function_name = f.function_name
    WHERE c.execution_id > f.execution_id AND c.trace_count > 0
),
files AS (
    SELECT max(l.records_consumed) AS kept, bool_or(l.records_consumed = 1000) AS has_default_size
    FROM internal.ledger AS l
    WHERE l.run_id = internal.run_named($run) AND l.kind = 'graph_execution_traces'
)
SELECT files.kept, greatest(earlier.call_count, earlier.of_traced_graphs) AS call_count
FROM files, earlier, first_call
WHERE earlier.of_traced_graphs > 0
   OR files.has_default_size AND (earlier.call_count > 0 OR first_call.is_whole IS NOT true);
