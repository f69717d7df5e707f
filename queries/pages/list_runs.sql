-- title: A page of the runs, newest first, each with its verdict
-- use: To find a run by its name, mode or tags.
-- like: runs
-- param: search VARCHAR = NULL | Words that the name, mode or tags (as key=value) must all hold.
-- param: verdict VARCHAR = NULL | Only runs of which explain says this.
-- param: top INTEGER = 50 | Most rows to return.
-- column: verdict | What explain says: found, suspected, raised, clean or unknown.
-- column: op_type | Type of the op at which the harm began.
-- column: file_path | The user's file that made that op.
-- column: line | The line in it.
-- column: step | The step in which the harm began.
-- column: error_type | The type of the exception that ended the program.

SELECT r.name AS run, o.verdict, o.op_type, o.file_path, o.line, o.step, r.mode, r.trace_count,
       r.execution_count, r.tags, r.started_at, r.status, count(*) OVER () AS match_count,
       o.error_type, r.seen
FROM main.runs AS r
LEFT JOIN main.origins AS o USING (run_id)
WHERE ($verdict IS NULL OR o.verdict = $verdict)
  AND internal.has_words(concat_ws(' ', r.name, r.mode, array_to_string(
      list_transform(map_entries(r.tags), lambda tag: tag.key || '=' || tag.value), ' ')), $search)
ORDER BY r.started_at DESC, r.name
LIMIT $top OFFSET $skip;
