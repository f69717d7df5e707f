-- title: The runs with a tag, numbered by their start. A tag that no run has is an error
-- param: tag VARCHAR | KEY, KEY=VALUE, or NULL for every run.

WITH flagged AS (
    SELECT r.*, $tag IS NULL OR coalesce(if(
        contains($tag::VARCHAR, '='),
        r.tags[split_part($tag::VARCHAR, '=', 1)] = substr($tag::VARCHAR, strpos($tag::VARCHAR, '=') + 1),
        map_contains(r.tags, $tag::VARCHAR)), false) AS is_wanted
    FROM main.runs AS r
)
SELECT * EXCLUDE (name, is_wanted, is_known), name AS run,
       row_number() OVER (ORDER BY started_at, name) AS number
FROM (SELECT *, bool_or(is_wanted) OVER () AS is_known FROM flagged)
WHERE CASE WHEN is_known THEN is_wanted
           ELSE error(concat('no run has the tag ', $tag, '; FROM runs lists the tags')) END;
