-- title: The value of a float of 16 bits or fewer
-- param: negative BOOLEAN | Its sign bit.
-- param: rest INTEGER | Its other bits.
-- param: format INTEGER[] | Its layout, from number_format.

CASE
    WHEN $format[2] = 2 AND $rest > (1 << ($format[1] - 1)) - (1 << $format[3])
        OR $format[2] = 3 AND $rest = (1 << ($format[1] - 1)) - 1
        OR $format[2] = 4 AND $rest = 0 AND $negative
        THEN 'NaN'::DOUBLE
    WHEN $format[2] = 2 AND $rest = (1 << ($format[1] - 1)) - (1 << $format[3])
        THEN 'Infinity'::DOUBLE
    WHEN $rest >> $format[3] = 0 THEN $rest * pow(2, 1 - $format[4] - $format[3])
    ELSE ($rest % (1 << $format[3]) + (1 << $format[3]))
        * pow(2, ($rest >> $format[3]) - $format[4] - $format[3])
END * if($negative, -1, 1);
