-- title: The recorder's notes on a run, whether tensors are lost, and whether a function has traces

SELECT (SELECT coalesce(list(a.key), []) FROM internal.annotations AS a
        WHERE a.run_id = $run_id AND a.kind = 'recorder') AS notes,
       -- The first two files of a set hold its tensors. A worker's set has only one of them.
       EXISTS (FROM internal.problems AS p
               WHERE p.run_id = $run_id AND internal.file_of(p.event_id) - internal.set_of(p.event_id) < 2
                 AND (p.severity = 'error' OR p.kind = 'missing_file' AND internal.set_of(p.event_id) = 0))
           AS has_losses,
       EXISTS (FROM internal.graph_links AS g
               WHERE g.run_id = $run_id AND g.role = 'function' AND g.root_graph_id IN (
                   SELECT l.root_graph_id FROM internal.site_links AS s
                   JOIN internal.graph_links AS l USING (graph_id)
                   WHERE s.run_id = $run_id AND l.run_id = $run_id AND s.op_id IS NOT NULL)) AS has_run;
