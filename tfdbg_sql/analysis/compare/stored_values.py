"""Compares stored values in numpy, to spare `_node_outcomes.sql` its slow decoding.

Two runs of one program often differ by rounding in most tensors, and then every element counts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.analysis.compare.pair import Pair
from tfdbg_sql.dump import dtypes
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.memory import batches_of_size

_BATCH_ELEMENTS = 8_000_000


def differing_tensors(runs: Pair) -> list[int] | None:
    """The earliest that differ of the tensors that statistics leave open; None if unknown."""
    runner, pairs = runs.runner, runs.query("_undecided_pairs")
    types = {name: dtypes.numpy_type(dtypes.by_name(name)) for name in {p["dtype"] for p in pairs}}
    if any(found is None for found in types.values()):
        return None
    differing: list[Row] = []
    for batch in batches_of_size(pairs, lambda pair: pair["element_count"], _BATCH_ELEMENTS):
        if differing and batch[0]["episode_at"] > differing[0]["wall_time"]:
            break
        old = _contents(
            runner, runs.ids["baseline_id"], [pair["baseline_blob_id"] for pair in batch]
        )
        new = _contents(runner, runs.ids["candidate_id"], [pair["blob_id"] for pair in batch])
        for pair in batch:
            before = _elements(old[pair["baseline_blob_id"]], types[pair["dtype"]])
            after = _elements(new[pair["blob_id"]], types[pair["dtype"]])
            if not _agree(before, after, runs.tolerances["rtol"], pair["atol"]):
                differing.append(pair)
    return [pair["tensor_id"] for pair in differing]


def _contents(runner: Runner, run_id: int, blob_ids: list[int]) -> dict[int, bytes]:
    listed = ", ".join(map(str, set(blob_ids)))
    return dict(
        runner.connection.execute(
            "SELECT blob_id, content FROM internal.blobs "
            f"WHERE run_id = {run_id} AND blob_id IN ({listed})"
        ).fetchall()
    )


def _elements(content: bytes, dtype: Any) -> NDArray[Any]:
    elements: NDArray[Any] = np.frombuffer(content, dtype)
    return elements.view(elements.real.dtype) if elements.dtype.kind == "c" else elements


def _agree(before: NDArray[Any], after: NDArray[Any], rtol: float, atol: float) -> bool:
    with np.errstate(all="ignore"):
        for start in range(0, len(before), _BATCH_ELEMENTS):
            old, new = (side[start : start + _BATCH_ELEMENTS] for side in (before, after))
            if not np.allclose(new.astype(float), old.astype(float), rtol, atol, equal_nan=True):
                return False
    return True
