-- title: The name of a tensor debug mode
-- param: mode INTEGER | The mode's number.

CASE
    WHEN $mode BETWEEN 0 AND 8 THEN [
        'UNSPECIFIED', 'NO_TENSOR', 'CURT_HEALTH', 'CONCISE_HEALTH', 'FULL_HEALTH', 'SHAPE',
        'FULL_NUMERICS', 'FULL_TENSOR', 'REDUCE_INF_NAN_THREE_SLOTS'
    ][$mode + 1]
    ELSE 'MODE_' || $mode
END;
