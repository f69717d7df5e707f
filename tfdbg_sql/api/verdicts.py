"""Stores each run's verdict, so that the DuckDB shell can read it."""

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.verdict import explain
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager_flow import EagerFlow, fetch_numbers
from tfdbg_sql.model.executions import Executions
from tfdbg_sql.model.graphs import Graphs
from tfdbg_sql.model.infer.gradients import link_eager_gradients, link_graph_gradients
from tfdbg_sql.model.sites import load_sites, op_of
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.rows import insert_dicts


def store_verdict(connection: Connection, run_id: int) -> None:
    """Explain a run that has just been linked. Call it within the same transaction."""
    code = Code(connection, run_id)
    graphs = Graphs(connection, run_id, code)
    eager = EagerFlow(connection, run_id, Executions(connection, run_id, code, graphs))
    link_graph_gradients(graphs)
    link_eager_gradients(eager)
    sites = {
        key: (site, op_of(site, graphs)) for key, site in load_sites(connection, run_id).items()
    }
    flow = Dataflow(graphs, eager, {(op, site.output_slot) for site, op in sites.values() if op})
    [steps] = fetch_numbers(
        connection,
        f"SELECT step FROM internal.execution_links WHERE run_id = {run_id} ORDER BY execution_id",
    )
    for table, rows in explain(History(connection, run_id, flow, sites, steps)).items():
        insert_dicts(connection, table, run_id, rows)
