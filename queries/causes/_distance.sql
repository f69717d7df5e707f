-- title: How far data is from other data: in its standard deviations, or as a factor of them
-- param: mean DOUBLE | The mean of the first.
-- param: spread DOUBLE | Its standard deviation.
-- param: other_mean DOUBLE | The mean of the other.
-- param: other_spread DOUBLE | Its standard deviation.

greatest(abs($other_mean - $mean) / $spread, $other_spread / $spread, $spread / $other_spread);
