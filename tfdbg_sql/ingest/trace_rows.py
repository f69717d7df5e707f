"""Writes traces, with what repeats among them interned as sites."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.traces import Traces
from tfdbg_sql.model.linker import RunLinker
from tfdbg_sql.model.sites import Site, load_sites
from tfdbg_sql.store import positions
from tfdbg_sql.store.rows import RunTables

_NO_ID = -1  # Also what an eager summary writes.
_ROWS_WORTH_A_STATEMENT = 10_000  # A chunk of large tensors has only some hundred.


@dataclass
class TraceWriter:
    """Writes the traces of one file. A few may wait for more, until `flush`."""

    run: RunTables
    file_id: int
    _waiting: list[pa.Table] = field(default_factory=list)

    @cached_property
    def _site_ids(self) -> dict[Site, int]:
        stored = load_sites(self.run).items()
        return {site: id_ for id_, site in stored if positions.file_of(id_) == self.file_id}

    def write(self, traces: Traces, linker: RunLinker | None) -> None:
        """Append traces. Without a linker, their links stay NULL until the run is linked."""
        tensor_ids = positions.position(self.file_id, traces.offsets)
        health = dict(traces.tensors.health)
        site_ids, new_sites = self._intern(traces, tensor_ids, health.pop("tf_tensor_id", None))
        event_steps = np.array([head.event_step for head in traces.heads])[traces.head_codes]
        columns = {
            "tensor_id": column(tensor_ids),
            "wall_time": column(traces.wall_times),
            "event_step": column(event_steps),
            "site_id": column(site_ids),
            **health,
        }
        site_rows = [{"site_id": site_id, **site._asdict()} for site_id, site in new_sites.items()]
        self.run.insert("sites", site_rows)
        if linker:
            linker.add_sites(new_sites)
            columns |= linker.link_traces(site_ids, traces.wall_times, event_steps).columns()
        self._waiting.append(pa.table(columns))
        if sum(map(len, self._waiting)) >= _ROWS_WORTH_A_STATEMENT:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self.run.insert("traces", pa.concat_tables(self._waiting, promote_options="default"))
            self._waiting = []

    def _intern(
        self, traces: Traces, tensor_ids: Indices, summary_ids: pa.Array | None
    ) -> tuple[Indices, dict[int, Site]]:
        """The site of each trace, and the sites that are new."""
        codes = traces.head_codes
        tf_ids = np.full(len(codes), _NO_ID)
        if summary_ids is not None:
            tf_ids = np.asarray(
                summary_ids.fill_null(_NO_ID) if summary_ids.null_count else summary_ids
            )
        firsts = np.empty(len(traces.heads), np.int64)
        firsts[codes[::-1]] = np.arange(len(codes))[::-1]
        if not np.array_equal(tf_ids[firsts[codes]], tf_ids):  # Two ops of one name.
            pairs = np.stack([codes, tf_ids], axis=1)
            _, firsts, codes = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
            codes = codes.reshape(-1)
        site_ids, new = np.empty(len(firsts), np.int64), {}
        order = np.argsort(firsts)
        rows = firsts[order]
        described = (order, traces.head_codes[rows], tf_ids[rows], tensor_ids[rows])
        for code, head_code, tf_id, tensor_id in np.stack(described, axis=1).tolist():
            graph_id, op_name, slot, device, mode, _ = traces.heads[head_code]
            known_id = None if tf_id == _NO_ID else tf_id
            site = Site(graph_id, op_name, slot, device or None, mode, known_id)
            site_ids[code] = site_id = self._site_ids.setdefault(site, tensor_id)
            if site_id == tensor_id:
                new[site_id] = site
        return site_ids[codes], new
