-- title: The verdict and the first finding of each run

SELECT o.run_id, o.verdict, o.seen,
       CASE WHEN f.run_id IS NOT NULL THEN f.rule
            WHEN o.verdict IN ('found', 'suspected') THEN 'nonfinite'
            WHEN o.verdict = 'raised' THEN 'raised' END AS first_finding,
       f.run_id IS NOT NULL OR first_finding IS NOT NULL AS is_judged
FROM main.origins AS o LEFT JOIN internal.finding_links AS f USING (run_id);
