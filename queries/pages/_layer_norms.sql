-- title: The norms of each layer's weights together, with those of the layers inside it, in each step

WITH weights AS MATERIALIZED (FROM internal.weight_links WHERE run_id = internal.run_named($run)),
owners AS (
    SELECT DISTINCT l.layer_path, w.owner_path
    FROM internal.layer_links AS l JOIN (SELECT DISTINCT layer_path AS owner_path FROM weights) AS w
        ON starts_with(w.owner_path || '/', l.layer_path || '/')
    WHERE l.run_id = internal.run_named($run)
)
SELECT o.layer_path, w.step, pow(sum(w.gradient_norm ** 2), 0.5) AS gradient_norm,
       pow(sum(w.update_norm ** 2) / nullif(sum(w.weight_norm ** 2), 0), 0.5) AS update_ratio
FROM owners AS o JOIN weights AS w ON w.layer_path = o.owner_path
GROUP BY o.layer_path, w.step;
