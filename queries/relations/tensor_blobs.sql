-- title: A stored tensor value; equal values of a run are stored once
-- column: blob_id | Digest of the content.
-- column: content | The elements, little-endian and row-major. Strings: the varint lengths, then the bytes.

SELECT run_id, blob_id, content
FROM internal.blobs
-- Empty rows space out the large values.
WHERE blob_id IS NOT NULL;
