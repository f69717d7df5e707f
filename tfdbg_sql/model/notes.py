"""What `tfdbg-sql record` noted of a run's training, read once."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from tfdbg_sql.store.rows import RunTables

Read = TypeVar("Read")

_KINDS = (
    "layer",
    "layer_input",
    "layer_output",
    "weights",
    "variable",
    "reading",
    "batches",
    "epoch",
    "error",
    "failure",
    "gradient",
    "frozen",
    "optimizer",
    "larger_array",
    "recorder",
)


class Note(NamedTuple):
    event_id: int
    key: str
    text: str
    wall_time: float

    @property
    def said(self) -> Any:
        return json.loads(self.text)


class Notes:
    def __init__(self, run: RunTables) -> None:
        self._by_kind: dict[str, list[Note]] = defaultdict(list)
        columns = "kind, event_id, key, value, wall_time"
        for kind, *note in run.rows(columns, "annotations", f"kind IN {_KINDS}", by="event_id"):
            self._by_kind[kind].append(Note._make(note))

    def read(self, kind: str, reader: Callable[[Note], Read]) -> Iterator[Read]:
        """In their order. One that names a record which the run lacks is left out."""
        for note in self._by_kind[kind]:
            with contextlib.suppress(LookupError):
                yield reader(note)

    def eager_tensors(self) -> Iterator[int]:
        """The ids of the eager tensors that the notes name."""
        for kind in "layer_input", "layer_output", "gradient", "reading":
            for said in self.read(kind, lambda note: note.said):
                if "graph" not in said and (kind != "reading" or said["kind"] == "columns"):
                    yield from said["tensors"]
