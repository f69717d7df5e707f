-- title: The elements of a stored value, as doubles
-- param: content BLOB | The stored bytes.

CASE replace($dtype, '_ref', '')
    WHEN 'float32' THEN
        list_transform(internal.words($content, 4), lambda w: unhex(w)::BIT::FLOAT::DOUBLE)
    WHEN 'float64' THEN
        list_transform(internal.words($content, 8), lambda w: unhex(w)::BIT::DOUBLE)
    -- The list of one element names the format, so that it is looked up once for each tensor.
    ELSE list_transform([internal.number_format($dtype)], lambda format: list_transform(
        internal.words($content, (format[1] + 7) // 8),
        lambda w: internal.number(('0x' || w)::UBIGINT::HUGEINT, format)))[1]
END;
