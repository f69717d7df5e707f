-- title: The source lines at which NaNs were born, over all runs
-- use: To see which line breaks most runs. A line is known by its text, so it may move.
-- column: file_path | The file, in the latest of these runs.
-- column: line | The line's number there.
-- column: code | Its text.
-- column: run_count | Runs whose harmful NaN or infinity began here.
-- column: suspected_count | Those of them in which it is only suspected.
-- column: op_types | The types of the ops that made it.
-- column: earliest_step | The lowest step in which it happened.
-- column: runs | The runs, oldest first.

SELECT max_by(o.file_path, r.number) AS file_path, max_by(o.line, r.number) AS line,
       max_by(o.code, r.number) AS code, count(*) AS run_count,
       sum((o.verdict = 'suspected')::INTEGER)::BIGINT AS suspected_count,
       list_sort(list_distinct(list(o.op_type))) AS op_types, min(o.step) AS earliest_step,
       list(r.run ORDER BY r.number) AS runs
FROM internal.tagged_runs($tag) AS r JOIN main.origins AS o USING (run_id)
WHERE o.verdict IN ('found', 'suspected')
GROUP BY internal.line_key(o.file_path, o.line, o.code)
ORDER BY run_count DESC, min(r.number);
