"""Gathers what was kept of the moment before a run's harm."""

import json
from typing import NamedTuple

from tfdbg_sql.analysis.evidence import Part
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.rows import RunTables


class Kept(NamedTuple):
    origin: Row  # The run's row of `origins`.
    parts: dict[str, Part]  # By role: batch, weights or op. Their arrays have been read.
    notes: dict[str, str]  # The recorder's.


def kept_of(runner: Runner, run: str) -> Kept:
    [origin] = runner.sql("FROM main.origins WHERE run = $run", run=run)
    tables, parts = RunTables(runner.connection, origin["run_id"]), {}
    for (facts,) in tables.rows("facts", "origin_links"):
        for role, event_id in json.loads(facts).get("kept", {}).items():
            [(said,)] = tables.rows("value", "annotations", f"event_id = {event_id}")
            if (part := Part(tables, event_id, json.loads(said))).arrays:
                parts[role] = part
    notes = {row["key"]: row["value"] for row in runner.query("_recorder_notes", run=run)}
    return Kept(origin, parts, notes)
