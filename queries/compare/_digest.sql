-- title: What a tensor is known by, at one level of comparison
-- param: level VARCHAR | values, statistics, counts, finiteness or shapes.
-- param: blob_id BIGINT | Its stored value.
-- param: max_value DOUBLE | Its largest element.
-- param: pos_count BIGINT | Its positive elements.
-- param: element_count BIGINT | Its size.
-- param: has_nonfinite BOOLEAN | Whether it holds a NaN or an infinity.

CASE $level
    WHEN 'values' THEN hash($level, $blob_id, $element_count)
    WHEN 'statistics' THEN hash($level, $max_value, $pos_count, $element_count, $has_nonfinite)
    WHEN 'counts' THEN hash($level, $pos_count, $element_count, $has_nonfinite)
    WHEN 'finiteness' THEN hash($level, $has_nonfinite)
    ELSE hash($level, $element_count)
END;
