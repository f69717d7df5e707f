-- title: How the bits of a dtype are laid out

-- [bits, 0 unsigned or 1 signed] for integers. [bits, specials, fraction bits, exponent bias] for
-- floats, whose specials are 2: as in IEEE 754; 3: all ones is NaN; 4: minus zero is NaN; 5: none.
MAP {
    'bool': [8, 0], 'uint2': [2, 0], 'uint4': [4, 0], 'uint8': [8, 0], 'uint16': [16, 0],
    'uint32': [32, 0], 'uint64': [64, 0], 'quint8': [8, 0], 'quint16': [16, 0],
    'int2': [2, 1], 'int4': [4, 1], 'int8': [8, 1], 'int16': [16, 1], 'int32': [32, 1],
    'int64': [64, 1], 'qint8': [8, 1], 'qint16': [16, 1], 'qint32': [32, 1],
    'float16': [16, 2, 10, 15], 'bfloat16': [16, 2, 7, 127], 'float8_e5m2': [8, 2, 2, 15],
    'float8_e4m3fn': [8, 3, 3, 7], 'float8_e4m3fnuz': [8, 4, 3, 8],
    'float8_e4m3b11fnuz': [8, 4, 3, 11], 'float8_e5m2fnuz': [8, 4, 2, 16],
    'float4_e2m1fn': [4, 5, 1, 1]
}[replace($dtype, '_ref', '')];
