-- title: Workers of a cluster that left no traces

WITH devices AS (
    SELECT s.device_name, true AS is_traced
    FROM internal.sites AS s WHERE s.run_id = internal.run_named($run)
    UNION
    SELECT d.device_name, false
    FROM internal.devices AS d WHERE d.run_id = internal.run_named($run)
),
jobs AS (
    SELECT regexp_extract(device_name, '/job:([^/]+)', 1) AS job,
           try_cast(regexp_extract(device_name, '/task:(\d{1,4})(/|$)', 1) AS INTEGER) AS task,
           is_traced
    FROM devices
),
-- Tasks are numbered from 0, so a gap is a worker. The last ones leave no gap, and no sign.
silent_tasks AS (
    SELECT job, unnest(range(max(task) + 1)) AS task
    FROM jobs WHERE job NOT IN ('', 'localhost') GROUP BY job HAVING bool_or(is_traced)
    EXCEPT
    SELECT job, task FROM jobs WHERE is_traced
),
processes AS (
    SELECT sum(l.records_consumed) FILTER (l.kind <> 'metadata') = 0 AS is_silent
    FROM internal.ledger AS l
    WHERE l.run_id = internal.run_named($run)
    GROUP BY internal.set_of(l.file_id)
),
signs AS (
    SELECT 'There are no traces from '
           || string_agg(format('/job:{}/task:{}', job, task), ', ' ORDER BY job, task) AS sign
    FROM silent_tasks
    UNION ALL
    SELECT format('{} of the run''s {} processes wrote nothing but their metadata',
                  count(*) FILTER (is_silent), count(*))
    FROM processes HAVING bool_or(is_silent) AND count(*) > 1
)
SELECT 'workers_missing' AS kind, 'warning' AS severity,
       sign || ', so what ran there cannot be seen.' AS message,
       'Each worker writes on its own machine: ingest all of their folders. Record with '
       || 'circular_buffer_size=-1, and start workers that share a folder and a host a second apart.' AS remedy
FROM signs
WHERE sign IS NOT NULL;
