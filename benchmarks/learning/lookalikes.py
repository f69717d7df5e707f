"""Healthy programs that look like faulty ones, and faults in shapes that `planted` lacks."""

import functools

import keras
import numpy as np
import tensorflow as tf
from cases import fault, healthy
from keras import layers

SPARSE = "sparse_categorical_crossentropy"


def classes(rows=512, width=12, count=4):
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, width)).astype("float32")
    return x, (x @ rng.normal(size=(width, count))).argmax(1)


def fitted(x, y, *parts, optimizer=None, loss=SPARSE, epochs=4, **options):
    model = keras.Sequential([keras.Input(x.shape[1:]), *parts])
    model.compile(optimizer or keras.optimizers.Adam(0.01), loss)
    model.fit(x, y, epochs=epochs, verbose=0, **options)
    return model


def relu(units=32, **options):
    return layers.Dense(units, "relu", **options)


def head(**options):
    return layers.Dense(4, "softmax", **options)


def descend(x, y, forward, weights, rate=0.2, steps=30):
    """Eagerly, and without an optimizer."""
    for step in range(steps):
        rows = slice(step % 16 * 32, step % 16 * 32 + 32)
        with tf.GradientTape() as tape:
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(y[rows], forward(x[rows]))
            loss = tf.reduce_mean(errors)
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            if gradient is not None:
                weight.assign_sub(rate * gradient)


def raw_model(deviation=0.2, activation=tf.tanh):
    shapes = ((12, 32), (32, 32), (32, 4))
    kernels = [tf.Variable(tf.random.normal(shape, stddev=deviation)) for shape in shapes]

    def forward(x):
        for kernel in kernels:
            x = x @ kernel
            x = x if kernel is kernels[-1] else activation(x)
        return x

    return forward, kernels


@healthy
def fine_tuning():
    x, y = classes()
    base = keras.Sequential([relu(), layers.BatchNormalization(), layers.Dropout(0.2)])
    base.trainable = False
    inputs = keras.Input((12,))
    model = keras.Model(inputs, head()(base(inputs, training=False)))
    for rate in (0.02, 1e-5):
        model.compile(keras.optimizers.Adam(rate), SPARSE)
        model.fit(x, y, epochs=2, verbose=0)
        base.trainable = True


@healthy
def bottleneck_and_zero_head():
    fitted(*classes(), relu(), layers.Dense(4), relu(), head(kernel_initializer="zeros"))


@healthy
def linear_autoencoder():
    x, _ = classes()
    fitted(x, x, layers.Dense(3), layers.Dense(12), loss="mse")


@healthy
def warm_up_and_decay():
    rate = keras.optimizers.schedules.CosineDecay(0.0, 44, warmup_target=0.01, warmup_steps=20)
    fitted(*classes(), relu(), head(), optimizer=keras.optimizers.Adam(rate))


@healthy
def only_warm_up():
    rate = keras.optimizers.schedules.CosineDecay(0.0, 1000, warmup_target=1e-3, warmup_steps=4000)
    fitted(*classes(), relu(), head(), optimizer=keras.optimizers.Adam(rate), epochs=2)


@healthy
def raw_inputs_into_batch_norm():
    x, y = classes()
    fitted(500 + 80 * x, y, layers.BatchNormalization(), relu(), head(), validation_split=0.25)


@healthy
def raw_inputs_before_batch_norm():
    x, y = classes()
    fitted(100 + 60 * x, y, layers.Dense(32), layers.BatchNormalization(), layers.ReLU(), head())


@healthy
def smoke_test():
    fitted(*classes(320), relu(), head(), optimizer="sgd", epochs=1)


@healthy
def monte_carlo_dropout():
    x, y = classes()
    inputs = keras.Input((12,))
    model = keras.Model(inputs, head()(layers.Dropout(0.3)(relu()(inputs), training=True)))
    model.compile("adam", SPARSE)
    model.fit(x, y, epochs=3, verbose=0, validation_split=0.25)
    np.mean([model.predict(x[:64], verbose=0) for _ in range(5)], 0)


@healthy
def full_batch_beside_a_grid():
    x = np.linspace(-2, 2, 48, dtype="float32")[:, None]
    grid = np.linspace(-3, 3, 400, dtype="float32")[:, None]
    parts = layers.Dense(16, "tanh"), layers.Dense(1)
    fitted(x, np.sin(x), *parts, loss="mse", batch_size=48, epochs=30).predict(grid, verbose=0)


@healthy
def gan_on_batches():
    x, _ = classes()
    maker = keras.Sequential([keras.Input((4,)), relu(), layers.Dense(12)])
    judge = keras.Sequential([keras.Input((12,)), relu(), layers.Dense(1, "sigmoid")])
    judge.compile("adam", "binary_crossentropy")
    both = keras.Sequential([maker, judge])
    both.compile("adam", "binary_crossentropy")
    for step in range(24):
        noise = np.random.normal(size=(16, 4))
        judge.trainable = True
        judge.train_on_batch(x[16 * step : 16 * step + 16], np.ones((16, 1)))
        judge.train_on_batch(maker.predict_on_batch(noise), np.zeros((16, 1)))
        judge.trainable = False
        both.train_on_batch(noise, np.ones((16, 1)))


@healthy
def variational_autoencoder():
    x = (classes()[0] > 0).astype("float32")
    encoder, decoder = (keras.Sequential([relu(), layers.Dense(n)]) for n in (8, 12))
    optimizer, settings = keras.optimizers.Adam(0.01), {"beta": 0.5, "epoch": 0}

    @tf.function
    def train(batch):
        if settings["epoch"] < 0:
            tf.print(settings["epoch"])
        with tf.GradientTape() as tape:
            mean, spread = tf.split(encoder(batch), 2, 1)
            logits = decoder(mean + tf.exp(spread / 2) * tf.random.normal(tf.shape(mean)))
            error = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(batch, logits), 1)
            kl = tf.reduce_sum(mean**2 + tf.exp(spread) - spread - 1, 1) / 2
            loss = tf.reduce_mean(error + settings["beta"] * kl)
        weights = encoder.trainable_weights + decoder.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))

    for settings["epoch"] in range(3):
        for batch in np.split(x, 16):
            train(batch)


@healthy
def padded_text():
    keras.utils.set_random_seed(0)
    words = np.random.randint(1, 30, (384, 8)) * (np.arange(8) < np.random.randint(3, 9, (384, 1)))
    parts = (
        layers.Embedding(30, 8, mask_zero=True),
        layers.GRU(16, return_sequences=True, dropout=0.2),
    )
    fitted(words, words % 4, *parts, head(), epochs=3, validation_split=0.2)


@healthy
def counts_and_rare_events():
    x, _ = classes()
    inputs = keras.Input((12,))
    hidden = relu()(inputs)
    model = keras.Model(inputs, [layers.Dense(1, kind)(hidden) for kind in ("softplus", "sigmoid")])
    model.compile("adam", ["poisson", "binary_crossentropy"], metrics=[[], ["accuracy", "auc"]])
    targets = [np.random.poisson(np.exp(x[:, :1])), x[:, 1:2] > 2.2]
    model.fit(x, [each.astype("float32") for each in targets], epochs=3, verbose=0)


@healthy
def frozen_base_that_learns_slowly():
    fitted(*classes(), relu(trainable=False), head(), optimizer=keras.optimizers.Adam(0.001))


@healthy
def class_weights_on_raw_inputs():
    x, _ = classes()
    parts, y = (relu(), layers.Dense(1, "sigmoid")), x[:, 0] > 1.8
    fitted(30 * x, y, *parts, loss="binary_crossentropy", class_weight={0: 1, 1: 25})


@healthy
def distillation_under_fit():
    x, y = classes()
    teacher = fitted(x, y, relu(), head())

    class Student(keras.Sequential):
        def compute_loss(self, x, y, y_pred, sample_weight=None, training=True):
            soft = keras.losses.KLDivergence()(teacher(x), y_pred)
            return 0.05 * keras.losses.SparseCategoricalCrossentropy()(y, y_pred) + 9 * soft

    student = Student([relu(), head()])
    student.compile("adam")
    student.fit(x, y, epochs=3, verbose=0)


@healthy
def head_without_a_loss():
    x, y = classes()
    inputs = keras.Input((12,))
    hidden = relu()(inputs)
    model = keras.Model(inputs, [head()(hidden), head()(hidden)])
    model.compile(keras.optimizers.Adam(0.003), [SPARSE, None])
    model.fit(x, [y, y], epochs=3, verbose=0)


@healthy
def regimes_in_order():
    x, _ = classes()
    y = np.arange(512) // 70 % 4
    fitted(x + 3 * np.eye(4, 12)[y], y, relu(), head(), shuffle=False, epochs=6)


@healthy
def small_returns():
    x = classes()[0] / 300
    fitted(x, x[:, :1] + np.random.normal(0, 1 / 300, (512, 1)), layers.Dense(1), loss="mse")


@healthy
def rows_without_a_label():
    x, y = classes()
    fitted(x, np.eye(4)[y] * (x[:, :1] > 0), relu(), head(), loss="categorical_crossentropy")


@fault("training_flag")
def blocks_that_never_drop(repaired):
    x, y = classes()
    model = keras.Sequential([keras.Sequential([relu(), layers.Dropout(0.3)]), layers.Dense(4)])
    model.build((None, 12))
    weights = [each.value for each in model.weights]
    descend(x, y, functools.partial(model, training=True) if repaired else model, weights)


@healthy
def classes_on_the_second_axis():
    x, y = classes()
    targets = np.eye(4, dtype="float32")[y][:, :, None].repeat(3, 2)
    parts = relu(), layers.Dense(12), layers.Reshape((4, 3)), layers.Softmax(axis=1)
    fitted(x, targets, *parts, loss=keras.losses.CategoricalCrossentropy(axis=1))


@fault("learning_rate")
def rate_by_hand(repaired):
    x, y = classes()
    descend(x, y, *raw_model(), rate=0.2 if repaired else 1e-6)


@fault("initialization")
def start_by_hand(repaired):
    x, y = classes()
    descend(x, y, *raw_model(0.2 if repaired else 5.0), rate=0.1)


@fault("cut_gradient")
def through_numpy(repaired):
    x, y = classes()
    descend(x, y, *raw_model(activation=tf.tanh if repaired else lambda h: tf.constant(np.tanh(h))))


@fault("frozen_value")
def unfrozen_without_compiling(repaired):
    x, y = classes()
    model = fitted(x, y, relu(trainable=False), head(), epochs=1)
    model.layers[0].trainable = True
    if repaired:
        model.compile("adam", SPARSE)
    model.fit(x, y, epochs=2, verbose=0)


@fault("frozen_value", marker="closure")
def rate_in_a_closure(repaired):
    x, y = classes()
    forward, kernels = raw_model()
    rate = tf.Variable(0.0) if repaired else 0.0

    @tf.function
    def train(features, labels):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(
                keras.losses.get(SPARSE)(labels, tf.nn.softmax(forward(features)))
            )
        for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
            kernel.assign(kernel - rate * gradient)  # closure

    for step in range(32):
        train(np.split(x, 16)[step % 16], np.split(y, 16)[step % 16])
        rate = rate.assign(step / 100) if repaired else step / 100


@fault("data_order")
def generator_that_forgets_its_index(repaired):
    x, y = classes()

    def batches():
        for at in range(0, 480, 16):
            yield x[at * repaired :][:32], y[at * repaired :][:32]

    model = keras.Sequential([keras.Input((12,)), relu(), head()])
    model.compile("adam", SPARSE)
    model.fit(batches(), verbose=0)


@fault("training_flag", layer="norm")
def evaluated_in_training_mode(repaired):
    x, y = classes()
    model = fitted(x, y, relu(), layers.BatchNormalization(name="norm"), head(), epochs=2)
    accuracy = keras.metrics.SparseCategoricalAccuracy()
    for rows in np.split(np.arange(64), 16):
        accuracy(y[rows], model(x[rows], training=not repaired))
