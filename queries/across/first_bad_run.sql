-- title: The first run in which each line went bad, and the edit that came before it
-- use: To find the commit that broke training. Runs are taken in the order of their start.
-- like: origins
-- column: run | The first run whose harmful NaN or infinity began at this line.
-- column: tags | Its labels, such as the commit.
-- column: previous_run | The run before it; NULL if there is none.
-- column: previous_verdict | What `explain` says of that run.
-- column: removed_lines | Lines of the user's source that only the run before has.
-- column: added_lines | Lines that only this run has.

WITH history AS (
    SELECT o.*, r.tags, r.number, lag(run_id) OVER by_start AS previous_id,
           lag(r.run) OVER by_start AS previous_run, lag(o.verdict) OVER by_start AS previous_verdict
    FROM internal.tagged_runs($tag) AS r JOIN main.origins AS o USING (run_id)
    WINDOW by_start AS (ORDER BY r.number)
), firsts AS MATERIALIZED (
    SELECT * FROM history WHERE verdict IN ('found', 'suspected')
    QUALIFY row_number() OVER (
        PARTITION BY internal.line_key(file_path, line, code) ORDER BY number) = 1
), edited AS (
    SELECT f.run_id, l.run_id = f.run_id AS is_added, l.file_path, l.line, l.code
    FROM (SELECT run_id, unnest([run_id, previous_id]) AS side FROM firsts WHERE previous_id IS NOT NULL) AS f
    JOIN internal.user_lines((SELECT flatten(list([run_id, previous_id])) FROM firsts)) AS l
        ON l.run_id = f.side
    QUALIFY count(*) OVER (PARTITION BY f.run_id, l.code, l.copy) = 1
), edits AS (
    SELECT run_id, list(code ORDER BY file_path, line) FILTER (NOT is_added) AS removed_lines,
           list(code ORDER BY file_path, line) FILTER (is_added) AS added_lines
    FROM edited GROUP BY run_id
)
SELECT f.run, f.tags, f.verdict, f.op_type, f.file_path, f.line, f.code, f.step, f.previous_run,
       f.previous_verdict,
       if(f.previous_id IS NULL, NULL, coalesce(e.removed_lines, [])) AS removed_lines,
       if(f.previous_id IS NULL, NULL, coalesce(e.added_lines, [])) AS added_lines
FROM firsts AS f LEFT JOIN edits AS e USING (run_id)
ORDER BY f.number;
