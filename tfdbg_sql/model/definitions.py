"""What `tfdbg-sql record` wrote down of a function: its arguments, results and calls."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.store.rows import RunTables


class CallSite(NamedTuple):
    """A nested call, a loop or a branching."""

    name: str
    inputs: tuple[str, ...]
    graph_ids: tuple[str | None, ...]  # Of the functions that it runs.
    runs: bool
    unused: frozenset[str]  # The ops that a nested call does not need.


class Definition(NamedTuple):
    """A graph has several where it gained a gradient, or where callers need different parts."""

    arguments: tuple[str, ...]  # Names of ops.
    results: tuple[str, ...]  # Names of tensors.
    calls: tuple[CallSite, ...]


def load_definitions(run: RunTables) -> Iterator[tuple[str, Definition]]:
    """Each with the id of its graph. Where a graph has none, the model guesses."""
    for graph_id, text in run.rows("key, value", "annotations", "kind = 'function'", by="event_id"):
        given = json.loads(text)
        calls = tuple(
            CallSite(
                call["name"],
                tuple(call["inputs"]),
                tuple(call["graph_ids"]),
                call["runs"],
                frozenset(call["unused"]),
            )
            for call in given["calls"]
        )
        yield graph_id, Definition(tuple(given["arguments"]), tuple(given["results"]), calls)
