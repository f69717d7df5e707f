"""The table of op traits, against TensorFlow's own registry of ops."""

import itertools
import re

import pytest

from tfdbg_sql.model import op_traits

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def registry():
    from tensorflow.core.framework import op_def_pb2
    from tensorflow.python.client import pywrap_tf_session as native

    ops = op_def_pb2.OpList.FromString(native.TF_GetBuffer(native.TF_GetAllOpList()))
    return {op.name: op for op in ops.op}


def test_every_name_is_that_of_an_op(registry):
    names = {name for trait in op_traits.TRAITS.values() for name in trait.names}
    unknown = [
        name
        for name in (names - op_traits.GAP.names) | op_traits.VALUE_INPUTS.keys()
        if not any(op_type in op_traits.Trait(name) for op_type in registry)
    ]
    assert unknown == []


def test_so_is_every_name_in_the_recorder(registry):
    from tfdbg_sql.record.rewrite import functions, fusions, landmarks, likeness, plain

    names = {*functions._CALLEES, *fusions._MERGED_INTO, *landmarks.REORDERING}
    names |= {*likeness.REARRANGING, *likeness.REPEATING, *likeness.SCALING}
    names |= {*plain._STATEFUL, *plain._STATEFUL.values(), *plain._MEANT_TO_RAISE}
    assert names - registry.keys() == set()


@pytest.mark.parametrize("op_type", ["Asin", "Asinh", "ComplexAbs"])
def test_a_pattern_takes_in_no_op_that_only_begins_alike(op_type):
    assert op_type not in op_traits.NON_FLOAT


def test_value_inputs_exist(registry):
    for op_type, positions in op_traits.VALUE_INPUTS.items():
        assert max(positions) < len(registry[op_type].input_arg), op_type


def test_every_write_is_known_with_the_number_of_its_variables(registry):
    import tensorflow as tf

    def is_variable(argument):
        return argument.is_ref or argument.type == tf.resource.as_datatype_enum

    written = {
        name: len(list(itertools.takewhile(is_variable, op.input_arg)))
        for name, op in registry.items()
        if re.search("Assign|Apply|Scatter|CountUp", name)
        and not re.search("^_|Accumulator|TensorArray", name)  # Their state is no variable.
    }
    known = {name: count for name in registry if (count := op_traits.variables_written(name))}
    assert known == {name: count for name, count in written.items() if count}


def test_sql_and_python_agree(registry, warehouse_of):
    tests = ", ".join(f"internal.is_{name}_op(op_type)" for name in op_traits.TRAITS)
    rows = warehouse_of("log_of_zero").sql(
        f"SELECT op_type, {tests} FROM unnest($ops) AS ops(op_type)", {"ops": list(registry)}
    )
    assert rows.tuples() == [
        (op_type, *(op_type in trait for trait in op_traits.TRAITS.values()))
        for op_type in registry
    ]
