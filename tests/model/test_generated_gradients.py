"""Forward lines of generated programs, against the op for which the tape called each rule."""

import contextlib
import random
import runpy
import traceback

import pytest
import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import backprop, core, execute
from tensorflow.python.framework import op_callbacks, ops

from tests.record.dumps import recording, tensorflows_recording

# Each takes and gives 4 by 4 matrices. Many have rules that read no forward tensor.
EXPRESSIONS = [
    *("{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} @ {b}", "{a} / ({b} + 9)", "-{a}", "2 * {a}"),
    *("{a} + bias", "{a} - bias", "bias - {a}", "x - {a}", "{a} - x", "tf.nn.bias_add({a}, bias)"),
    *("tf.tanh({a})", "tf.nn.softmax({a})", "tf.transpose({a})", "tf.reshape({a}, (4, 4))"),
    *("tf.identity({a})", "tf.add_n([{a}, {b}])", "tf.stop_gradient({a}) + {b}"),
    *("tf.reduce_sum({a}, 0) + {b}", "tf.reduce_mean({a}) * {b}", "tf.gather({a}, [3, 1, 1, 0])"),
    *("tf.concat([{a}[:2], {b}[2:]], 0)", "tf.where(x > 0, {a}, {b})", "tf.maximum({a}, {b})"),
    *("tf.stack(tf.unstack({a}))", "tf.gather(kernel, [0, 1, 2, 3]) + {a}", "nested({a})"),
    "custom({a})",
]
HEAD = """\
import tensorflow as tf
kernel, bias = tf.Variable(tf.eye(4)), tf.Variable(tf.ones(4))
nested = tf.function(tf.sin)
custom = tf.custom_gradient(lambda a: (a + 1, lambda gradient: tf.multiply(gradient, 2)))
def step(x):
    with tf.GradientTape() as tape:
        t0 = x @ kernel
        t1 = x + bias
"""


def program(seed, length=40):
    rng = random.Random(seed)
    expressions = rng.sample(EXPRESSIONS, 8)  # Few kinds, so that ops have many look-alikes.
    lines, unused = [], {0, 1}
    for number in range(2, length):
        a, b = (rng.randrange(max(0, number - 4), number) for _ in "ab")
        expression = rng.choice(expressions)
        unused = unused - {a, b if "{b}" in expression else a} | {number}
        line = f"t{number} = {expression.format(a=f't{a}', b=f't{b}')}"
        if rng.random() < 0.3:
            line = f"with tf.name_scope('block'): {line}"
        lines.append(line)
    lines.append(f"loss = tf.add_n([{', '.join(f't{number}' for number in sorted(unused))}])")
    body = "".join(f"        {line}\n" for line in lines)
    return f"{HEAD}{body}    return tape.gradient(loss, [kernel, bias])\n"


@contextlib.contextmanager
def true_lines(path):
    """Gives the forward line of each op that a rule makes, by name or else by tensor id.

    The line travels from the forward op to its rule as one more attribute on the tape.
    """
    lines, running = {}, []
    record_gradient = execute.record_gradient

    def refuse(*_):
        raise core._FallbackException

    def record(op_type, inputs, attrs, results):
        stack = traceback.walk_stack(None)
        line = next((n for frame, n in stack if frame.f_code.co_filename == str(path)), None)
        record_gradient(op_type, inputs, (*(attrs or ()), "line", line), results)

    def differentiate(op_type, attrs, *rest):
        running.append(attrs[-1] if attrs and attrs[-2] == "line" else None)
        try:
            return backprop._gradient_function(op_type, attrs, *rest)
        finally:
            running.pop()

    def hear(op_type, inputs, attrs, outputs, op_name=None, graph=None):
        if running and running[-1] and outputs and op_type != "Const":
            is_eager = isinstance(outputs[0], ops.EagerTensor)
            lines[str(outputs[0]._id) if is_eager else outputs[0].op.name] = running[-1]
        return outputs

    with pytest.MonkeyPatch.context() as patches, contextlib.ExitStack() as undo:
        patches.setattr(pywrap_tfe, "TFE_Py_FastPathExecute", refuse)  # It goes past `record`.
        patches.setattr(execute, "record_gradient", record)
        pywrap_tfe.TFE_Py_RegisterGradientFunction(differentiate)
        undo.callback(pywrap_tfe.TFE_Py_RegisterGradientFunction, backprop._gradient_function)
        op_callbacks.add_op_callback(hear)
        undo.callback(op_callbacks.remove_op_callback, hear)
        yield lines


@pytest.mark.slow
@pytest.mark.parametrize("seed", (7, 17, 21, 24, 26, 43, 116))
def test_no_gradient_op_stands_on_another_line(tmp_path, warehouse, seed):
    is_eager, recorder = seed % 2, (recording, tensorflows_recording)[seed // 2 % 2]
    path = tmp_path / "generated.py"
    path.write_text(program(seed))
    with true_lines(path) as expected, recorder(tmp_path / "dump"):
        step = runpy.run_path(str(path))["step"]
        (step if is_eager else tf.function(step, autograph=False))(tf.ones((4, 4)))
    warehouse.ingest(tmp_path / "dump", library_code=[__file__])

    found = warehouse.sql(
        "SELECT tf_tensor_id::VARCHAR, forward_line "
        "FROM execution_outputs JOIN executions USING (execution_id)"
        if is_eager
        else "SELECT op_name, forward_line FROM tensors WHERE is_gradient"
    ).tuples()
    pairs = [(key, line, expected[key]) for key, line in found if key in expected]
    assert [pair for pair in pairs if pair[1] not in (None, pair[2])] == []
    assert sum(line is not None for _, line, _ in pairs) > 0.9 * len(pairs)
