-- title: A file that has been read: the ledger
-- like: internal.ledger
-- column: size | Its size in bytes when it was last seen.

SELECT run_id, file, kind, size, bytes_consumed, records_consumed
FROM internal.ledger
WHERE size IS NOT NULL;
