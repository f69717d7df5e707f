-- title: The value of an integer, or of a small float
-- param: word HUGEINT | Its bits.
-- param: format INTEGER[] | Its layout, from number_format.

CASE $format[2]
    WHEN 0 THEN $word::DOUBLE
    WHEN 1 THEN ($word - (($word >> ($format[1] - 1)) << $format[1]))::DOUBLE
    ELSE internal.small_float(
        $word >> ($format[1] - 1) = 1, ($word % (1 << ($format[1] - 1)))::INTEGER, $format)
END;
