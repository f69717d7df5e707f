"""The FULL_NUMERICS summaries whose length depends on the tensor, whole and damaged."""

import numpy as np
import pytest

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.dump.tensor_batch import TensorBatch
from tfdbg_sql.dump.tensors import Form

# Of the float32 tensor [[1, -3]]: counts, statistics, dtype and rank, dimensions, elements.
WHOLE = [1, 2, 0, 0, 1, 0, 1, 0, -3, 1, -1, 4, 1, 2, 1, 2, 1, -3]


def read(*summaries):
    batch, matrix = TensorBatch(), np.array(summaries, np.float64)
    form = Form(2, (matrix.shape[1],))
    batch.add_contents(Mode.FULL_NUMERICS, form, np.arange(len(matrix)), matrix.view(np.uint8))
    return batch.finish(len(matrix))


def test_the_elements_are_kept_where_they_follow():
    whole, bare = read(WHOLE), read(WHOLE[:-2])

    assert [bytes(blob) for blob in whole.blobs.values()] == [np.float32([1, -3]).tobytes()]
    assert not bare.blobs
    for tensors in whole, bare:
        assert tensors.health["shape"].to_pylist() == [[1, 2]]
        assert tensors.health["variance"].to_pylist() == [4]


@pytest.mark.parametrize("value", [np.nan, np.inf, -7, 0.5, 1e300])
@pytest.mark.parametrize("position", [0, 1, 12, 13, 14])
def test_a_damaged_summary_is_kept_raw_beside_a_sound_one(position, value):
    damaged = [*WHOLE[:position], value, *WHOLE[position + 1 :]]
    tensors = read(damaged, WHOLE)

    assert list(tensors.raw) == [0]
    assert tensors.health["element_count"].to_pylist() == [None, 2]
