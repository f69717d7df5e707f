-- title: A sentence on how many further layers are the same
-- param: total BIGINT | How many there are in all.

CASE $total WHEN 1 THEN NULL WHEN 2 THEN 'One more layer is the same.'
            ELSE format('{} more layers are the same.', $total - 1) END;
