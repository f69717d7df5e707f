"""What can be wrong with the bytes of a dump. The reader classifies; its caller decides."""

from typing import Literal, NamedTuple

Severity = Literal["info", "warning", "error"]


class Problem(NamedTuple):
    offset: int
    kind: str
    severity: Severity
    message: str
