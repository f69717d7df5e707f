-- title: The runs whose dump has no end: their program was killed, or is still running
-- column: is_killed | Whether `record` saw it die.
-- column: modified | When its files had last changed, as of the last ingest.

SELECT r.run_id, r.name, r.path, json_extract_string(o.facts, '$.extent.ending') IS NOT NULL AS is_killed,
       (SELECT max(modified) FROM internal.ledger AS l WHERE l.run_id = r.run_id) AS modified
FROM internal.runs AS r JOIN internal.origin_links AS o USING (run_id)
WHERE r.seen IS NOT NULL AND json_extract_string(o.facts, '$.extent.cut') = 'killed';
