"""Compares stored values in numpy, to spare `_divergences.sql` its slow decoding.

Two runs of one program often differ by rounding in most tensors, and then every element counts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump import dtypes
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.memory import batches_of_size

_BATCH_ELEMENTS = 8_000_000


def differing_tensors(
    runner: Runner, baseline_id: int, candidate_id: int, rtol: float, atol: float | None
) -> list[int] | None:
    """The earliest that differ of the tensors that statistics leave open; None if unknown."""
    pairs = runner.query(
        "_undecided_pairs", baseline_id=baseline_id, candidate_id=candidate_id, rtol=rtol, atol=atol
    )
    types = {name: dtypes.numpy_type(dtypes.by_name(name)) for name in {p["dtype"] for p in pairs}}
    if any(found is None for found in types.values()):
        return None
    differing: list[Row] = []
    for batch in batches_of_size(pairs, lambda pair: pair["element_count"], _BATCH_ELEMENTS):
        if differing and batch[0]["episode_at"] > differing[0]["wall_time"]:
            break
        old = _contents(runner, baseline_id, [pair["baseline_blob_id"] for pair in batch])
        new = _contents(runner, candidate_id, [pair["blob_id"] for pair in batch])
        for pair in batch:
            before = _elements(old[pair["baseline_blob_id"]], types[pair["dtype"]])
            after = _elements(new[pair["blob_id"]], types[pair["dtype"]])
            if not _agree(before, after, rtol, pair["atol"]):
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
