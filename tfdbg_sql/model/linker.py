"""Makes the links of one run, from its stored tables alone."""

from functools import partial
from typing import Literal

from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, Times
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.death import death_rows
from tfdbg_sql.model.eager.links import link_executions
from tfdbg_sql.model.eager.pages import AllExecutions
from tfdbg_sql.model.feed_rows import FeedRows
from tfdbg_sql.model.graphs import Graphs, Op
from tfdbg_sql.model.infer.batches import Batches
from tfdbg_sql.model.infer.eager_gradients import link_eager_gradients
from tfdbg_sql.model.infer.execution_steps import Counters, StepCounter
from tfdbg_sql.model.infer.gradients import link_graph_gradients
from tfdbg_sql.model.infer.recorded_steps import RecordedSteps, steps_are_batches
from tfdbg_sql.model.infer.replica_stacks import complete_replica_stacks
from tfdbg_sql.model.infer.trace_calls import Calls
from tfdbg_sql.model.infer.trace_steps import TraceLinks, TraceSteps
from tfdbg_sql.model.layers import load_layers
from tfdbg_sql.model.learning.links import link_learning
from tfdbg_sql.model.matching.nodes import node_rows
from tfdbg_sql.model.matching.results import rehearsal
from tfdbg_sql.model.matching.signals import signal_rows
from tfdbg_sql.model.missing_records import open_problems
from tfdbg_sql.model.notes import Notes
from tfdbg_sql.model.op_rows import as_table, graph_rows, op_link, op_row
from tfdbg_sql.model.phases import place_in_training
from tfdbg_sql.model.sites import Site, load_sites, op_of
from tfdbg_sql.model.stored_traces import relink_stored_traces
from tfdbg_sql.model.training import Training
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import RunTables
from tfdbg_sql.store.runs import table_columns

# Why a run is linked: it has no links yet, records were added, or its links are outdated.
Occasion = Literal["new", "grown", "outdated"]


class RunLinker:
    """Links all that is stored, then any further traces, until `finish`, in one transaction."""

    def __init__(self, run: RunTables, occasion: Occasion) -> None:
        self._run = run
        is_new, has_grown = occasion == "new", occasion == "grown"
        kept = ("execution_links", "bookmark_links") if has_grown else ("execution_links",)
        for table in () if is_new else table_columns(run.connection):
            if table.endswith("_links") and table not in kept:
                run.delete(table)
        self._notes = notes = Notes(run)
        layers = load_layers(notes)
        self._has_layers = bool(layers)
        self._code = Code(run, layers)
        self._graphs = Graphs(run, self._code)
        executions = AllExecutions(run, self._code, self._graphs, has_grown)
        self._execution_count = len(executions)
        complete_replica_stacks(self._graphs, executions)
        link_graph_gradients(self._graphs)
        link_eager_gradients(executions)
        self._counters = Counters()
        self._written_counters: set[int] = set()
        stepped = run.rows("DISTINCT internal.set_of(tensor_id)", "traces", "event_step <> 0")
        self._sets_with_trace_steps = {set_id for (set_id,) in stepped}
        with_steps = self._sets_with_trace_steps | executions.blocks.sets_with_steps
        recorded = RecordedSteps(run, with_steps, executions.ops)
        counter = StepCounter(executions, self._code, self._counters, recorded)
        self._eager, self._steps = link_executions(run, executions, counter, notes, is_new=is_new)
        place_in_training(self._graphs, self._eager, self._has_layers)
        self._training = Training(notes, self._code, self._graphs, self._eager, counter)
        self._calls = Calls(self._steps, len(executions), self._code.frame_times)
        self._sites: dict[int, tuple[Site, Op | None]] = {}
        self._clocks: dict[int, TraceSteps] = {}
        self.is_stale = False  # Whether something came since that `finish` must start over for.

        self._code.write_links()
        run.insert("op_links", [*map(op_link, self._graphs.ops), *map(op_link, executions.ops)])
        self._write_counters()
        if sites := load_sites(run):
            self.add_sites(sites)
            relink_stored_traces(run, self.link_traces)

    def add_sites(self, sites: dict[int, Site]) -> None:
        """Sites must be added in the order of their ids, before their traces are linked."""
        linked, orphaned = [], []
        for site_id, site in sites.items():
            op, set_id = op_of(site, self._graphs), set_of(site_id)
            self._sites[site_id] = site, op
            if set_id not in self._clocks:
                has_steps = set_id in self._sets_with_trace_steps
                batches = Batches(partial(steps_are_batches, self._run, set_id))
                self._clocks[set_id] = TraceSteps(self._calls, self._counters, has_steps, batches)
            self._clocks[set_id].add_site(
                site_id, self._graphs[site.graph_id], op, site.output_slot
            )
            row = {
                "site_id": site_id,
                "output_slot": site.output_slot,
                "device_name": site.device_name,
            }
            if op:
                linked.append({**row, **op_row(op)})
            else:
                orphaned.append({**row, "op_name": site.op_name, "graph_id": site.graph_id})
        self._run.insert("site_links", linked)
        self._run.insert("site_links", orphaned)

    def link_traces(self, site_ids: Numbers, times: Times, event_steps: Numbers) -> TraceLinks:
        """The links of the next traces of one file set."""
        clock = self._clocks[set_of(int(site_ids[0]))]
        if not clock.has_own_steps and event_steps.any():
            self.is_stale = True  # The zeros before were steps too.
        links = clock.link(site_ids, times, event_steps)
        self._write_counters()
        return links

    def finish(self) -> None:
        """Make the links that need the whole run."""
        run = self._run
        if self.is_stale:
            RunLinker(run, "outdated").finish()
            return
        unsure = [id_ for clock in self._clocks.values() for id_ in clock.unsure_sites()]
        problems = open_problems(self._code, self._graphs, self._sites, unsure)
        run.insert("problem_links", (problem.row(problem.offset) for problem in problems))
        traced = {(op, site.output_slot) for site, op in self._sites.values() if op}
        flow = Dataflow(self._graphs, self._eager, traced)
        run.insert("graph_links", graph_rows(self._graphs.by_id.values(), flow.graph_flow.calls))
        run.insert("edge_links", as_table(flow.edges))
        run.insert("call_links", as_table(flow.graph_flow.calls))
        run.insert("variable_links", as_table(flow.accesses))
        run.insert("feed_links", FeedRows(flow))
        rehearsed = rehearsal(flow)
        run.insert("node_links", node_rows(flow, self._steps, traced, self._has_layers, rehearsed))
        run.insert("layer_links", self._training.layer_rows())
        run.insert("scalar_links", self._training.scalar_rows())
        run.insert("name_links", self._training.name_rows())
        run.insert("weight_links", self._training.weight_rows())
        lanes = self._steps.iterations
        lesson = link_learning(run, flow, lanes, self._code, self._notes, self._training)
        run.insert("signal_links", signal_rows(self._training, flow, lesson, rehearsed))
        calls = flow.graph_flow.calls
        run.insert(
            "death_links", death_rows(self._notes, self._code, self._graphs, calls, self._steps)
        )
        self._summarise()

    def _write_counters(self) -> None:
        new = sorted(self._counters.keys() - self._written_counters)
        self._written_counters.update(new)
        self._run.insert("counter_links", (self._counters[id_] for id_ in new))

    def _summarise(self) -> None:
        run = f"run_id = {self._run.run_id}"
        self._run.update(
            "runs",
            f"""
            link_version = {LINK_VERSION},
            epochs = {self._training.epochs()},
            trace_count = (SELECT count(*) FROM internal.traces WHERE {run}),
            execution_count = {self._execution_count},
            mode = coalesce((
                SELECT min(value) FROM internal.annotations
                WHERE {run} AND kind = 'recorder' AND key = 'mode'), (
                SELECT internal.mode_name(mode) FROM (
                    SELECT mode FROM internal.sites WHERE {run}
                    UNION ALL SELECT mode FROM internal.executions WHERE {run}
                ) GROUP BY mode ORDER BY count(*) DESC, mode LIMIT 1))
            """,
        )
