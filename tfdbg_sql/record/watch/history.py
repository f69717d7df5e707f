"""The segments that can still be replayed, and which of their calls are wanted in the dump."""

from tfdbg_sql.record.watch.journal import Call, Segment, Series
from tfdbg_sql.record.watch.replay import Scribe


class History:
    """The window is the open segment and the one before. An older one stays for a call in it.

    To trace a function takes as long as many of its steps, so its first call waits for the end.
    """

    def __init__(self, wants_ends: bool, scribe: Scribe) -> None:
        self._wants_ends = wants_ends  # The first and the last call of each function.
        self._scribe = scribe
        self._older: list[Segment] = []
        self._window = [Segment()]
        self._latest: dict[Series, Call] = {}
        self.last_call: Call | None = None

    @property
    def open_calls(self) -> list[Call]:
        return self._window[-1].calls

    def has_room(self, series: Series, step: int) -> bool:
        return self._window[-1].has_room(series, step)

    def add(self, call: Call) -> None:
        self._window[-1].add(call)
        self.last_call = call
        if self._wants_ends and call.error is None:
            call.is_wanted |= call.series not in self._latest
            self._latest[call.series] = call

    def unwritten_makers(self, tensor_ids: set[int]) -> list[Call]:
        """The calls in the window that returned one of these tensors."""
        calls = (call for each in self._window for call in each.calls if not call.is_written)
        return [c for c in calls if not tensor_ids.isdisjoint(r.tensor_id for r in c.results)]

    def begin_segment(self, is_sound: bool) -> None:
        """`is_sound` says that the one which it closes came to no harm."""
        if not self.open_calls:
            return
        *leaving, closed = self._window
        closed.is_sound = is_sound
        self._window = [closed, Segment()]
        self._older += leaving
        for segment in self._older:
            while segment.calls and not self._is_due(segment.calls[-1]):
                segment.calls.pop()
        self._older = [segment for segment in self._older if segment.calls]

    def write_first_calls(self) -> None:
        """Writes the wanted calls that have left the window."""
        for segment in self._older:
            self._scribe.write_segment(segment)

    def write_wanted_calls(self) -> None:
        for segment in self._older + self._window:
            self._scribe.write_segment(segment)

    def write_last_calls(self, in_window: bool = True) -> None:
        """Writes the last call of each function, and all other wanted ones, in their order."""
        for call in self._latest.values():
            call.is_wanted = True
        for segment in self._older + self._window * in_window:
            self._scribe.write_segment(segment)

    def want_window(self) -> list[Segment]:
        for segment in self._window:
            for call in segment.calls:
                call.is_wanted = True
        return [segment for segment in self._window if segment.calls]

    def _is_due(self, call: Call) -> bool:
        return not call.is_written and (call.is_wanted or self._latest.get(call.series) is call)
