-- title: The lines of the user's source that only one of two runs has
-- use: To see what was edited. A line that was only moved or indented is no change.
-- column: change | removed (the place is in the baseline) or added.
-- column: file_path | The file.
-- column: line | The line's number, from 1.
-- column: code | Its text.

SELECT if(run_id = internal.run_named($candidate), 'added', 'removed') AS change, file_path, line, code
FROM internal.user_lines([internal.run_named($baseline), internal.run_named($candidate)])
WHERE $baseline <> $candidate
QUALIFY count(*) OVER (PARTITION BY code, copy) = 1
ORDER BY change DESC, file_path, line;
