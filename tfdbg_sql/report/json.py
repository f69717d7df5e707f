"""JSON as the commands and the web pages write it."""

import dataclasses
import datetime
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any


def to_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON, in which non-finite numbers are "NaN", "Infinity" and "-Infinity"."""
    return json.dumps(plain(value), indent=indent, allow_nan=False)


def plain(value: Any) -> Any:
    """The value in JSON's own types, at any depth."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case complex():  # JSON has none.
            return plain([value.real, value.imag])
        case list() | tuple():
            return [plain(item) for item in value]
        case Mapping():
            return {str(plain(key)): plain(item) for key, item in value.items()}
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case bytes():
            return blob_text(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def blob_text(data: bytes) -> str:
    """Bytes as DuckDB spells them, so that `::BLOB` gives them back."""
    return data.decode("latin-1").translate(_ESCAPES)


_ESCAPES = {b: f"\\x{b:02X}" for b in range(256) if not 32 <= b < 127 or chr(b) in "\\'\""}
