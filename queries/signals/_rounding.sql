-- title: The relative error that rounding alone gives a layer's output, in a dtype

CASE $dtype WHEN 'bfloat16' THEN 5e-2 WHEN 'float16' THEN 1e-2 WHEN 'float64' THEN 1e-13
            WHEN 'float32' THEN 1e-5 ELSE 0 END::DOUBLE;
