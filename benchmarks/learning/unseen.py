"""The held-out programs of the learning benchmark, written without sight of the rules.

Each returns one figure of quality, and higher is better: an accuracy or a share of variance
explained, unless its docstring names another.
"""

import keras
import numpy as np
import tensorflow as tf
from cases import fault, healthy
from keras import layers

VOCABULARY = 120


def seeded(seed):
    keras.utils.set_random_seed(seed)
    return np.random.default_rng(seed)


def clusters(rng, count, features=12, classes=4, spread=1.0):
    """Overlapping clouds of points, one for each class."""
    y = rng.integers(classes, size=count)
    x = rng.normal(size=(classes, features))[y] + spread * rng.normal(size=(count, features))
    return (x / x.std()).astype("float32"), y


def table(rng, count, features=6):
    """Standardised columns, and a standardised target that is not linear in them."""
    x = rng.normal(size=(count, features))
    y = np.abs(x[:, :1]) * 1.5 + x[:, 1:2] * x[:, 2:3] * 0.7 + x[:, 3:4] * 0.6
    return x.astype("float32"), ((y - y.mean()) / y.std()).astype("float32")


def spectra(rng, count, width=24):
    """Standardised rows that three hidden numbers explain."""
    x = np.tanh(rng.normal(size=(count, 3)) @ rng.normal(size=(3, width)) * 0.6)
    x += 0.05 * rng.normal(size=x.shape)
    return ((x - x.mean(0)) / x.std(0)).astype("float32")


def stripes(rng, count):
    """Grey 12 by 12 pictures in [0, 1] of stripes in one of four directions, at any phase."""
    y = rng.integers(4, size=count)
    rows, columns = np.mgrid[:12, :12]
    angle = (y * np.pi / 4)[:, None, None]
    phase = rng.uniform(0, 2 * np.pi, size=(count, 1, 1))
    x = np.sin(1.2 * (rows * np.cos(angle) + columns * np.sin(angle)) + phase)
    x = 0.5 + 0.35 * x + 0.1 * rng.normal(size=x.shape)
    return x.clip(0, 1)[..., None].astype("float32"), y


def sentences(rng, count, classes=3, length=12, telling=3):
    """Rows of word numbers, in which a few words give the topic away."""
    y = rng.integers(classes, size=count)
    x = rng.integers(1 + 5 * classes, VOCABULARY, size=(count, length))
    x[:, :telling] = 1 + 5 * y[:, None] + rng.integers(5, size=(count, telling))
    return rng.permuted(x, axis=1).astype("int32"), y


def waves(rng, count, length=12):
    """Windows of noisy sine waves, and the value that follows each."""
    angle = rng.uniform(0.3, 0.8, size=(count, 1)) * np.arange(length + 1)
    x = 1.4 * np.sin(angle + rng.uniform(0, 2 * np.pi, size=(count, 1)))
    x = (x + 0.05 * rng.normal(size=x.shape)).astype("float32")
    return x[:, :-1, None], x[:, -1:]


def split(*arrays, held=128):
    """The training part of every array, then the held-out part of every array."""
    return [array[:-held] for array in arrays] + [array[-held:] for array in arrays]


def batches(*arrays, size=32):
    return tf.data.Dataset.from_tensor_slices(arrays).shuffle(len(arrays[0])).batch(size)


def draws(rng, steps, *arrays, size=32):
    for _ in range(steps):
        rows = rng.choice(len(arrays[0]), size, replace=False)
        yield [array[rows] for array in arrays]


def descend(optimizer, tape, loss, variables):
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))


def accuracy(scores, labels):
    return float(np.mean(np.argmax(scores, axis=-1) == labels))


def explained(predictions, targets):
    error = np.mean(np.square(np.asarray(predictions) - targets))
    return float(1 - error / targets.var(axis=0).mean())


@fault("output_mismatch", layer="pixel_classes", marker="softmax axis")
def segmentation_softmax_over_rows(repaired):
    """A softmax axis taken from channels-first code normalises the rows, not the classes."""
    rng = seeded(1)
    masks = rng.choice(3, size=(640, 4, 4), p=[0.8, 0.1, 0.1]).repeat(3, 1).repeat(3, 2)
    images = (np.eye(3)[masks] + 0.8 * rng.normal(size=(640, 12, 12, 3))).astype("float32")
    x, y, x_test, y_test = split(images, np.eye(3, dtype="float32")[masks])

    def pixel_loss(truth, predicted):
        return -tf.reduce_sum(truth * tf.math.log(predicted + 1e-7), axis=-1)

    inputs = keras.Input((12, 12, 3))
    hidden = layers.Conv2D(12, 3, padding="same", activation="relu")(inputs)
    scores = layers.Conv2D(3, 3, padding="same")(hidden)
    softmax = layers.Softmax(axis=-1 if repaired else 1, name="pixel_classes")  # softmax axis
    model = keras.Model(inputs, softmax(scores))
    model.compile(keras.optimizers.Adam(0.01), pixel_loss)
    model.fit(x, y, epochs=5, verbose=0)
    return accuracy(model(x_test), y_test.argmax(-1))


@fault("output_mismatch")
def tags_squashed_twice(repaired):
    """Sigmoid outputs go to a loss that wants logits, and rare tags are never predicted."""
    rng = seeded(2)
    words = rng.integers(40, size=(1152, 8)).astype("int32")
    tags = np.stack([(words == word).any(1) for word in range(6)], 1).astype("float32")
    x, y, x_test, y_test = split(words, tags)
    model = keras.Sequential(
        [
            keras.Input((8,), dtype="int32"),
            layers.Embedding(40, 16),
            layers.Conv1D(24, 1, activation="relu"),
            layers.GlobalMaxPooling1D(),
            layers.Dense(6, activation=None if repaired else "sigmoid"),
        ]
    )
    optimizer = keras.optimizers.Adam(0.01)

    @tf.function
    def step(words, tags):
        with tf.GradientTape() as tape:
            logits = model(words, training=True)
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(tags, logits))
        descend(optimizer, tape, loss, model.trainable_variables)

    for batch in batches(x, y).repeat(3):
        step(*batch)
    predicted = model(x_test).numpy() > (0 if repaired else 0.5)
    return float((predicted == y_test).all(1).mean())


@fault("output_mismatch", layer="reconstruction", marker="decoder activation")
def relu_decoder_for_signed_data(repaired):
    """An autoencoder ends in a ReLU, though half of its standardised targets are negative."""
    x, x_test = split(spectra(seeded(3), 768))
    last = None if repaired else "relu"  # decoder activation
    inputs = keras.Input((24,))
    code = layers.Dense(8, activation="tanh")(layers.Dense(32, activation="relu")(inputs))
    hidden = layers.Dense(32, activation="relu")(code)
    model = keras.Model(inputs, layers.Dense(24, activation=last, name="reconstruction")(hidden))
    model.compile(keras.optimizers.Adam(0.005), "mse")
    model.fit(x, x, epochs=5, verbose=0)
    return explained(model(x_test), x_test)


@fault("label_mismatch")
def signed_labels_for_crossentropy(repaired):
    """Up and down are coded as +1 and -1, and trained with binary cross-entropy."""
    rng = seeded(4)
    windows, following = waves(rng, 768)
    rises = following + 0.6 * rng.normal(size=following.shape) > 0
    x, y, x_test, y_test = split(windows, rises)
    labels = np.where(y, 1, 0 if repaired else -1).astype("float32")
    model = keras.Sequential(
        [
            keras.Input((12, 1)),
            layers.Conv1D(12, 3, activation="relu"),
            layers.Flatten(),
            layers.Dense(16, activation="relu"),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "binary_crossentropy", metrics=["accuracy"])
    model.fit(x, labels, epochs=5, verbose=0)
    return explained(model(x_test), y_test.astype("float32"))


@fault("label_mismatch", "data_order")
def argmax_of_a_label_column(repaired):
    """A column of class numbers is decoded as if it were one-hot, so every label is 0."""
    rng = seeded(5)
    x, y, x_test, y_test = split(*sentences(rng, 768))
    column = y.reshape(-1, 1)
    labels = column.ravel() if repaired else column.argmax(axis=1)
    model = keras.Sequential(
        [
            keras.Input((12,), dtype="int32"),
            layers.Embedding(VOCABULARY, 16),
            layers.GlobalAveragePooling1D(),
            layers.Dense(16, activation="relu"),
            layers.Dense(3, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    for batch in draws(rng, 70, x, labels):
        model.train_on_batch(*batch)
    return accuracy(model(x_test), y_test)


@fault("input_scale", layer="scan_filters", marker="scan depth")
def sixteen_bit_scans(repaired):
    """Scans of 16 bits reach the first convolution as they were stored."""
    pictures, labels = stripes(seeded(6), 768)
    stored = (pictures * 65535).astype("uint16")
    scans = stored.astype("float32") / (65535 if repaired else 1)  # scan depth
    x, y, x_test, y_test = split(scans, labels)
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(8, 3, activation="relu", name="scan_filters"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(24, activation="tanh"),
            layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(x, y, epochs=4, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("input_scale")
def salary_among_standardised_columns(repaired):
    """One column is appended after the others were standardised, and is in the ten thousands."""
    rng = seeded(7)
    features, targets = table(rng, 768)
    salary = rng.normal(52000, 14000, size=(768, 1))
    if repaired:
        salary = (salary - salary.mean()) / salary.std()
    x, y, x_test, y_test = split(np.hstack([features, salary]).astype("float32"), targets)

    class Regressor(tf.Module):
        def __init__(self):
            super().__init__()
            self.w1 = tf.Variable(tf.random.normal((7, 32), stddev=0.3), name="w1")
            self.b1 = tf.Variable(tf.zeros(32), name="b1")
            self.w2 = tf.Variable(tf.random.normal((32, 1), stddev=0.2), name="w2")
            self.b2 = tf.Variable(tf.zeros(1), name="b2")

        def __call__(self, rows):
            return tf.nn.relu(rows @ self.w1 + self.b1) @ self.w2 + self.b2

    model = Regressor()
    optimizer = keras.optimizers.Adam(0.01)

    @tf.function
    def step(rows, targets):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(rows) - targets))
        descend(optimizer, tape, loss, model.trainable_variables)

    for batch in batches(x, y).repeat(5):
        step(*batch)
    return explained(model(x_test), y_test)


@fault("input_scale")
def validation_pipeline_without_its_map(repaired):
    """Only the training pipeline standardises the temperatures."""
    windows, following = waves(seeded(8), 640)
    x, y, x_test, y_test = split(15 + 8 * windows, following)

    def standardise(readings, target):
        return (readings - 15) / 8, target

    training = batches(x, y).map(standardise)
    validation = tf.data.Dataset.from_tensor_slices((x_test, y_test)).batch(32)
    if repaired:
        validation = validation.map(standardise)
    model = keras.Sequential([keras.Input((12, 1)), layers.SimpleRNN(16), layers.Dense(1)])
    model.compile(keras.optimizers.Adam(0.01), "mse")
    history = model.fit(training, validation_data=validation, epochs=4, shuffle=False, verbose=0)
    return float(1 - history.history["val_loss"][-1] / y_test.var())


@fault("learning_rate")
def transformer_at_a_rate_for_sgd(repaired):
    """An attention block is trained by Adam at a rate that was meant for plain descent."""
    x, y, x_test, y_test = split(*sentences(seeded(9), 768))
    inputs = keras.Input((12,), dtype="int32")
    words = layers.Embedding(VOCABULARY, 16)(inputs)
    attended = layers.MultiHeadAttention(2, 8)(words, words)
    hidden = layers.LayerNormalization()(words + attended)
    hidden = layers.Dense(24, activation="relu")(layers.GlobalAveragePooling1D()(hidden))
    model = keras.Model(inputs, layers.Dense(3)(hidden))
    model.compile(
        keras.optimizers.Adam(0.003 if repaired else 0.5),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    model.fit(x, y, epochs=3, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("learning_rate")
def cosine_decay_counted_in_epochs(repaired):
    """The schedule is given the number of epochs where it wants the number of steps."""
    x, y, x_test, y_test = split(*waves(seeded(10), 768))
    epochs = 4
    length = epochs * len(x) // 32 if repaired else epochs
    schedule = keras.optimizers.schedules.CosineDecay(0.015, length)
    model = keras.Sequential([keras.Input((12, 1)), layers.LSTM(16), layers.Dense(1)])
    model.compile(keras.optimizers.Adam(schedule), keras.losses.Huber())
    model.fit(batches(x, y), epochs=epochs, shuffle=False, verbose=0)
    return explained(model(x_test), y_test)


@fault("learning_rate")
def adadelta_at_its_default(repaired):
    """An old autoencoder recipe counts on Adadelta's former default rate of 1."""
    x, x_test = split(stripes(seeded(11), 768)[0])
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(12, 3, strides=2, padding="same", activation="relu"),
            layers.Conv2DTranspose(12, 3, strides=2, padding="same", activation="relu"),
            layers.Conv2D(1, 3, padding="same", activation="sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adadelta(1.0) if repaired else "adadelta", "binary_crossentropy")
    model.fit(x, x, batch_size=16, epochs=3, verbose=0)
    return explained(model(x_test), x_test)


@fault("initialization", marker="starting weights")
def hidden_layer_added_to_zero_weights(repaired):
    """Zero weights, fine for softmax regression, are kept when a hidden layer is added."""
    rng = seeded(12)
    x, y, x_test, y_test = split(*clusters(rng, 768, classes=6))

    class Perceptron(tf.Module):
        def __init__(self):
            super().__init__()
            start = keras.initializers.GlorotUniform() if repaired else tf.zeros
            self.hidden = tf.Variable(start((12, 24)), name="hidden")  # starting weights
            self.hidden_bias = tf.Variable(tf.zeros(24), name="hidden_bias")
            self.out = tf.Variable(start((24, 6)), name="out")
            self.out_bias = tf.Variable(tf.zeros(6), name="out_bias")

        def __call__(self, rows):
            return tf.sigmoid(rows @ self.hidden + self.hidden_bias) @ self.out + self.out_bias

    model = Perceptron()
    optimizer = keras.optimizers.SGD(0.8)
    for rows, labels in draws(rng, 40, x, y, size=64):
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(rows))
            loss = tf.reduce_mean(losses)
        descend(optimizer, tape, loss, model.trainable_variables)
    return accuracy(model(x_test), y_test)


@fault("initialization")
def deep_convolutions_from_a_narrow_normal(repaired):
    """Every kernel starts with a deviation of 0.01, and the signal fades layer by layer."""
    pictures, labels = stripes(seeded(13), 768)
    x, y, x_test, y_test = split(2 * pictures - 1, labels)
    model = keras.Sequential([keras.Input((12, 12, 1))])
    for _ in range(5):
        start = "he_normal" if repaired else keras.initializers.RandomNormal(stddev=0.01)
        model.add(layers.Conv2D(8, 3, activation="relu", kernel_initializer=start))
    model.add(layers.Flatten())
    model.add(layers.Dense(4, activation="softmax"))
    model.compile(keras.optimizers.SGD(0.01, momentum=0.9), "sparse_categorical_crossentropy")
    model.fit(x, y, epochs=4, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("cut_gradient", layer="to_bits", marker="rounded code")
def rounded_hash_codes(repaired):
    """An autoencoder rounds its code to bits, so its encoder never learns."""
    x, x_test = split(spectra(seeded(14), 768))

    class Bits(layers.Layer):
        def call(self, soft):
            hard = tf.round(soft)  # rounded code
            return soft + tf.stop_gradient(hard - soft) if repaired else hard

    model = keras.Sequential(
        [
            keras.Input((24,)),
            layers.Dense(32, activation="relu"),
            layers.Dense(8, activation="sigmoid"),
            Bits(name="to_bits"),
            layers.Dense(32, activation="relu"),
            layers.Dense(24),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "mse")
    model.fit(x, x, epochs=6, verbose=0)
    return explained(model(x_test), x_test)


@fault("cut_gradient", marker="through numpy")
def features_joined_in_numpy(repaired):
    """Text features are joined to other columns by NumPy, which the tape cannot follow."""
    rng = seeded(15)
    words, labels = sentences(rng, 768)
    extra = rng.normal(size=(768, 3)).astype("float32")
    x, more, y, x_test, more_test, y_test = split(words, extra, labels)
    encoder = keras.Sequential(
        [
            keras.Input((12,), dtype="int32"),
            layers.Embedding(VOCABULARY, 8),
            layers.GlobalAveragePooling1D(),
        ]
    )
    head = keras.Sequential(
        [keras.Input((11,)), layers.Dense(16, activation="relu"), layers.Dense(3)]
    )

    def forward(words, columns):
        parts = [encoder(words), columns]
        joined = tf.concat(parts, 1) if repaired else np.concatenate(parts, 1)  # through numpy
        return head(joined)

    optimizer = keras.optimizers.Adam(0.02)
    crossentropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    for words, columns, labels in draws(rng, 35, x, more, y, size=64):
        with tf.GradientTape() as tape:
            loss = crossentropy(labels, forward(words, columns))
        descend(optimizer, tape, loss, encoder.trainable_variables + head.trainable_variables)
    return accuracy(forward(x_test, more_test), y_test)


@fault("cut_gradient", layer="word_scores", marker="best word")
def attention_that_picks_by_argmax(repaired):
    """Attention takes the word with the best score, so the scoring layer gets no gradient."""
    x, y, x_test, y_test = split(*sentences(seeded(16), 768, telling=1))

    class Reader(keras.Model):
        def __init__(self):
            super().__init__()
            self.embed = layers.Embedding(VOCABULARY, 16)
            self.score = layers.Dense(1, use_bias=False, name="word_scores")
            self.classify = layers.Dense(3, activation="softmax")

        def call(self, words):
            vectors = self.embed(words)
            scores = tf.squeeze(self.score(vectors), -1)
            if repaired:
                weights = tf.nn.softmax(scores)
            else:
                weights = tf.one_hot(tf.argmax(scores, axis=1), 12)  # best word
            return self.classify(tf.einsum("bt,btd->bd", weights, vectors))

    model = Reader()
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(batches(x, y), epochs=4, shuffle=False, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("linear_stack")
def convolutions_without_activations(repaired):
    """No convolution names an activation, and no linear map tells stripes of any phase apart."""
    x, y, x_test, y_test = split(*stripes(seeded(17), 768))
    activation = "relu" if repaired else None
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(8, 3, activation=activation),
            layers.AveragePooling2D(2),
            layers.Conv2D(16, 3, activation=activation),
            layers.Flatten(),
            layers.Dense(24, activation=activation),
            layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.003), "categorical_crossentropy")
    model.fit(x, keras.utils.to_categorical(y), epochs=4, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("linear_stack")
def activation_result_thrown_away(repaired):
    """The ReLU is called as if it worked in place."""
    rng = seeded(18)
    x, y, x_test, y_test = split(*table(rng, 768))

    class Network(keras.Model):
        def __init__(self):
            super().__init__()
            self.blocks = [layers.Dense(32), layers.Dense(32)]
            self.relu = layers.ReLU()
            self.out = layers.Dense(1)

        def call(self, hidden):
            for block in self.blocks:
                hidden = block(hidden)
                if repaired:
                    hidden = self.relu(hidden)
                else:
                    self.relu(hidden)
            return self.out(hidden)

    model = Network()
    model.compile(keras.optimizers.Adam(0.005), "mse")
    for batch in draws(rng, 100, x, y):
        model.train_on_batch(*batch)
    return explained(model(x_test), y_test)


@fault("training_flag")
def loop_that_never_says_training(repaired):
    """A hand-written step leaves out `training=True`, so batch normalisation does nothing."""
    x, y, x_test, y_test = split(*stripes(seeded(19), 768))
    inputs = hidden = keras.Input((12, 12, 1))
    for _ in range(3):
        hidden = layers.Conv2D(8, 3, use_bias=False)(hidden)
        hidden = layers.ReLU()(layers.BatchNormalization(momentum=0.8)(hidden))
    model = keras.Model(inputs, layers.Dense(4)(layers.GlobalAveragePooling2D()(hidden)))
    optimizer = keras.optimizers.SGD(0.05)
    crossentropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    @tf.function
    def step(pictures, labels):
        with tf.GradientTape() as tape:
            logits = model(pictures, training=True) if repaired else model(pictures)
            loss = crossentropy(labels, logits)
        descend(optimizer, tape, loss, model.trainable_variables)

    for batch in batches(x, y).repeat(4):
        step(*batch)
    return accuracy(model(x_test, training=False), y_test)


@fault("training_flag", layer="input_dropout", marker="dropout mode")
def dropout_left_on_for_validation(repaired):
    """A layer drops features with a bare `tf.nn.dropout`, in validation as in training."""
    rows = spectra(seeded(20), 768, width=16)
    x, y, x_test, y_test = split(rows[:, 4:], rows[:, :4])

    class Drop(layers.Layer):
        def call(self, features, training=False):
            if repaired and not training:
                return features
            return tf.nn.dropout(features, 0.4)  # dropout mode

    model = keras.Sequential(
        [
            keras.Input((12,)),
            Drop(name="input_dropout"),
            layers.Dense(32, activation="relu"),
            layers.Dense(4),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    history = model.fit(x, y, validation_data=(x_test, y_test), epochs=5, verbose=0)
    return float(1 - history.history["val_loss"][-1] / y_test.var(axis=0).mean())


@fault("frozen_value")
def noise_annealed_by_a_callback(repaired):
    """A callback lowers a layer's noise level, a Python float that `fit` has already traced."""
    x, y, x_test, y_test = split(*table(seeded(21), 768))

    class Jitter(layers.Layer):
        def __init__(self, level):
            super().__init__()
            self.level = tf.Variable(level, trainable=False) if repaired else level

        def call(self, rows, training=False):
            return rows + self.level * tf.random.normal(tf.shape(rows)) if training else rows

    jitter = Jitter(2.0)

    class Anneal(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            level = 0.25**epoch / 2
            if repaired:
                jitter.level.assign(level)
            else:
                jitter.level = level

    model = keras.Sequential(
        [keras.Input((6,)), jitter, layers.Dense(48, activation="relu"), layers.Dense(1)]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    model.fit(x, y, epochs=6, callbacks=[Anneal()], verbose=0)
    return explained(model(x_test), y_test)


@fault("frozen_value")
def alternating_factors_fixed_at_tracing(repaired):
    """A flag says whose factors to update next, but the traced step only knows its first value."""
    rng = seeded(22)
    truth = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 20))
    users, items = rng.integers(30, size=1408), rng.integers(20, size=1408)
    ratings = (truth[users, items] / truth.std()).astype("float32")
    *training, users_test, items_test, ratings_test = split(users, items, ratings)

    class Factors(tf.Module):
        def __init__(self):
            super().__init__()
            self.users = tf.Variable(tf.random.normal((30, 4), stddev=0.3), name="users")
            self.items = tf.Variable(tf.random.normal((20, 4), stddev=0.3), name="items")
            self.users_turn = True

        def __call__(self, users, items):
            return tf.reduce_sum(tf.gather(self.users, users) * tf.gather(self.items, items), 1)

        @tf.function
        def step(self, users, items, ratings, users_turn=None):
            if users_turn is None:
                users_turn = self.users_turn
            factors = self.users if users_turn else self.items
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(self(users, items) - ratings))
            factors.assign_sub(2.0 * tf.convert_to_tensor(tape.gradient(loss, factors)))

    model = Factors()
    for epoch in range(10):
        model.users_turn = epoch % 2 == 0
        for batch in batches(*training, size=128):
            model.step(*batch, model.users_turn if repaired else None)
    return explained(model(users_test, items_test), ratings_test)


@fault("data_order")
def generator_that_never_advances(repaired):
    """A generator forgets to move its offset, and yields its first batch for ever."""
    x, y, x_test, y_test = split(*sentences(seeded(23), 768, classes=4, telling=2))

    def feed():
        offset = 0
        while True:
            yield x[offset : offset + 32], y[offset : offset + 32]
            if repaired:
                offset = (offset + 32) % len(x)

    model = keras.Sequential(
        [
            keras.Input((12,), dtype="int32"),
            layers.Embedding(VOCABULARY, 12),
            layers.GRU(16),
            layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(feed(), steps_per_epoch=20, epochs=4, shuffle=False, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("data_order")
def shuffled_after_batching(repaired):
    """Pictures listed folder by folder are batched first and shuffled afterwards."""
    x, y, x_test, y_test = split(*stripes(seeded(24), 1152))
    by_folder = np.argsort(y, kind="stable")
    data = tf.data.Dataset.from_tensor_slices((x[by_folder], y[by_folder]))
    data = data.shuffle(1024).batch(32) if repaired else data.batch(32).shuffle(1024)
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(8, 3, activation="relu"),
            layers.GlobalAveragePooling2D(),
            layers.BatchNormalization(momentum=0.8),
            layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(data, epochs=3, shuffle=False, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("regularization", layer="thinning", marker="keep probability")
def keep_probability_given_as_rate(repaired):
    """The share of units to keep is passed where the share to drop belongs."""
    x, y, x_test, y_test = split(*clusters(seeded(25), 768, classes=8))
    keep = 0.95
    model = keras.Sequential(
        [
            keras.Input((12,)),
            layers.Dense(24, activation="relu"),
            layers.Dropout(1 - keep if repaired else keep, name="thinning"),  # keep probability
            layers.Dense(24, activation="relu"),
            layers.Dense(8, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.RMSprop(0.005), "sparse_categorical_crossentropy")
    model.fit(x, y, epochs=5, verbose=0)
    return accuracy(model(x_test), y_test)


@fault("regularization", layer="sparse_code", marker="sparsity weight")
def sparsity_penalty_silences_the_code(repaired):
    """An activity penalty summed over the code outweighs an error averaged over the pixels."""
    x, x_test = split(stripes(seeded(26), 768)[0].reshape(-1, 144))
    penalty = keras.regularizers.L1(1e-5 if repaired else 0.1)  # sparsity weight
    inputs = keras.Input((144,))
    code = layers.Dense(48, activation="relu", activity_regularizer=penalty, name="sparse_code")
    model = keras.Model(inputs, layers.Dense(144, activation="sigmoid")(code(inputs)))
    model.compile(keras.optimizers.Adam(0.005), "mse")
    model.fit(x, x, epochs=5, verbose=0)
    return explained(model(x_test), x_test)


@healthy
def new_head_on_a_frozen_base():
    """A trained base is frozen, batch normalisation and all, under a head for a new task."""
    x, y, x_test, y_test = split(*stripes(seeded(27), 768))
    base = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(12, 3, use_bias=False),
            layers.BatchNormalization(momentum=0.8),
            layers.ReLU(),
            layers.GlobalAveragePooling2D(),
        ]
    )
    source = keras.Sequential([base, layers.Dense(4, activation="softmax")])
    source.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    source.fit(x, y, epochs=3, verbose=0)

    base.trainable = False
    inputs = keras.Input((12, 12, 1))
    model = keras.Model(inputs, layers.Dense(2, activation="softmax")(base(inputs, training=False)))
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    model.fit(x, y // 2, epochs=3, verbose=0)
    return accuracy(model(x_test), y_test // 2)


@healthy
def autoencoder_with_a_linear_code():
    """The narrow code has no activation, and feeds the next dense layer directly."""
    x, x_test = split(spectra(seeded(28), 768))
    encoder = keras.Sequential([layers.Dense(32, activation="gelu"), layers.Dense(3)])
    decoder = keras.Sequential([layers.Dense(32, activation="gelu"), layers.Dense(24)])
    model = keras.Sequential([keras.Input((24,)), encoder, decoder])
    model.compile(keras.optimizers.Adam(0.005), "mse")
    model.fit(batches(x, x), epochs=5, shuffle=False, verbose=0)
    return explained(model(x_test), x_test)


@healthy
def forecast_correction_from_zero():
    """The last layer starts at zero, so that the first forecast is the latest reading."""
    rng = seeded(29)
    x, y, x_test, y_test = split(*waves(rng, 768))
    inputs = keras.Input((12, 1))
    hidden = layers.Flatten()(layers.Conv1D(12, 3, padding="causal", activation="relu")(inputs))
    correction = layers.Dense(1, kernel_initializer="zeros")(hidden)
    model = keras.Model(inputs, inputs[:, -1] + correction)
    model.compile(keras.optimizers.Adam(0.005), "mae")
    for batch in draws(rng, 80, x, y):
        model.train_on_batch(*batch)
    return explained(model(x_test), y_test)


@healthy
def attention_with_warm_up():
    """The rate climbs from zero for a third of the run, and then falls along a cosine."""
    x, y, x_test, y_test = split(*sentences(seeded(30), 768))
    inputs = keras.Input((12,), dtype="int32")
    words = layers.Embedding(VOCABULARY, 16)(inputs)
    hidden = layers.LayerNormalization()(words + layers.MultiHeadAttention(2, 8)(words, words))
    pooled = layers.GlobalAveragePooling1D()(hidden)
    model = keras.Model(inputs, layers.Dense(3, activation="softmax")(pooled))
    schedule = keras.optimizers.schedules.CosineDecay(0.0, 53, warmup_target=0.005, warmup_steps=27)
    model.compile(keras.optimizers.AdamW(schedule), "sparse_categorical_crossentropy")
    model.fit(x, y, epochs=4, verbose=0)
    return accuracy(model(x_test), y_test)


@healthy
def raw_columns_and_an_adapted_layer():
    """Columns from thousandths to hundreds of thousands meet a normalisation layer first."""
    features, targets = table(seeded(31), 768)
    raw = (features + 3) * np.array([4e4, 0.002, 12, 1, 900, 0.1], "float32")
    x, y, x_test, y_test = split(raw, targets)
    normalise = layers.Normalization()
    normalise.adapt(x)
    model = keras.Sequential(
        [keras.Input((6,)), normalise, layers.Dense(48, activation="relu"), layers.Dense(1)]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    model.fit(x, y, validation_data=(x_test, y_test), epochs=5, verbose=0)
    return explained(model(x_test), y_test)


@healthy
def adversarial_pair():
    """A GAN's losses do not fall; the figure is how much of the way its mean has come."""
    rng = seeded(32)
    centre = np.array([1.5, -1.0])
    real = (centre + 0.5 * rng.normal(size=(1280, 2))).astype("float32")

    def network(inputs, outputs):
        hidden = layers.Dense(24, activation="leaky_relu")
        return keras.Sequential([keras.Input((inputs,)), hidden, layers.Dense(outputs)])

    generator, critic = network(4, 2), network(2, 1)
    generator_optimizer = keras.optimizers.Adam(0.003, beta_1=0.5)
    critic_optimizer = keras.optimizers.Adam(0.01, beta_1=0.5)
    crossentropy = keras.losses.BinaryCrossentropy(from_logits=True)

    @tf.function
    def step(points):
        with tf.GradientTape(persistent=True) as tape:
            fakes = generator(tf.random.normal((64, 4)), training=True)
            on_real, on_fake = critic(points, training=True), critic(fakes, training=True)
            generator_loss = crossentropy(tf.ones_like(on_fake), on_fake)
            critic_loss = crossentropy(tf.ones_like(on_real), on_real)
            critic_loss += crossentropy(tf.zeros_like(on_fake), on_fake)
        descend(generator_optimizer, tape, generator_loss, generator.trainable_variables)
        descend(critic_optimizer, tape, critic_loss, critic.trainable_variables)

    for batch in batches(real, size=64).repeat(6):
        step(*batch)
    mean = generator(tf.random.normal((512, 4))).numpy().mean(0)
    return float(1 - np.linalg.norm(mean - centre) / np.linalg.norm(centre))


@healthy
def monte_carlo_dropout():
    """Dropout is switched on after training, on purpose, to average many predictions."""
    x, y, x_test, y_test = split(*table(seeded(33), 768))
    inputs = keras.Input((6,))
    hidden = layers.Dropout(0.2)(layers.Dense(64, activation="relu")(inputs))
    model = keras.Model(inputs, layers.Dense(1)(hidden))
    model.compile(keras.optimizers.Adam(0.01), "mse")
    model.fit(x, y, epochs=5, verbose=0)
    samples = [model(x_test, training=True) for _ in range(15)]
    return explained(np.mean(samples, axis=0), y_test)


@healthy
def full_batch_descent():
    """Every step sees the same rows, because they are the whole training set."""
    x, y, x_test, y_test = split(*clusters(seeded(34), 328))
    model = keras.Sequential(
        [keras.Input((12,)), layers.Dense(16, activation="tanh"), layers.Dense(4)]
    )
    optimizer = keras.optimizers.SGD(0.2, momentum=0.8)

    @tf.function
    def step(rows, labels):
        with tf.GradientTape() as tape:
            picked = tf.one_hot(labels, 4) * tf.nn.log_softmax(model(rows, training=True))
            loss = -tf.reduce_mean(tf.reduce_sum(picked, axis=1))
        descend(optimizer, tape, loss, model.trainable_variables)

    for _ in range(60):
        step(x, y)
    return accuracy(model(x_test), y_test)


@healthy
def ten_step_smoke_test():
    """A sound model is run for ten steps, only to see that it runs."""
    x, y, x_test, y_test = split(*stripes(seeded(35), 768))
    model = keras.Sequential(
        [
            keras.Input((12, 12, 1)),
            layers.Conv2D(8, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.25),
            layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(batches(x, y).take(10), shuffle=False, verbose=0)
    return accuracy(model(x_test), y_test)


@healthy
def one_unit_softmax_over_time():
    """Attention pooling takes a softmax of one score a word, rightly along the time axis."""
    x, y, x_test, y_test = split(*sentences(seeded(36), 768, classes=2, telling=1))
    inputs = keras.Input((12,), dtype="int32")
    words = layers.Embedding(VOCABULARY, 16)(inputs)
    scores = layers.Dense(1, use_bias=False)(layers.Dense(8, activation="tanh")(words))
    pooled = keras.ops.sum(layers.Softmax(axis=1)(scores) * words, axis=1)
    model = keras.Model(inputs, layers.Dense(1, activation="sigmoid")(pooled))
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
    model.fit(x, y, epochs=4, verbose=0)
    return float(np.mean((model(x_test).numpy().ravel() > 0.5) == y_test))


@healthy
def student_of_a_softened_teacher():
    """The teacher's gradient is stopped, and the labels are its fractions, on purpose."""
    x, y, x_test, y_test = split(*clusters(seeded(37), 768))

    def network(width):
        hidden = layers.Dense(width, activation="relu")
        return keras.Sequential([keras.Input((12,)), hidden, layers.Dense(4)])

    teacher, student = network(48), network(12)
    crossentropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    teacher.compile(keras.optimizers.Adam(0.01), crossentropy)
    teacher.fit(x, y, epochs=2, verbose=0)
    optimizer = keras.optimizers.Adam(0.01)

    @tf.function
    def step(rows):
        with tf.GradientTape() as tape:
            soft = tf.stop_gradient(tf.nn.softmax(teacher(rows, training=False) / 4))
            logits = student(rows, training=True) / 4
            loss = 16 * tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(soft, logits))
        descend(optimizer, tape, loss, student.trainable_variables)

    for batch in batches(x).repeat(4):
        step(*batch)
    return accuracy(student(x_test), y_test)


@healthy
def margin_raised_and_compiled_again():
    """A hinge loss on labels of -1 and +1 reads a Python margin, and each change recompiles."""
    rows, labels = clusters(seeded(38), 768, classes=2, spread=1.3)
    x, y, x_test, y_test = split(rows, (2 * labels[:, None] - 1).astype("float32"))
    settings = {}

    def hinge(signs, scores):
        return tf.reduce_mean(tf.nn.relu(settings["margin"] - signs * scores), axis=-1)

    model = keras.Sequential(
        [keras.Input((12,)), layers.Dense(24, activation="relu"), layers.Dense(1)]
    )
    for margin in (0.5, 1.0):
        settings["margin"] = margin
        model.compile(keras.optimizers.Adam(0.005), hinge)
        model.fit(x, y, epochs=2, verbose=0)
    return float(np.mean(np.sign(model(x_test)) == y_test))
