-- title: The ops of one source line through the runs
-- use: To watch a line over commits. Give its text where edits have moved it.
-- like: op_across_runs
-- param: line VARCHAR | The line's number, or a part of its text.
-- param: file VARCHAR = NULL | The end of the file's path.

SELECT * FROM internal.op_totals(
    $tag, NULL, $file, try_cast(regexp_extract($line::VARCHAR, '^\d+$') AS INTEGER),
    if(regexp_full_match($line::VARCHAR, '\d{1,9}'), NULL, $line::VARCHAR));
