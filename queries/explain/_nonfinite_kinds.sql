-- title: The kinds of non-finite value in a tensor, as the bits of explain's `Bad`
-- param: has_any BOOLEAN | Whether it has one at all.
-- param: nans BIGINT | Elements that are NaN; NULL if the mode does not tell kinds apart.
-- param: pluses BIGINT | Those that are +Inf.
-- param: minuses BIGINT | Those that are -Inf.

CASE WHEN $has_any IS NOT true THEN 0 WHEN $nans IS NULL THEN 8
     ELSE ($nans > 0)::INTEGER + 2 * ($pluses > 0)::INTEGER + 4 * ($minuses > 0)::INTEGER END;
