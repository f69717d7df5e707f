"""Makes the links of one run, from its stored tables alone."""

from collections import defaultdict

import pyarrow as pa

from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, Times
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager_flow import EagerFlow
from tfdbg_sql.model.executions import Executions
from tfdbg_sql.model.feed_rows import feed_rows
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.execution_steps import Counters, ExecutionSteps
from tfdbg_sql.model.infer.gradients import link_eager_gradients, link_graph_gradients
from tfdbg_sql.model.infer.recorded_steps import has_recorded_step
from tfdbg_sql.model.infer.replica_stacks import complete_replica_stacks
from tfdbg_sql.model.infer.trace_calls import Calls
from tfdbg_sql.model.infer.trace_steps import TraceLinks, TraceSteps
from tfdbg_sql.model.matching.nodes import node_rows
from tfdbg_sql.model.missing_records import dangling_references, unsure_steps
from tfdbg_sql.model.op_rows import Row, graph_row, op_row, op_rows
from tfdbg_sql.model.sites import Site, load_sites, op_of
from tfdbg_sql.model.stored_traces import as_columns, relink_stored_traces
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import insert, insert_dicts
from tfdbg_sql.store.runs import table_columns


def link_run(connection: Connection, run_id: int) -> None:
    """Rebuild every link of a run. Call it within a transaction."""
    RunLinker(connection, run_id).finish()


class RunLinker:
    """Links all that is stored; then gives the links of further traces, until `finish`."""

    def __init__(self, connection: Connection, run_id: int, *, is_new: bool = False) -> None:
        self._connection = connection
        self._run_id = run_id
        if not is_new:
            self._forget_links()
        self._code = Code(connection, run_id)
        self._graphs = Graphs(connection, run_id, self._code)
        self._executions = Executions(connection, run_id, self._code, self._graphs)
        complete_replica_stacks(self._graphs, self._executions)
        self._eager = EagerFlow(connection, run_id, self._executions)
        link_graph_gradients(self._graphs)
        link_eager_gradients(self._eager)
        self._counters = Counters()
        self._written_counters: set[int] = set()
        self._sets_with_trace_steps = self._find_sets_with_trace_steps()
        is_recorded = has_recorded_step(
            connection, run_id, self._executions, self._sets_with_trace_steps
        )
        steps = ExecutionSteps(self._executions, self._code, self._counters, is_recorded)
        self._calls = Calls(steps, self._code.frame_times)
        self._steps = steps
        self._sites: dict[int, tuple[Site, Op | None]] = {}
        self._clocks: dict[int, TraceSteps] = {}
        self._orphans: dict[int, Site] = {}
        self._is_stale = False

        self._code.write_links()
        self._write("graph_links", [graph_row(graph) for graph in self._graphs.by_id.values()])
        self._write("op_links", list(op_rows(self._graphs.ops, self._executions.ops)))
        insert(connection, "execution_links", run_id, steps.rows())
        self._write_counters()
        sites = load_sites(connection, run_id)
        if sites:
            self.add_sites(sites)
            relink_stored_traces(connection, run_id, self._link)

    def add_sites(self, sites: dict[int, Site]) -> None:
        """Sites must be added in the order of their ids, before their traces are linked."""
        by_set: dict[int, list[tuple[int, Graph, Op | None, int]]] = defaultdict(list)
        linked, orphaned = [], []
        for site_id, site in sites.items():
            graph, op = self._graphs[site.graph_id], op_of(site, self._graphs)
            self._sites[site_id] = site, op
            by_set[set_of(site_id)].append((site_id, graph, op, site.output_slot))
            row = {
                "site_id": site_id,
                "output_slot": site.output_slot,
                "device_name": site.device_name,
            }
            if op:
                linked.append({**row, **op_row(op)})
            else:
                orphaned.append({**row, "op_name": site.op_name, "graph_id": site.graph_id})
                self._orphans[site_id] = site
        for set_id, found in by_set.items():
            if set_id not in self._clocks:
                has_steps = set_id in self._sets_with_trace_steps
                self._clocks[set_id] = TraceSteps(self._calls, self._counters, has_steps)
            self._clocks[set_id].add_sites(found)
        self._write("site_links", linked)
        self._write("site_links", orphaned)

    def link_traces(self, site_ids: Numbers, times: Times, steps: Numbers) -> dict[str, pa.Array]:
        """The link columns for the next traces of one file set."""
        return as_columns(self._link(site_ids, times, steps))

    def finish(self) -> None:
        """Make the links that need the whole run."""
        if self._is_stale:
            link_run(self._connection, self._run_id)
            return
        problems = dangling_references(self._code, self._graphs, self._orphans)
        unsure = (id_ for clock in self._clocks.values() for id_ in clock.unsure_sites())
        roots = {id_: self._graphs[self._sites[id_][0].graph_id].root for id_ in unsure}
        self._write("problem_links", [*problems, *unsure_steps(roots)])
        self._link_dataflow()
        self._summarise()

    def _link_dataflow(self) -> None:
        traced = {(op, site.output_slot) for site, op in self._sites.values() if op}
        flow = Dataflow(self._graphs, self._eager, traced)
        self._write("edge_links", flow.edge_rows())
        self._write("call_links", flow.call_rows())
        self._write("variable_links", flow.variable_rows())
        self._write("feed_links", feed_rows(flow))
        self._write("node_links", node_rows(flow, self._steps))

    def _link(self, site_ids: Numbers, times: Times, event_steps: Numbers) -> TraceLinks:
        clock = self._clocks[set_of(int(site_ids[0]))]
        if not clock.has_own_steps and event_steps.any():
            self._is_stale = True  # The zeros before were steps too.
        links = clock.link(site_ids, times, event_steps)
        self._write_counters()
        return links

    def _forget_links(self) -> None:
        for table in table_columns(self._connection):
            if table.endswith("_links"):
                self._connection.execute(
                    f"DELETE FROM internal.{table} WHERE run_id = {self._run_id}"
                )

    def _find_sets_with_trace_steps(self) -> set[int]:
        rows = self._connection.execute(
            "SELECT DISTINCT internal.set_of(tensor_id) FROM internal.traces "
            f"WHERE run_id = {self._run_id} AND event_step <> 0"
        ).fetchall()
        return {set_id for (set_id,) in rows}

    def _write_counters(self) -> None:
        new = sorted(self._counters.by_id.keys() - self._written_counters)
        self._written_counters.update(new)
        rows = [{"counter_id": id_, **self._counters.by_id[id_]._asdict()} for id_ in new]
        self._write("counter_links", rows)

    def _write(self, table: str, rows: list[Row]) -> None:
        insert_dicts(self._connection, table, self._run_id, rows)

    def _summarise(self) -> None:
        run = f"run_id = {self._run_id}"
        self._connection.execute(
            f"""
            UPDATE internal.runs SET
                link_version = {LINK_VERSION},
                trace_count = (SELECT count(*) FROM internal.traces WHERE {run}),
                execution_count = {len(self._executions)},
                mode = (
                    SELECT internal.mode_name(mode) FROM (
                        SELECT mode FROM internal.sites WHERE {run}
                        UNION ALL SELECT mode FROM internal.executions WHERE {run}
                    ) GROUP BY mode ORDER BY count(*) DESC, mode LIMIT 1
                )
            WHERE {run}
            """
        )
