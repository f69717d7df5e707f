-- title: A row-major position as an index along each dimension
-- param: position BIGINT | From 0.
-- param: shape BIGINT[] | The dimensions.

CASE WHEN $position IS NOT NULL THEN list_transform($shape, lambda size, axis:
    $position // coalesce(list_product($shape[axis + 1:]), 1)::BIGINT % size)
END;
