-- title: A line of recorded source, with those around it
-- param: path VARCHAR | The file.
-- param: line INTEGER | The line's number.
-- param: code VARCHAR = NULL | Its text, which tells apart the versions of an edited file.
-- param: reach INTEGER = 2 | How many lines before and after it.

WITH file AS (
    SELECT f.lines FROM main.source_files AS f
    WHERE f.run_id = internal.run_named($run) AND f.file_path = $path AND $line > 0 AND len(f.lines) > 0
    ORDER BY trim(f.lines[$line]) = $code DESC, f.wall_time LIMIT 1
)
SELECT unnest(range(greatest($line - $reach, 1), least($line + $reach, len(lines)) + 1)) AS line,
       unnest(lines[greatest($line - $reach, 1) : $line + $reach]) AS text
FROM file;
