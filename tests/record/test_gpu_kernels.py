"""What a twin gains could run on a GPU. The wheel lists its kernels without one."""

from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from tests.record.dumps import recording
from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, probes
from tfdbg_sql.record.rewrite.nodes import PREFIX
from tfdbg_sql.record.summaries import mode_for

pytestmark = pytest.mark.slow
DTYPES = sorted(dtype.name for dtype in probes.GPU_DTYPES)
kernels_of = cache(kernels.get_registered_kernels_for_op)


@pytest.fixture(autouse=True)
def _needs_a_build_for_gpus():
    if not any(k.device_type == "GPU" for k in kernels_of("Sum").kernel):
        pytest.skip("this build of TensorFlow has no GPU kernels")


def without_kernel(nodes):
    def has_kernel(node):
        def allows(constraint):
            return node.attr[constraint.name].type in constraint.allowed_values.list.type

        found = kernels_of(node.op).kernel
        return any(
            k.device_type in ("GPU", "DEFAULT") and all(map(allows, k.constraint)) for k in found
        )

    return [node.op for node in nodes if node.op != "Placeholder" and not has_kernel(node)]


def nodes_within(graph):
    yield from (op.node_def for op in graph.get_operations())
    for function in graph._functions.values():
        yield from nodes_within(function.graph)


@pytest.mark.parametrize("dtype", DTYPES)
def test_probes_have_gpu_kernels_and_bring_only_small_tensors_to_the_host(dtype):
    dtype = tf.as_dtype(dtype)
    for way, recording_mode in (None, Mode.FULL_NUMERICS), ("quick", Mode.FULL_HEALTH):
        mode = mode_for(recording_mode, dtype, None) or mode_for(Mode.FULL_NUMERICS, dtype, None)
        used = [probes.summariser(mode, dtype, way)]
        if mode is Mode.FULL_NUMERICS:
            used += [probes.measurer(dtype, way)]
            used += [probes.projector(dtype, is_short) for is_short in (False, True)]
        if dtype.is_floating:
            used += [probes.block_measurer(dtype, "quick")]
        nodes = [node for each in used for node in nodes_within(each.graph)]
        assert without_kernel(nodes) == []
        assert way is None or "DebugNumericSummary" not in {node.op for node in nodes}


def test_bundles_have_gpu_kernels(tmp_path, monkeypatch):
    defined, define = [], internals.define_function
    monkeypatch.setattr(internals, "has_only_cpus", lambda: False)
    monkeypatch.setattr(internals, "define_function", lambda f: defined.append(f) or define(f))
    shapes = (), (2, 3), (40,), (100, 100)
    with recording(tmp_path / "run"):
        arrays = [np.ones(shape, tf.as_dtype(d).as_numpy_dtype) for d in DTYPES for shape in shapes]
        tf.function(lambda tensors: tensors)(list(map(tf.constant, arrays)))
    bundles = [each for each in defined if "bundle" in each.ret]
    nodes = [node for each in bundles for node in each.node_def]
    nodes += [n for each in defined if "twin" in each.signature.name for n in each.node_def]

    assert {"Bitcast", "DebugIdentityV2"} <= {node.op for node in nodes}
    assert without_kernel(node for node in nodes if PREFIX not in node.op) == []
