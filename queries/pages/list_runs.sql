-- title: A page of the runs, newest first, each with its verdict
-- use: To find a run by its name, mode, tags or origin.
-- like: runs
-- param: search VARCHAR = NULL | Words that the name, mode, tags (as key=value) or origin must all hold.
-- param: verdict VARCHAR = NULL | Only runs of which explain says this.
-- param: top INTEGER = 50 | Most rows to return.
-- param: skip BIGINT = 0 | Rows to leave out before them.
-- param: sort VARCHAR = NULL | Sort by run, verdict, started or a key of `figures`, and not newest first.
-- param: descending BOOLEAN = false | From the largest down.
-- column: verdict | What explain says: found, suspected, raised, clean or unknown.
-- column: op_type | Type of the op at which the harm began.
-- column: file_path | The user's file that made that op.
-- column: line | The line in it.
-- column: step | The step in which the harm began.
-- column: error_type | The type of the exception that ended the program.
-- column: layer | The layer of that op.
-- column: is_gradient | Whether the op is part of a gradient.
-- column: figures | Its results, settings and tags, as text. `run_columns` lists the keys.

WITH figures AS (
    SELECT run_id, map(list(name), list(value)) AS figures
    FROM (SELECT run_id, name, min(value) AS value FROM internal.run_figures GROUP BY ALL) GROUP BY run_id
), matching AS (
    SELECT r.name AS run, o.verdict, o.op_type, o.file_path, o.line, o.step, r.mode, r.trace_count,
           r.execution_count, r.tags, r.started_at, r.status, count(*) OVER () AS match_count,
           o.error_type, r.seen, o.layer, o.is_gradient, f.figures,
           CASE $sort::VARCHAR WHEN 'run' THEN r.name WHEN 'verdict' THEN o.verdict WHEN 'started' THEN r.started_at::VARCHAR
                ELSE f.figures[$sort::VARCHAR] END AS key
    FROM main.runs AS r LEFT JOIN main.origins AS o USING (run_id) LEFT JOIN figures AS f USING (run_id)
    WHERE ($verdict IS NULL OR o.verdict = $verdict)
      AND internal.has_words(concat_ws(
          ' ', r.name, r.mode, array_to_string([tag.key || '=' || tag.value FOR tag IN map_entries(r.tags)], ' '),
          o.op_type, o.error_type, o.layer, regexp_extract(o.file_path, '[^/\\]*$') || ':' || o.line), $search)
)
SELECT * EXCLUDE (key) FROM matching
ORDER BY key IS NULL, if($descending, NULL, (try_cast(key AS DOUBLE), key)), if($descending, (try_cast(key AS DOUBLE), key), NULL) DESC,
         started_at DESC, run
LIMIT $top OFFSET $skip;
