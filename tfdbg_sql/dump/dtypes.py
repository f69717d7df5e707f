"""TensorFlow's element types: their numbers, names and storage."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np


class DType(NamedTuple):
    name: str
    storage: str | None  # The numpy or ml_dtypes type of an element; None if it has no fixed one.
    width: int  # Bytes in an element.
    field: str | None  # The typed field of a TensorProto that holds such elements.
    bits: int | None = None  # For types that do not fill their byte.


def _plain(name: str, width: int, field: str, bits: int | None = None) -> DType:
    return DType(name, name, width, field, bits)


_DTYPES = {
    1: _plain("float32", 4, "float_val"),
    2: _plain("float64", 8, "double_val"),
    3: _plain("int32", 4, "int_val"),
    4: _plain("uint8", 1, "int_val"),
    5: _plain("int16", 2, "int_val"),
    6: _plain("int8", 1, "int_val"),
    7: DType("string", None, 0, "string_val"),
    8: _plain("complex64", 8, "scomplex_val"),
    9: _plain("int64", 8, "int64_val"),
    10: _plain("bool", 1, "bool_val"),
    11: DType("qint8", "int8", 1, "int_val"),
    12: DType("quint8", "uint8", 1, "int_val"),
    13: DType("qint32", "int32", 4, "int_val"),
    14: _plain("bfloat16", 2, "half_val"),
    15: DType("qint16", "int16", 2, "int_val"),
    16: DType("quint16", "uint16", 2, "int_val"),
    17: _plain("uint16", 2, "int_val"),
    18: _plain("complex128", 16, "dcomplex_val"),
    19: _plain("float16", 2, "half_val"),
    20: DType("resource", None, 0, None),
    21: DType("variant", None, 0, None),
    22: _plain("uint32", 4, "uint32_val"),
    23: _plain("uint64", 8, "uint64_val"),
    24: _plain("float8_e5m2", 1, "float8_val"),
    25: _plain("float8_e4m3fn", 1, "float8_val"),
    26: _plain("float8_e4m3fnuz", 1, "float8_val"),
    27: _plain("float8_e4m3b11fnuz", 1, "float8_val"),
    28: _plain("float8_e5m2fnuz", 1, "float8_val"),
    29: _plain("int4", 1, "int_val", 4),
    30: _plain("uint4", 1, "int_val", 4),
    31: _plain("int2", 1, "int_val", 2),
    32: _plain("uint2", 1, "int_val", 2),
    33: _plain("float4_e2m1fn", 1, "float8_val", 4),
}
_DTYPES |= {100 + code: dtype._replace(name=f"{dtype.name}_ref") for code, dtype in _DTYPES.items()}
_BY_NAME = {dtype.name: dtype for dtype in _DTYPES.values()}


def by_code(code: int) -> DType:
    return _DTYPES.get(code) or DType(f"dtype_{code}", None, 0, None)


def by_name(name: str) -> DType:
    return _BY_NAME.get(name) or DType(name, None, 0, None)


@cache
def numpy_type(dtype: DType) -> np.dtype[Any] | None:
    """None for a type without fixed elements, or one that the installed ml_dtypes lacks."""
    if dtype.storage is None:
        return None
    if dtype.storage == "bool" or hasattr(np, dtype.storage):
        return np.dtype(dtype.storage)
    import ml_dtypes

    scalar = getattr(ml_dtypes, dtype.storage, None)
    return None if scalar is None else np.dtype(scalar)
