"""What can be wrong with the bytes of a dump. The reader classifies; its caller decides."""

from typing import Literal, NamedTuple

Severity = Literal["info", "warning", "error"]


class Problem(NamedTuple):
    offset: int
    kind: str
    severity: Severity
    message: str

    def row(self, event_id: int) -> dict[str, object]:
        """As it is stored, under the id of the place that its offset means."""
        return dict(zip(("event_id", *self._fields[1:]), (event_id, *self[1:]), strict=True))
