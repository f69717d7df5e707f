-- title: Stored values compared element by element
-- param: pairs VARCHAR | The name of the caller's rows that name two blobs of equal shapes.

WITH wanted AS MATERIALIZED (
    SELECT *, row_number() OVER () AS pair FROM (
        SELECT DISTINCT p.candidate_id, p.blob_id, p.baseline_blob_id, p.dtype, p.atol
        FROM query_table($pairs) AS p)
), sides AS (
    SELECT pair, dtype, unnest([true, false]) AS is_baseline,
           unnest([$baseline_id, candidate_id]) AS run_id,
           unnest([baseline_blob_id, blob_id]) AS blob_id
    FROM wanted
), slices AS (
    -- Small slices bound the memory that decoding takes.
    SELECT pair, dtype, is_baseline, start, content[start + 1 : start + 512] AS content
    FROM (
        SELECT s.pair, s.dtype, s.is_baseline, b.content,
               unnest(range(0, octet_length(b.content), 512)) AS start
        FROM internal.blobs AS b JOIN sides AS s USING (run_id, blob_id)
    )
), decoded AS (
    SELECT pair,
           internal.elements(part_type, old) AS olds, internal.elements(part_type, new) AS news
    FROM (
        SELECT pair, replace(replace(dtype, 'complex64', 'float32'), 'complex128', 'float64') AS part_type,
               any_value(content) FILTER (is_baseline) AS old,
               any_value(content) FILTER (NOT is_baseline) AS new
        FROM slices GROUP BY pair, dtype, start
    )
), elements AS (
    SELECT pair, x, y, isfinite(x) AND isfinite(y) AS is_finite
    FROM (SELECT pair, unnest(olds) AS x, unnest(news) AS y FROM decoded)
)
-- In DuckDB NaN equals NaN, as it should here.
SELECT w.candidate_id, w.blob_id, w.baseline_blob_id, w.dtype, w.atol,
       sum((x <> y AND NOT (is_finite AND abs(x - y) <= w.atol + $rtol * abs(x)))::INTEGER)::BIGINT
           AS differing_elements,
       max(if(is_finite, abs(x - y), NULL)) AS max_abs_error,
       max(if(is_finite AND x <> 0, abs(x - y) / abs(x), NULL)) AS max_rel_error,
       sum(if(is_finite, x * y, NULL)) / nullif(
           sqrt(sum(if(is_finite, x * x, NULL))) * sqrt(sum(if(is_finite, y * y, NULL))), 0) AS cosine
FROM elements JOIN wanted AS w USING (pair)
GROUP BY w.candidate_id, w.blob_id, w.baseline_blob_id, w.dtype, w.atol;
