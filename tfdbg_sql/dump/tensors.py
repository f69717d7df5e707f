"""A TensorProto's elements in one form, however they were written, and back as an array."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump import dtypes
from tfdbg_sql.dump.messages import Shape
from tfdbg_sql.errors import TfdbgSqlError

# A short typed field repeats its last value, so a few bytes can declare any number of elements.
MAX_FILLED_BYTES = 16 << 20
MAX_ELEMENTS = 1 << 48  # Dimensions of 0 aside.
MAX_RANK = 254  # TensorFlow's own limit.


class UnreadableTensorError(Exception):
    """The proto does not hold the elements that it declares."""

    kind = "unreadable_tensor"


class TensorTooLargeError(UnreadableTensorError):
    """The proto asks for more repetition than we are willing to hold."""

    kind = "tensor_too_large"


class Form(NamedTuple):
    dtype_code: int
    shape: tuple[int, ...]

    @property
    def dtype(self) -> dtypes.DType:
        return dtypes.by_code(self.dtype_code)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def form_of(proto: Any) -> Form:
    return _form(proto.dtype, proto.tensor_shape.SerializeToString())


@lru_cache(maxsize=4096)
def _form(dtype_code: int, serialised_shape: bytes) -> Form:
    declared = Shape.FromString(serialised_shape)
    shape = tuple([dim.size for dim in declared.dim])
    if declared.unknown_rank or len(shape) > MAX_RANK or (shape and min(shape) < 0):
        raise UnreadableTensorError("its shape is not fully known")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise TensorTooLargeError(f"its shape is over the limit of {MAX_ELEMENTS:,} elements")
    return Form(dtype_code, shape)


def content_of(proto: Any, form: Form) -> bytes:
    """The elements as `tensor_content` would hold them."""
    dtype, size = form.dtype, form.size
    content: bytes = proto.tensor_content
    if dtype.field is None:
        raise UnreadableTensorError(f"a {dtype.name} tensor has no elements to read")
    if dtype.field == "string_val":
        if not content:
            return _join_strings(list(proto.string_val), size)
        _split_strings(content, size)
        return content
    if not content:
        content = _fill(_typed_content(proto, dtype), size, dtype.width)
    if len(content) != size * dtype.width:
        raise UnreadableTensorError(f"{len(content):,} bytes are not {size:,} of {dtype.name}")
    return content


def to_array(dtype_name: str, shape: Sequence[int], content: bytes) -> NDArray[Any]:
    """A stored value as numpy holds it. Strings become an object array of bytes."""
    dtype = dtypes.by_name(dtype_name)
    if dtype.field == "string_val":
        strings = np.empty(math.prod(shape), object)
        strings[:] = _split_strings(content, len(strings))
        return strings.reshape(shape)
    element = dtypes.numpy_type(dtype)
    if element is None:
        raise TfdbgSqlError(f"numpy cannot hold {dtype_name} here; upgrade the package ml-dtypes")
    return np.frombuffer(content, element).reshape(shape).copy()


def _typed_content(proto: Any, dtype: dtypes.DType) -> bytes:
    """Every typed field is declared as integers, so cutting them to width leaves the exact bits."""
    values = getattr(proto, dtype.field or "")
    if isinstance(values, bytes):
        return values
    word = dtype.width // 2 if dtype.name.startswith("complex") else dtype.width
    signed = dtype.field in ("int_val", "int64_val", "half_val")
    words = np.array(list(values), np.int64 if signed else np.uint64)
    if dtype.bits:
        words &= (1 << dtype.bits) - 1
    return words.astype(f"<u{word}").tobytes()


def _fill(content: bytes, size: int, width: int) -> bytes:
    missing = size - len(content) // width
    _refuse_past_limit(missing * width)
    return content + (content[-width:] or bytes(width)) * missing


def _join_strings(strings: list[bytes], size: int) -> bytes:
    missing = size - len(strings)
    if missing < 0:
        raise UnreadableTensorError(f"{len(strings):,} strings are not {size:,}")
    last = strings[-1] if strings else b""
    _refuse_past_limit(missing * (len(last) + 1))
    lengths = b"".join(varint(len(string)) for string in strings) + varint(len(last)) * missing
    return lengths + b"".join(strings) + last * missing


def _refuse_past_limit(filled_bytes: int) -> None:
    if filled_bytes > MAX_FILLED_BYTES:
        raise TensorTooLargeError(
            f"it repeats one value past the limit of {MAX_FILLED_BYTES:,} bytes"
        )


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def _split_strings(content: bytes, size: int) -> list[bytes]:
    lengths, at, length, shift = list[int](), 0, 0, 0
    while len(lengths) < size and at < len(content) and shift < 64:
        length |= (content[at] & 127) << shift
        shift += 7
        if content[at] < 128:
            lengths.append(length)
            length = shift = 0
        at += 1
    if len(lengths) < size or at + sum(lengths) != len(content):
        raise UnreadableTensorError(f"{len(content):,} bytes are not {size:,} strings")
    strings = []
    for length in lengths:
        strings.append(content[at : at + length])
        at += length
    return strings
