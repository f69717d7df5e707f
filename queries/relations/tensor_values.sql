-- title: A tensor whose value is stored
-- column: elements | The elements, row-major; NULL for strings and complex numbers.

SELECT t.*, internal.elements(t.dtype, b.content) AS elements
FROM main.tensors AS t
JOIN internal.blobs AS b USING (run_id, blob_id);
