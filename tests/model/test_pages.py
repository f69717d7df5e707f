"""A run that is linked in many pages, and from a sample, gets the links that it gets in one."""

import random

import numpy as np
import pytest

from tests.reliability import trials
from tests.reliability.rows import Warehouses, differences, digest, scalar
from tfdbg_sql import mark_step
from tfdbg_sql.model.eager import blocks, bookmarks, links


@pytest.fixture
def warehouses(tmp_path):
    return Warehouses(tmp_path)


@pytest.fixture
def in_small_pages(monkeypatch):
    """Call it to make pages small. It gives a list that gains the size of each sample."""
    sizes, read = [], links.read_sample

    def noting_the_size(*arguments):
        flow = read(*arguments)
        sizes.append(len(flow.executions))
        return flow

    def shrink(executions=23):
        monkeypatch.setattr(blocks, "PAGE_EXECUTIONS", executions)
        monkeypatch.setattr(blocks, "BLOCK_SHIFT", 13)
        monkeypatch.setattr(bookmarks, "SPACING", 8)
        monkeypatch.setattr(bookmarks, "LEAST_ROWS", 0)
        monkeypatch.setattr(links, "read_sample", noting_the_size)
        return sizes

    return shrink


on_eager_dumps = pytest.mark.parametrize(
    "name",
    [
        "backward_sqrt_eager",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("eager_epochs", "fit_eagerly_keras2", "bad_validation", "eager_layers")
        ),
    ],
)


@on_eager_dumps
def test_small_pages_give_the_same_rows(dumps, warehouses, in_small_pages, name):
    whole = warehouses.digest_of(dumps / name)
    for executions in 23, 200:
        in_small_pages(executions)
        assert not differences(whole, warehouses.digest_of(dumps / name))


@pytest.mark.slow
def test_so_they_do_for_a_dump_that_grows(dumps, warehouses, in_small_pages, tmp_path):
    dump = dumps / "eager_epochs"
    whole = warehouses.digest_of(dump)
    in_small_pages()
    files, chance = trials.contents(dump), random.Random(0)
    assert not trials.split_trial(warehouses, files, whole, tmp_path / "growing", chance)


def train(epochs):
    """An eager loop with all that a page's edge can cut: a pipeline, calls, `fit` and markers."""
    import keras
    import tensorflow as tf

    x = np.random.default_rng(0).random((24, 3), "float32")
    data = tf.data.Dataset.from_tensor_slices(x).map(lambda rows: rows * 2).batch(8)
    layers = keras.layers
    model = keras.Sequential([layers.Dropout(0.1), layers.BatchNormalization(), layers.Dense(1)])
    optimizer, largest = keras.optimizers.SGD(), tf.function(lambda values: tf.reduce_max(values))
    for _ in range(epochs):
        for rows in data:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(model(rows, training=True)))
            weights = model.trainable_weights
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        largest(model(x))
    model.compile("sgd", "mse", run_eagerly=True)
    model.fit(x, x[:, 0], batch_size=8, verbose=0)
    for step in 100, 101:
        mark_step(step)
        model(x)


@pytest.mark.slow
def test_the_sample_of_a_recorded_loop_hardly_grows_with_its_steps(
    warehouses, in_small_pages, tmp_path
):
    from tests.record.dumps import recording

    for epochs in 9, 18:
        with recording(tmp_path / f"{epochs}"):
            train(epochs)
    short, long = (warehouses.digest_of(tmp_path / name) for name in ("9", "18"))
    samples = in_small_pages()
    assert not differences(short, warehouses.digest_of(tmp_path / "9"))
    in_small_pages(1000)  # Each input that crosses a page's edge is in the sample.
    for name, whole in ("9", short), ("18", long):
        assert not differences(whole, warehouses.digest_of(tmp_path / name))
    assert samples[-1] - samples[-2] < (long["executions"][0] - short["executions"][0]) / 5


def grow(warehouses, dump, folder, count):
    """Ingests a dump as it stood at several moments. Yields the warehouse after each."""
    warehouse = warehouses.new()
    for files in trials.snapshots(dump, count):
        warehouse.ingest(trials.write(folder, files))
        yield warehouse


@on_eager_dumps
def test_a_link_that_goes_on_from_a_bookmark_gives_the_rows_of_a_new_one(
    dumps, warehouses, in_small_pages, tmp_path, name
):
    in_small_pages(200)
    folder = tmp_path / "growing"
    for warehouse in grow(warehouses, dumps / name, folder, 5):
        assert not differences(digest(warehouse), warehouses.digest_of(folder))
    assert scalar(warehouse, "SELECT count(*) FROM internal.bookmark_links") >= 2
