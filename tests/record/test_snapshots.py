"""The copies of large variables share a few blocks of memory, and still replay what happened."""

import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording
from tfdbg_sql.record.watch import shelf

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def test_a_replay_begins_from_the_weights_of_its_step(tmp_path, warehouse, monkeypatch):
    counts, copied = [], shelf.Shelf.copied
    monkeypatch.setattr(
        shelf.Shelf, "copied", lambda *given: counts.append(len(made := copied(*given))) or made
    )
    with recording(tmp_path / "run", watch=True):
        weights = [tf.Variable(tf.fill((400, 400), first), name="w") for first in (75.5, 200.0)]

        @tf.function
        def train():
            for weight in weights:
                weight.assign_sub(tf.ones_like(weight))
            return tf.math.log(tf.reduce_min(weights[0])) + tf.reduce_max(weights[1])

        losses = [float(train())]
        for thread in threading.enumerate():  # The blocks are made in idle time.
            if thread.name == "tfdbg-sql":
                thread.join()
        losses += [float(train()) for _ in range(79)]

    warehouse.ingest(tmp_path / "run")
    report = warehouse.explain("run")
    assert counts.count(2) > shelf._BLOCKS
    assert (report.verdict, report.origin.step) == ("found", np.isnan(losses).argmax())
    assert "replay_differs" not in Dump(tmp_path / "run").annotations("recorder")
    least = warehouse.sql("SELECT step, value FROM tensors WHERE op_name = 'Min'").tuples()
    assert len(least) > 8 and all(value == 74.5 - step for step, value in least)
    warehouse.repro("run", tmp_path / "repro")
    kept = np.load(tmp_path / "repro" / "weights.npz")
    assert sorted(each.max() for each in kept.values()) == [0.5, 125]
