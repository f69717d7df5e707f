-- title: A file that has been read: the ledger
-- column: file | Where the file was last seen.
-- column: kind | Its suffix, such as graph_execution_traces.
-- column: size | Its size in bytes when it was last seen.
-- column: bytes_consumed | Where the next ingest goes on.
-- column: records_consumed | Intact records before that point.

SELECT run_id, file, kind, size, bytes_consumed, records_consumed
FROM internal.ledger
WHERE size IS NOT NULL;
