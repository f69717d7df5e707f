"""The model of one run, read from its relations as far as it is needed."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tfdbg_sql.model.edges import RECORDED
from tfdbg_sql.store.rows import RunTables


class Op(NamedTuple):
    """An op at its place. All is None if its record is lost."""

    op_id: int | None = None
    kind: str | None = None
    op_type: str | None = None
    op_name: str | None = None
    graph_id: str | None = None
    function_name: str | None = None
    is_gradient: bool | None = None
    file_path: str | None = None
    line: int | None = None
    code: str | None = None
    layer: str | None = None
    layer_path: str | None = None
    layer_class: str | None = None
    phase: str | None = None
    # Of its graph:
    role: str | None = None
    root_graph_id: str | None = None
    loop_op_id: int | None = None

    @property
    def type(self) -> str:
        return self.op_type or ""

    @property
    def is_eager(self) -> bool:
        return self.kind == "eager"

    @property
    def is_call(self) -> bool:
        return self.is_eager and self.function_name is not None


class Site(NamedTuple):
    op: Op
    slot: int
    device_name: str | None


class Access(NamedTuple):
    variable_id: int
    op_id: int
    access: str
    call_op_id: int | None
    is_initial: bool


class Program(RunTables):
    """The ops, sites, edges and variables of a run. Each is read when first asked for."""

    @cached_property
    def roles(self) -> dict[str | None, str]:
        return dict(self.rows("graph_id, role", "graph_links"))

    @cached_property
    def ops(self) -> dict[int, Op]:
        columns = ", ".join(Op._fields).replace("function_name", "o.function_name")
        joined = "placed_ops AS o LEFT JOIN internal.graph_links USING (run_id, graph_id)"
        return {row[0]: Op._make(row) for row in self.rows(columns, joined)}

    @cached_property
    def sites(self) -> dict[int, Site]:
        rows = self.rows("site_id, op_id, op_name, output_slot, device_name", "site_links")
        return {
            site_id: Site(self.ops.get(op_id) or Op(op_name=name), slot, device)
            for site_id, op_id, name, slot, device in rows
        }

    def sites_of(self, outputs: Iterable[tuple[int | None, int]]) -> list[int]:
        """The sites of these outputs, each given as an op's id and a slot."""
        return [site_id for output in outputs for site_id in self._sites_of.get(output, ())]

    @cached_property
    def accesses(self) -> list[Access]:
        return self.records(Access, "variable_links")

    def accesses_of(self, variable: int | None, access: str) -> list[Access]:
        return [a for a in self.accesses if (a.variable_id, a.access) == (variable, access)]

    @cached_property
    def initial_writes(self) -> set[int | None]:
        """The ops that give a variable its first value."""
        return {access.op_id for access in self.accesses if access.is_initial}

    @cached_property
    def takers(self) -> dict[int | None, list[Op]]:
        """The ops that are recorded to take each op's outputs."""
        found = defaultdict(list)
        for source, op_id in self.rows(
            "source_op_id, op_id", "edge_links", f"kind = 'input' AND basis = '{RECORDED}'"
        ):
            found[source].append(self.ops[op_id])
        return found

    def feeds(self, where: str) -> dict[Op, list[int]]:
        """For the ops of some rows of `feed_links`, the sites whose values they take."""
        found: dict[Op, list[int]] = defaultdict(list)
        for op_id, *output in self.rows(
            "DISTINCT op_id, source_op_id, source_slot", "feed_links", f"carries_values AND {where}"
        ):
            found[self.ops[op_id]] += self._sites_of.get(tuple(output), [])
        return dict(sorted(found.items()))

    @cached_property
    def results(self) -> dict[Op, list[int]]:
        """For each result of a function, the sites whose values it takes."""
        return self.feeds("purpose = 'result'")

    @cached_property
    def nested_graphs(self) -> set[str]:
        """Those of the functions that another function calls."""
        return {row[0] for row in self.rows("graph_id", "call_links", "kind = 'nested'")}

    def epoch(self, step: int | None, execution_id: int | None) -> int | None:
        """Only the steps that Keras counts have one."""
        spans = (each for each in self._epochs if step is not None and each[0] <= step <= each[1])
        return next((each[2] for each in spans if execution_id in self._counted_by_keras), None)

    @cached_property
    def _epochs(self) -> list[list[int]]:
        return self.rows("epochs", "runs")[0][0] or []

    @cached_property
    def _counted_by_keras(self) -> set[int]:
        joined = "execution_links JOIN internal.counter_links USING (run_id, counter_id)"
        return set(self.arrays("execution_id", joined, "step_source = 'recorded'")[0].tolist())

    @cached_property
    def _sites_of(self) -> dict[tuple[int | None, ...], list[int]]:
        found: dict[tuple[int | None, ...], list[int]] = defaultdict(list)
        for site_id, site in self.sites.items():
            if site.op.op_id is not None:
                found[site.op.op_id, site.slot].append(site_id)
        return found
