-- title: The kinds of non-finite value in a tensor, as the bits of explain's `Bad`
-- param: has_any BOOLEAN | Whether it has one at all.
-- param: nans BIGINT | Elements that are NaN; NULL if the mode does not tell kinds apart.
-- param: pluses BIGINT | Those that are +Inf.
-- param: minuses BIGINT | Those that are -Inf.

CASE WHEN $has_any IS NOT true THEN 0 ELSE coalesce(nullif(
    if($nans > 0, 1, 0) + if($pluses > 0, 2, 0) + if($minuses > 0, 4, 0), 0), 8) END;
