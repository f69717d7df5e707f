"""The protobuf classes of `protos/debug_event.proto`.

They live in a private pool, so they clash neither with TensorFlow's own nor with whichever
protobuf release it pins.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tfdbg_sql.bundled import bundled

_POOL = descriptor_pool.DescriptorPool()
_DESCRIPTORS = (bundled("protos") / "debug_event.desc").read_bytes()
_POOL.Add(descriptor_pb2.FileDescriptorSet.FromString(_DESCRIPTORS).file[0])


def _message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"tfdbg_sql.{name}"))


DebugEvent = _message_class("DebugEvent")
Bundle = _message_class("Bundle")
CodeLocation = _message_class("CodeLocation")
GraphExecutionTrace = _message_class("GraphExecutionTrace")
Shape = _message_class("Shape")
Tensor = _message_class("Tensor")


def text(field: bytes) -> str:
    """A text field as a string. Bytes that are not UTF-8 stay visible as escapes."""
    return field.decode("utf-8", "backslashreplace")
