"""Recording changes nothing that a program computes, whatever part of TensorFlow it uses."""

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording

pytestmark = pytest.mark.slow

X = np.linspace(0.1, 2.0, 12, dtype="float32").reshape(4, 3)


def gradient_through_loop_and_branch():
    @tf.function
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x
            for i in tf.range(3):
                y = tf.sin(y) if i % 2 == 0 else y * x
        return tape.gradient(y, x)

    return gradient(tf.constant(X))


def second_derivative_by_outer_tapes():
    x = tf.constant(X)
    cube = tf.function(lambda x: tf.sin(x) * x * x)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = cube(x)
        slope = inner.gradient(y, x)
    return outer.gradient(slope, x)


def jacobian_and_forward_mode():
    x = tf.constant(X[0])
    wave = tf.function(lambda x: tf.sin(x))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = wave(x) * x
    with tf.autodiff.ForwardAccumulator(x, x) as accumulator:
        z = wave(x) * x
    return tape.jacobian(y, x) + accumulator.jvp(z)


def seeded_randomness():
    tf.random.set_seed(1)
    noisy = tf.function(lambda x: tf.nn.dropout(x, 0.5) + tf.random.normal(x.shape))
    return noisy(X) + noisy(X) + tf.random.uniform(X.shape)


def nested_xla_and_late_variable():
    state = []

    @tf.function
    def outer(x):
        if not state:
            state.append(tf.Variable(x * 2.0))
        return tf.function(lambda x: tf.sin(x) * state[0], jit_compile=True)(x)

    return outer(X)


def composite_arguments_and_custom_gradient():
    @tf.custom_gradient
    def doubled_slope(x):
        return tf.sin(x), lambda upstream: 2.0 * upstream

    total = tf.function(lambda r, s: tf.reduce_sum(r) + tf.sparse.reduce_sum(s))
    x = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.function(doubled_slope)(doubled_slope(x))
    return tape.gradient(y, x) + total(tf.ragged.constant([[1.0], []]), tf.sparse.from_dense(X))


def nan_before_a_relu():
    """With oneDNN, some of these are fused and give 0, and the others NaN."""
    kernel, bias = tf.Variable(tf.ones((1, 1, 2, 2))), tf.Variable(tf.ones(2))

    @tf.function(input_signature=[tf.TensorSpec((None, 2))])
    def layers(x):
        image = x[:, None, None]
        fused = tf.nn.relu(tf.nn.bias_add(x @ kernel[0, 0], bias))
        convolved = tf.nn.relu6(tf.nn.conv2d(image, 2 * kernel, 1, "SAME") + bias)
        residual = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(image, kernel, 1, "SAME"), bias) + image)
        shared = tf.nn.bias_add(x @ (3 * kernel[0, 0]), bias)
        outputs = (
            fused,
            convolved,
            residual,
            tf.nn.relu(x @ -kernel[0, 0]),
            tf.nn.relu(shared),
            shared,
        )
        return tf.stack([tf.reshape(each, [-1]) for each in outputs])

    return layers(tf.constant([[np.nan, 1.0], [2.0, 1.0]]))


def input_pipeline():
    data = tf.data.Dataset.from_tensor_slices(X).map(lambda x: tf.sin(x), num_parallel_calls=2)
    return data.filter(lambda x: x[0] > 0.2).reduce(0.0, lambda total, x: total + x[1])


def session_with_loop_and_gradient():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32)
        w = tf.Variable(2.0)
        _, y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y * w), (0, tf.sin(x)))
        (gradient,) = tf.gradients(y, w)
        session.run(w.initializer)
        return session.run(gradient, {x: X})


def recurrent_keras_model():
    keras = tf.keras
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3, 1)), keras.layers.GRU(2), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(tf.sin(X[..., None]), X[:, :1], batch_size=2, verbose=0)
    return model.get_weights()[0]


@pytest.mark.parametrize(
    "program",
    [
        gradient_through_loop_and_branch,
        second_derivative_by_outer_tapes,
        jacobian_and_forward_mode,
        seeded_randomness,
        nested_xla_and_late_variable,
        composite_arguments_and_custom_gradient,
        nan_before_a_relu,
        input_pipeline,
        session_with_loop_and_gradient,
        recurrent_keras_model,
    ],
)
def test_result_is_that_of_an_unrecorded_run(tmp_path, program):
    with recording(tmp_path):
        recorded = program()
    dump = Dump(tmp_path)

    np.testing.assert_allclose(recorded, program(), rtol=1e-5)
    assert dump.traces
    assert dump.annotations("recorder")["finished"] == "true"
