"""Reads single tensors of a run, through a few cached pages, however long the run is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from typing import Any

from tfdbg_sql.analysis.explain.seen import Health, Seen
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.edges import Output
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.sites import Site
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.positions import set_of

_PAGE_ROWS = 2048
_PAGES_KEPT = 16
_PAGES_SEARCHED = 3  # Further back, the database is quicker.
_HEALTH = ", ".join(Health._fields)
_TRACE = f"tensor_id, site_id, execution_id, wall_time, step, iteration, {_HEALTH}"

Row = tuple[Any, ...]


class History:
    """`steps` are those of the executions, and `sites` has each site with its op."""

    def __init__(
        self,
        connection: Connection,
        run_id: int,
        flow: Dataflow,
        sites: dict[int, tuple[Site, Op | None]],
        steps: Numbers,
    ) -> None:
        self.connection = connection
        self.run_id = run_id
        self.flow = flow
        self.sites = sites
        self._steps = steps
        self._trace_page = lru_cache(_PAGES_KEPT)(self._read_traces)
        self._output_page = lru_cache(_PAGES_KEPT)(self._read_outputs)

    def rows(self, sql: str) -> list[Row]:
        return self.connection.execute(sql).fetchall()

    def sites_of(self, op: Op, slot: int) -> list[int]:
        return self._sites_of.get((op, slot), [])

    def trace(self, tensor_id: int) -> Seen:
        page = self._trace_page(tensor_id >> self._page_shift)
        return self._seen(page[bisect_left(page, (tensor_id,))])

    def latest(self, site_ids: Collection[int], before: Seen, limit: int = 1) -> list[Seen]:
        """The last traces of these sites that precede a tensor within its call, newest first.

        A function's traces are written in the order of its program, so an op's inputs come first.
        """
        found = []
        for row in self._nearby(before):
            if row is None:
                break
            if row[1] in site_ids and row[2] == before.execution_id:
                found.append(self._seen(row))
                if len(found) == limit:
                    return found
        else:
            return found
        return self.where(
            f"{self.among(site_ids)} AND {self.earlier_in_call(before)}", "DESC", limit
        )

    def where(self, condition: str, order: str = "", limit: int = 1) -> list[Seen]:
        """The first traces that meet a condition; with `DESC`, the last."""
        rows = self.rows(
            f"""
            SELECT {_TRACE} FROM internal.traces WHERE run_id = {self.run_id} AND {condition}
            ORDER BY wall_time {order}, tensor_id {order} LIMIT {limit}
            """
        )
        return [self._seen(row) for row in rows]

    @staticmethod
    def among(site_ids: Collection[int]) -> str:
        return f"site_id IN ({', '.join(map(str, site_ids)) or 'NULL'})"

    @staticmethod
    def earlier(tensor: Seen) -> str:
        if tensor.site_id is None:
            return f"wall_time <= '{tensor.wall_time!r}'::DOUBLE"
        in_same_file = f"tensor_id BETWEEN {set_of(tensor.site_id)} AND {tensor.tensor_id} - 1"
        in_other_file = f"internal.set_of(tensor_id) <> {set_of(tensor.site_id)}"
        is_older = f"wall_time < '{tensor.wall_time!r}'::DOUBLE"
        return f"({in_same_file} OR {is_older} AND {in_other_file})"

    def earlier_in_call(self, tensor: Seen) -> str:
        if tensor.execution_id is None:
            return f"execution_id IS NULL AND {self.earlier(tensor)}"
        in_call = f"execution_id = {tensor.execution_id}"
        return in_call if tensor.site_id is None else f"{in_call} AND {self.earlier(tensor)}"

    def row_of(self, tensor: Seen) -> int | None:
        """Its execution, as an index."""
        ids = self.flow.eager.executions.ids
        return None if tensor.execution_id is None else int(ids.searchsorted(tensor.execution_id))

    def execution(self, row: int) -> Seen:
        """An execution itself, rather than one of its outputs."""
        executions = self.flow.eager.executions
        op, time = executions.ops[executions.op_codes[row]], float(executions.wall_times[row])
        execution_id, step = int(executions.ids[row]), int(self._steps[row])
        return Seen(None, op, 0, time, execution_id, step, None, None, Health())

    def output(self, index: int) -> Seen:
        """An eager tensor, by its index among the outputs."""
        eager = self.flow.eager
        tensor_id, iteration, device, *health = self._output_page(index // _PAGE_ROWS)[
            index % _PAGE_ROWS
        ]
        return self.execution(int(eager.out_rows[index]))._replace(
            tensor_id=tensor_id,
            slot=int(eager.out_slots[index]),
            iteration=iteration,
            device_name=device,
            health=Health(*health),
        )

    @cached_property
    def _sites_of(self) -> dict[Output, list[int]]:
        found = defaultdict(list)
        for site_id, (site, op) in self.sites.items():
            if op:
                found[op, site.output_slot].append(site_id)
        return found

    @cached_property
    def _page_shift(self) -> int:
        """Ids are byte positions, so a page is a range of ids that holds about `_PAGE_ROWS`."""
        spans = self.rows(
            f"""
            SELECT max(tensor_id) - min(tensor_id), count(*) FROM internal.traces
            WHERE run_id = {self.run_id} GROUP BY internal.set_of(tensor_id)
            """
        )
        span, count = (sum(values) for values in zip((0, 1), *spans, strict=True))
        return max(int(span * _PAGE_ROWS // count).bit_length() - 1, 16)

    def _nearby(self, tensor: Seen) -> Iterator[Row | None]:
        """The traces before one, newest first. Ends with None unless it reached an earlier call."""
        if tensor.site_id is not None and tensor.tensor_id is not None:
            last_page = tensor.tensor_id >> self._page_shift
            row = self.row_of(tensor)
            began = self.flow.eager.executions.wall_times[row - 1] if row else None
            for number in range(last_page, last_page - _PAGES_SEARCHED, -1):
                page = self._trace_page(number)
                for index in reversed(range(bisect_left(page, (tensor.tensor_id,)))):
                    trace = page[index]
                    if trace[2] != tensor.execution_id and began and trace[3] < began:
                        return
                    yield trace
        yield None

    def _seen(self, row: Row) -> Seen:
        tensor_id, site_id, execution_id, wall_time, step, iteration, *health = row
        site, op = self.sites[site_id]
        when = wall_time, execution_id, step, iteration
        return Seen(
            tensor_id, op, site.output_slot, *when, site.device_name, Health(*health), site_id
        )

    def _read_traces(self, page: int) -> list[Row]:
        first, end = page << self._page_shift, (page + 1) << self._page_shift
        return self.rows(
            f"""
            SELECT {_TRACE} FROM internal.traces
            WHERE run_id = {self.run_id} AND tensor_id >= {first} AND tensor_id < {end}
            ORDER BY tensor_id
            """
        )

    def _read_outputs(self, page: int) -> list[Row]:
        ids = self.flow.eager.out_ids[page * _PAGE_ROWS : (page + 1) * _PAGE_ROWS]
        return self.rows(
            f"""
            SELECT o.tensor_id, k.iteration, d.device_name, {_HEALTH}
            FROM internal.outputs AS o
            JOIN internal.execution_links AS k USING (run_id, execution_id)
            LEFT JOIN internal.device_names AS d ON d.run_id = o.run_id
                AND d.device_id = o.device_id AND d.set_id = internal.set_of(o.execution_id)
            WHERE o.run_id = {self.run_id} AND o.tensor_id BETWEEN {ids[0]} AND {ids[-1]}
            ORDER BY o.tensor_id
            """
        )
