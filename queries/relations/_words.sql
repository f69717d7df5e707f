-- title: A blob cut into little-endian words, each as big-endian hex digits
-- param: content BLOB | The bytes.
-- param: width INTEGER | Bytes in a word: 1, 2, 4 or 8.

-- Going through text is a hundred times faster than slicing the blob inside a lambda.
CASE $width
    WHEN 1 THEN regexp_extract_all(hex($content), '..')
    WHEN 2 THEN list_transform(regexp_extract_all(hex($content), '.{4}'), lambda h: h[3:4] || h[1:2])
    WHEN 4 THEN list_transform(
        regexp_extract_all(hex($content), '.{8}'), lambda h: h[7:8] || h[5:6] || h[3:4] || h[1:2])
    WHEN 8 THEN list_transform(
        regexp_extract_all(hex($content), '.{16}'),
        lambda h: h[15:16] || h[13:14] || h[11:12] || h[9:10] || h[7:8] || h[5:6] || h[3:4] || h[1:2])
END;
