"""Brings the links of traces that are already stored up to date."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.model.counting import NONE, Numbers, Times
from tfdbg_sql.model.infer.trace_steps import TraceLinks
from tfdbg_sql.store.positions import FILE_BITS
from tfdbg_sql.store.rows import RunTables, run_on

_PAGE_SHIFT = 26 + FILE_BITS  # The traces of 64 MiB of a file.


def relink_stored_traces(
    run: RunTables, link: Callable[[Numbers, Times, Numbers], TraceLinks]
) -> None:
    """Put the stored traces through `link` in order, by pages, and write the rows that differ."""
    by_page = f"true GROUP BY tensor_id >> {_PAGE_SHIFT}"
    links = ", ".join(f"coalesce({name}, {NONE + 1} - 1)" for name in TraceLinks._fields)
    assignments = ", ".join(f"{name} = tfdbg_sql_rows.{name}" for name in TraceLinks._fields)
    for first, last in run.rows("min(tensor_id), max(tensor_id)", "traces", by_page, by="1"):
        page = f"tensor_id BETWEEN {first} AND {last}"
        ids, site_ids, times, steps, *old = run.arrays(
            f"tensor_id, site_id, wall_time, event_step, {links}", "traces", page, by="tensor_id"
        )
        new = link(site_ids, times, steps)
        differs = np.logical_or.reduce([was != now for was, now in zip(old, new, strict=True)])
        if differs.any():
            changes = TraceLinks(*(values[differs] for values in new)).columns()
            rows = pa.table({**changes, "id": column(ids[differs])})
            sql = (
                f"UPDATE internal.traces SET {assignments} FROM tfdbg_sql_rows WHERE tensor_id = id"
            )
            run_on(run.connection, rows, f"{sql} AND run_id = {run.run_id} AND {page}")
