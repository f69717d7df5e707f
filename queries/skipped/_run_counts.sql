-- title: How often each op is recorded to have run

SELECT op_id, max(run_count) AS run_count
FROM (
    SELECT s.op_id, sum(t.run_count) AS run_count
    FROM (SELECT site_id, count(*) AS run_count FROM internal.traces
          WHERE run_id = internal.run_named($run) GROUP BY site_id) AS t
    JOIN (FROM internal.site_links WHERE run_id = internal.run_named($run)) AS s USING (site_id)
    GROUP BY s.op_id, s.output_slot
    UNION ALL
    SELECT op_id, count(*) FROM internal.execution_links
    WHERE run_id = internal.run_named($run) GROUP BY op_id
)
GROUP BY op_id;
