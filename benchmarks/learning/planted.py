"""Plants each fault in models of four kinds, under `fit` and in loops."""

import dataclasses
import functools
import itertools

import keras
import numpy as np
import tensorflow as tf
from cases import CASES, Case
from keras import layers

CLASSES, ROWS, BATCH = 4, 512, 32
BODIES = ("dense", "conv", "recurrent", "attention")


@dataclasses.dataclass(frozen=True)
class Recipe:
    """With its defaults, a healthy run."""

    body: str
    driver: str  # fit, or loop: a tf.function with a hand-written loss.
    seed: int
    task: str = "sparse"  # Or one_hot, binary, values.
    output: object = "usual"
    from_logits: bool = False
    units: int | None = None
    metric: object = None
    inputs: object = None  # Each of these three changes an array.
    targets: object = None
    held_out: object = None
    order: str = "shuffled"
    optimizer: object = lambda: keras.optimizers.Adam(0.01)
    start: object = "glorot_uniform"
    activation: str | None = "relu"
    middle: object = None  # Makes a further layer.
    penalty: object = None
    training: bool | None = True
    anneals: bool = False


class Annealed(layers.Layer):
    gain = 0.0

    def call(self, x):
        return x * self.gain  # anneal


class AlwaysDropping(layers.Dropout):
    def call(self, x, training=None):
        return super().call(x, training=True)


def data(recipe, rng):
    """Each class is a pattern or its negative, so no linear map tells them apart."""
    shape = {"dense": (12,), "conv": (6, 6, 2)}.get(recipe.body, (5, 6))
    classes = rng.integers(0, CLASSES, ROWS + 128)
    signs = rng.choice([-1, 1], (len(classes), *[1] * len(shape)))
    x = rng.normal(size=(CLASSES, *shape))[classes] * signs
    x = x + rng.normal(0, rng.uniform(0.4, 0.9), x.shape)
    y = {
        "sparse": classes,
        "one_hot": np.eye(CLASSES)[classes],
        "binary": classes[:, None] % 2,
        "values": classes[:, None] - 1.5 + rng.normal(0, 0.2, (len(classes), 1)),
    }[recipe.task]
    x, y = (recipe.inputs or np.asarray)(x), (recipe.targets or np.asarray)(y)
    x, y = x.astype("float32"), y.astype("int32" if recipe.task == "sparse" else "float32")
    order = np.argsort(classes[:ROWS]) if recipe.order == "sorted" else np.arange(ROWS)
    return x[order], y[order], ((recipe.held_out or np.asarray)(x[ROWS:]), y[ROWS:])


def build(recipe, shape):
    common = {"kernel_initializer": recipe.start, "kernel_regularizer": recipe.penalty}
    dense = functools.partial(layers.Dense, activation=recipe.activation, **common)
    x = inputs = keras.Input(shape)
    if recipe.body == "dense":
        x = dense(32, name="first")(x)
    elif recipe.body == "conv":
        x = layers.Conv2D(8, 3, activation=recipe.activation, name="first", **common)(x)
        x = layers.Flatten()(x)
    elif recipe.body == "recurrent":
        x = (layers.GRU, layers.LSTM)[recipe.seed % 2](24, name="first", **common)(x)
    else:
        x = dense(16, name="first")(x)
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
        x = layers.Flatten()(x)
    x = dense(32, name="second")(x)
    x = recipe.middle()(x) if recipe.middle else x
    usual = {"binary": "sigmoid", "values": None}.get(recipe.task, "softmax")
    units = recipe.units or (CLASSES if usual == "softmax" else 1)
    output = usual if recipe.output == "usual" else recipe.output
    return keras.Model(inputs, layers.Dense(units, output, name="last", **common)(x))


def keras_loss(recipe):
    if recipe.task == "values":
        return ("mse", "mae", "huber")[recipe.seed % 3]
    return {
        "sparse": keras.losses.SparseCategoricalCrossentropy,
        "one_hot": keras.losses.CategoricalCrossentropy,
        "binary": keras.losses.BinaryCrossentropy,
    }[recipe.task](from_logits=recipe.from_logits)


def own_loss(recipe, y, output):
    if recipe.task == "values":
        return tf.reduce_mean((output - y) ** 2)
    y = tf.one_hot(y, CLASSES) if recipe.task == "sparse" else y
    if recipe.from_logits and recipe.task == "binary":
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(y, output))
    if recipe.from_logits:
        return -tf.reduce_mean(tf.reduce_sum(y * tf.nn.log_softmax(output), 1))
    p = tf.clip_by_value(output, 1e-6, 1 - 1e-6)
    if recipe.task == "binary":
        return -tf.reduce_mean(y * tf.math.log(p) + (1 - y) * tf.math.log(1 - p))
    return tf.reduce_mean(-tf.reduce_sum(y * tf.math.log(p), 1))


def run(recipe):
    keras.utils.set_random_seed(recipe.seed)
    x, y, held_out = data(recipe, np.random.default_rng(recipe.seed))
    model, optimizer = build(recipe, x.shape[1:]), recipe.optimizer()
    batches = tf.data.Dataset.from_tensor_slices((x, y))
    batches = (batches.shuffle(ROWS) if recipe.order == "shuffled" else batches).batch(BATCH)
    batches = batches.take(1).repeat(ROWS // BATCH) if recipe.order == "stuck" else batches

    def begin_epoch(epoch, logs=None):
        if recipe.anneals:
            model.layers[-2].gain = min(epoch / 2, 1.0)

    if recipe.driver == "fit":
        model.compile(optimizer, keras_loss(recipe), metrics=recipe.metric and [recipe.metric()])
        callbacks = [keras.callbacks.LambdaCallback(on_epoch_begin=begin_epoch)]
        model.fit(batches, epochs=4, verbose=0, validation_data=held_out, callbacks=callbacks)
        return

    @tf.function(jit_compile=recipe.seed % 4 == 3)
    def train(features, labels):
        with tf.GradientTape() as tape:
            output = model(features, training=recipe.training)
            loss = own_loss(recipe, labels, output) + sum(model.losses)
        weights = model.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    for epoch in range(4):
        begin_epoch(epoch)
        for batch in batches:
            train(*batch)
    own_loss(recipe, held_out[1], model(held_out[0]))


def wild(x):
    x[..., 1] = 30_000 + 5_000 * x[..., 1]
    return x


def sgd(rate):
    return lambda: keras.optimizers.SGD(rate)


def adam(rate):
    return lambda: keras.optimizers.Adam(rate)


def normal(deviation):
    return keras.initializers.RandomNormal(stddev=deviation)


def cutting(function):
    return lambda: layers.Lambda(function, output_shape=(32,))  # cut


decay = keras.optimizers.schedules.ExponentialDecay
LAST, PLAIN = {"layer": "last"}, {"bodies": ("dense", "conv")}
# The rule, the fault, and what it changes: in the recipe, and in where it is planted or found.
FAULTS = [
    ("output_mismatch", "one_unit", {"task": "binary", "output": "softmax"}, LAST),
    ("output_mismatch", "batch_axis", {"task": "one_hot", "output": lambda x: keras.activations.softmax(x, 0)}, LAST),
    ("output_mismatch", "as_logits", {"from_logits": True}, LAST | {"drivers": ("loop",)}),
    ("output_mismatch", "sigmoid_as_logits", {"task": "binary", "from_logits": True}, LAST | {"drivers": ("loop",)}),
    ("output_mismatch", "as_probabilities", {"task": "one_hot", "output": None}, LAST),
    ("output_mismatch", "tanh_as_probability", {"task": "binary", "output": "tanh"}, LAST),
    ("output_mismatch", "relu_range", {"task": "values", "output": "relu"}, LAST),
    ("output_mismatch", "many_labels", {"task": "one_hot", "targets": lambda y: y + np.roll(y, 1, 1)}, LAST),
    ("output_mismatch", "accuracy_of_values", {"task": "values", "metric": lambda: "accuracy"}, {"drivers": ("fit",)}),
    ("label_mismatch", "one_and_two", {"task": "binary", "targets": lambda y: y + 1}, {}),
    ("label_mismatch", "all_alike", {"targets": lambda y: y // 9}, {}),
    ("label_mismatch", "prices", {"task": "values", "targets": lambda y: 3e5 + 8e4 * y, "optimizer": adam(0.001)}, {}),
    ("input_scale", "large", {"inputs": lambda x: 128 + 50 * x, "optimizer": sgd(0.01)}, {"bodies": BODIES[:3]}),
    ("input_scale", "small", {"inputs": lambda x: x / 2000, "optimizer": sgd(0.1)}, {}),
    ("input_scale", "wild_column", {"inputs": wild}, {}),
    ("input_scale", "validation", {"held_out": lambda x: 40 * x + 100}, {}),
    ("learning_rate", "adam_large", {"optimizer": adam(0.8)}, {}),
    ("learning_rate", "sgd_large", {"optimizer": sgd(8.0)}, {}),
    ("learning_rate", "small", {"optimizer": adam(1e-6)}, {}),
    ("learning_rate", "collapses", {"optimizer": lambda: keras.optimizers.Adam(decay(0.003, 1, 0.4))}, {}),
    ("initialization", "zeros", {"start": "zeros"}, PLAIN | {"layer": "first"}),
    ("initialization", "constant", {"start": keras.initializers.Constant(0.1)}, PLAIN | {"layer": "first"}),
    ("initialization", "large", {"start": normal(4.0), "activation": "tanh", "optimizer": sgd(0.02)}, {}),
    ("initialization", "small", {"start": normal(0.002), "optimizer": sgd(0.1)}, {"bodies": BODIES[:3]}),
    ("cut_gradient", "round", {"middle": cutting(tf.round)}, {"marker": "cut"}),
    ("cut_gradient", "integers", {"middle": cutting(lambda x: tf.cast(tf.cast(x, "int32"), x.dtype))}, {}),
    ("linear_stack", "no_activation", {"activation": None}, PLAIN),
    ("training_flag", "idle_dropout", {"middle": lambda: layers.Dropout(0.3), "training": None}, {"drivers": ("loop",)}),
    ("training_flag", "idle_norm", {"middle": layers.BatchNormalization, "training": False}, {"drivers": ("loop",)}),
    ("training_flag", "always_dropping", {"middle": lambda: AlwaysDropping(0.5)}, {}),
    ("frozen_value", "anneal", {"middle": Annealed, "anneals": True}, {"marker": "anneal"}),
    ("data_order", "stuck", {"order": "stuck"}, {}),
    ("data_order", "sorted", {"order": "sorted", "task": "one_hot"}, {}),
    ("regularization", "l1", {"penalty": keras.regularizers.L1(0.1)}, {}),
    ("regularization", "dropout", {"middle": lambda: layers.Dropout(0.97)}, {}),
    ("regularization", "decay", {"optimizer": lambda: keras.optimizers.AdamW(0.01, 30.0)}, {}),
]  # fmt: skip
HEALTHY = [
    {"metric": lambda: "accuracy"},
    {"task": "one_hot", "middle": layers.BatchNormalization, "optimizer": sgd(0.1)},
    {"task": "binary", "middle": lambda: layers.Dropout(0.5), "metric": lambda: "accuracy"},
    {"task": "values", "penalty": keras.regularizers.L2(0.001), "optimizer": adam(0.03)},
    {"from_logits": True, "output": None, "optimizer": adam(0.001)},
    {"task": "binary", "from_logits": True, "output": None, "start": "he_normal"},
    {"targets": lambda y: np.random.default_rng(0).permutation(y)},  # Nothing to learn.
    {"task": "values", "targets": lambda y: 200 + 50 * y, "optimizer": adam(0.05)},
]


def plant(seeds):
    """Each seed puts each fault into another model and driver."""
    healthy = [(None, f"healthy_{at}", changes, {}) for at, changes in enumerate(HEALTHY)]
    for seed, (at, (rule, name, changes, where)) in itertools.product(
        seeds, enumerate(FAULTS + healthy)
    ):
        bodies, drivers = where.get("bodies", BODIES), where.get("drivers", ("fit", "loop"))
        body, driver = (
            bodies[(at + seed) % len(bodies)],
            drivers[(at // 4 + seed + seed // 4) % len(drivers)],
        )
        program = functools.partial(run, Recipe(body, driver, seed, **changes))
        label = "-".join(filter(None, (rule, name, body, driver, str(seed))))
        CASES.append(
            Case(label, program, (rule,) if rule else (), where.get("layer"), where.get("marker"))
        )
