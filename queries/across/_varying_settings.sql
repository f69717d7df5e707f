-- title: The settings and tags that are not the same in all the runs. NULL is a value too

WITH runs AS MATERIALIZED (SELECT run_id, tags FROM internal.tagged_runs($tag)),
given AS (
    SELECT s.run_id, s.name, s.value FROM internal.settings_of_runs AS s JOIN runs USING (run_id)
    UNION ALL
    SELECT run_id, 'tags.' || unnest(map_keys(tags)), unnest(map_values(tags)) FROM runs
),
varying AS (
    -- The whole command line says no more than its parts do.
    SELECT name FROM given WHERE name NOT IN ('tags.command', 'arguments') GROUP BY name
    HAVING count(DISTINCT value) > 1 OR count(*) < (SELECT count(*) FROM runs)
)
SELECT r.run_id, v.name, g.value
FROM runs AS r CROSS JOIN varying AS v LEFT JOIN given AS g ON g.run_id = r.run_id AND g.name = v.name;
