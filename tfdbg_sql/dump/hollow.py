"""Parses a message without its tensor's content, which may be a gigabyte."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from tfdbg_sql.dump.tensors import varint


class Shell(NamedTuple):
    """A message's bytes on either side of the value of one field."""

    kind: Any  # Its class.
    tag: int
    before: bytes  # They end with the tag and the value's length.
    after: bytes


def with_content(shells: Sequence[Shell], size: int, content: bytes) -> Any:
    """The outermost message, with this content in place of the `size` bytes within all the shells.

    Raises DecodeError unless protobuf too would find each shell's value where it is said to be.
    """
    for kind, tag, before, after in reversed(shells):
        fields = before.removesuffix(bytes([tag]) + varint(size))
        if fields == before:
            raise DecodeError
        kind.FromString(fields)  # It raises unless they end where a field does.
        content = fields + bytes([tag]) + varint(len(content)) + content + after
        size += len(before) + len(after)
    return shells[0].kind.FromString(content)
