"""Sites, which stand for one output of one op on one device, and the op of each."""

from typing import NamedTuple

from tfdbg_sql.model.graphs import Graphs, Op
from tfdbg_sql.store.rows import RunTables


class Site(NamedTuple):
    graph_id: str
    op_name: str
    output_slot: int
    device_name: str | None
    mode: int
    tf_tensor_id: int | None


def load_sites(run: RunTables) -> dict[int, Site]:
    """The stored sites of a run, by id."""
    rows = run.rows(", ".join(["site_id", *Site._fields]), "sites", by="site_id")
    return {site_id: Site(*fields) for site_id, *fields in rows}


def op_of(site: Site, graphs: Graphs) -> Op | None:
    """None if its record is missing, or if the trace could belong to several ops of one name."""
    namesakes = graphs[site.graph_id].by_name.get(site.op_name, [])
    if len(namesakes) > 1 and site.tf_tensor_id is not None:
        namesakes = [op for op in namesakes if site.tf_tensor_id in op.output_tensor_ids]
    if len({(op.type, op.stack.user_frame) for op in namesakes}) > 1:
        return None
    return namesakes[0] if namesakes else None
