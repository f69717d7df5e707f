"""Keras's built-in parts train to the same weights with the recorder as without."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, losses, optimizers

from tests.record.dumps import Dump, recording
from tests.versions import IS_KERAS_2

pytestmark = pytest.mark.slow


def images(x):
    x = layers.RandomFlip(seed=1)(layers.Reshape((4, 4, 3))(x))
    x = layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(x))
    x = layers.Conv2D(4, 3, groups=2, padding="same", activation="swish")(x)
    x = layers.SeparableConv2D(4, 2, padding="same")(layers.MaxPooling2D()(layers.PReLU()(x)))
    x = layers.GroupNormalization(2)(layers.Conv2DTranspose(4, 2)(layers.UpSampling2D()(x)))
    return layers.GlobalAveragePooling2D()(layers.SpatialDropout2D(0.2)(x))


def sequences(x):
    x = layers.Conv1D(4, 2, padding="causal")(layers.Reshape((4, 12))(x))
    return layers.LSTM(3, dropout=0.2)(layers.GaussianNoise(0.1)(x))


def words(x):
    ops = tf if IS_KERAS_2 else keras.ops
    x = layers.Embedding(8, 4, mask_zero=True)(ops.cast(ops.abs(x[:, :5]) * 2, "int32"))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2, dropout=0.1)(x, x))
    return layers.GlobalAveragePooling1D()(layers.Dense(4, activation="gelu")(x))


def dense(x):
    return layers.UnitNormalization()(layers.Dropout(0.3)(layers.Dense(4, activation="selu")(x)))


def damped_adam():
    """With the usual epsilon, the rounding of a gradient near zero would become a whole step."""
    return optimizers.AdamW(epsilon=1e-3)


def scaled_adam():
    return keras.mixed_precision.LossScaleOptimizer(optimizers.Adam(clipnorm=1.0))


# The body of a model, its loss and optimizer, its precision, and how it is compiled.
CASES = [
    (images, losses.CategoricalCrossentropy, optimizers.SGD, "float32", {}),
    (sequences, losses.LogCosh, optimizers.Adagrad, "float32", {"jit_compile": True}),
    (words, losses.CategoricalFocalCrossentropy, optimizers.SGD, "float32", {}),
    (dense, losses.KLDivergence, damped_adam, "mixed_bfloat16", {"steps_per_execution": 2}),
    (dense, losses.CosineSimilarity, scaled_adam, "mixed_float16", {"jit_compile": True}),
]


def trained(body, loss, optimizer, policy, options):
    keras.utils.set_random_seed(0)
    keras.mixed_precision.set_global_policy(policy)
    try:
        x = keras.Input((48,))
        model = keras.Model(x, layers.Dense(3, "softmax", dtype="float32")(body(x)))
    finally:
        keras.mixed_precision.set_global_policy("float32")
    model.compile(optimizer(), loss(), **{"jit_compile": False} | options)
    random = np.random.default_rng(0)
    data = random.uniform(-3, 3, (16, 48)).astype("float32"), np.eye(3)[random.integers(0, 3, 16)]
    model.fit(*data, batch_size=4, verbose=0)
    return np.concatenate([np.ravel(weights) for weights in model.get_weights()])


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}-{case[1].__name__}")
def test_the_weights_are_those_of_a_plain_run(tmp_path, case):
    if IS_KERAS_2 and case[-1].get("jit_compile"):
        pytest.skip("XLA ignores the seeds of Keras 2's dropout, so two plain runs differ too")
    with recording(tmp_path):
        recorded = trained(*case)
    dump = Dump(tmp_path)

    # Traced ops are not fused, so they round more often.
    np.testing.assert_allclose(recorded, trained(*case), atol=1e-5 if "float32" in case else 1e-4)
    assert sum(trace.op_type == "BiasAdd" for trace in dump.traces) >= 4
    assert dump.annotations("recorder").keys().isdisjoint({"failed", "untraceable", "xla_disabled"})
