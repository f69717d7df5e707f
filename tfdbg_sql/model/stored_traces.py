"""Brings the links of traces that are already stored up to date."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.model.counting import NONE, Numbers, Times
from tfdbg_sql.model.infer.trace_steps import TraceLinks
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.positions import FILE_BITS
from tfdbg_sql.store.rows import staged

_PAGE_SHIFT = 26 + FILE_BITS  # The traces of 64 MiB of a file.


def as_columns(links: TraceLinks) -> dict[str, pa.Array]:
    return {name: column(values, values != NONE) for name, values in links._asdict().items()}


def relink_stored_traces(
    connection: Connection, run_id: int, link: Callable[[Numbers, Times, Numbers], TraceLinks]
) -> None:
    """Put the stored traces through `link` in order, by pages, and write the rows that differ."""
    pages = connection.execute(
        f"""
        SELECT min(tensor_id), max(tensor_id) FROM internal.traces WHERE run_id = {run_id}
        GROUP BY tensor_id >> {_PAGE_SHIFT} ORDER BY 1
        """
    ).fetchall()
    links = ", ".join(f"coalesce({name}, {NONE + 1} - 1) AS {name}" for name in TraceLinks._fields)
    for first, last in pages:
        page = f"t.run_id = {run_id} AND t.tensor_id BETWEEN {first} AND {last}"
        stored = connection.execute(
            f"SELECT tensor_id, site_id, wall_time, event_step, {links} "
            f"FROM internal.traces AS t WHERE {page} ORDER BY tensor_id"
        ).fetchnumpy()
        old = {name: np.asarray(values) for name, values in stored.items()}
        new = link(old["site_id"], old["wall_time"], old["event_step"])
        differs = np.logical_or.reduce([old[name] != now for name, now in new._asdict().items()])
        if differs.any():
            changes = as_columns(TraceLinks(*(values[differs] for values in new)))
            changes["tensor_id"] = column(old["tensor_id"][differs])
            assignments = ", ".join(f"{name} = staged.{name}" for name in TraceLinks._fields)
            with staged(connection, pa.table(changes)):
                connection.execute(
                    f"UPDATE internal.traces AS t SET {assignments} FROM staged "
                    f"WHERE {page} AND t.tensor_id = staged.tensor_id"
                )
