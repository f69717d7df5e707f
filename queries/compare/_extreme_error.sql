-- title: The error in a tensor's minimum or maximum that its size would hide
-- param: old DOUBLE | The baseline's extreme.
-- param: new DOUBLE | The candidate's.

-- Integers are exact. And a mask of -1e9 at one end is no measure for the other.
CASE WHEN NOT internal.is_float($dtype) THEN ($old <> $new)::DOUBLE
     WHEN abs($old - $new) > coalesce($atol, 0) THEN least(abs($old - $new) / (100 * greatest(abs($old), 1)), 1) END;
