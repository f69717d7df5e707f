"""The pytest fixture, in a project of its own."""

import os
import subprocess
import sys
import tarfile

import pytest

pytestmark = pytest.mark.slow

TESTS = """
import os

import keras
import numpy as np
import pytest
import tensorflow as tf


@pytest.mark.parametrize("name", ["a/b"])
def test_training(tfdbg_baseline, name):
    keras.utils.set_random_seed(0)
    x = np.random.rand(96, 8).astype("float32")
    with tfdbg_baseline():
        dropout = keras.layers.Dropout(float(os.environ["RATE"]))
        model = keras.Sequential([keras.layers.Dense(32, "relu"), dropout, keras.layers.Dense(1)])
        model.compile("adam", "mse")
        model.fit(x, x.sum(1), batch_size=16, verbose=0)


def test_unchanged(tfdbg_baseline):
    with tfdbg_baseline(rtol=float(os.environ["RATE"])):
        tf.sin(np.arange(4.0))
"""


def test_a_baseline_is_written_kept_and_enforced(tmp_path):
    (tmp_path / "test_model.py").write_text(TESTS)

    def run(rate, *options):
        command = [sys.executable, "-m", "pytest", "-q", "--rootdir", ".", *options]
        environment = os.environ | {"RATE": rate}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    missing = run("0.1", "-k", "unchanged")
    assert (missing.returncode, "run pytest --tfdbg-update" in missing.stdout) == (1, True)
    written = run("0.1", "--tfdbg-update")
    assert (written.returncode, written.stdout.count("wrote the baseline")) == (0, 2)

    [archive] = (tmp_path / "baselines" / "test_model").glob("test_training-a-b-*.tar.xz")
    assert archive.stat().st_size < 200_000
    with tarfile.open(archive) as packed:
        content = b"".join(packed.extractfile(member).read() for member in packed)
    assert b"def test_training" in content
    for private in str(tmp_path), sys.prefix, "--rootdir", "The TensorFlow Authors":
        assert private.encode() not in content

    changed = run("0.5")
    assert "1 failed, 1 passed" in changed.stdout
    assert "of layer dropout" in changed.stdout and "rate 0.1 to 0.5" in changed.stdout

    wrong = run("-1", "-k", "unchanged", "--tfdbg-update")
    assert ("rtol must be" in wrong.stdout, "wrote the baseline" in wrong.stdout) == (True, False)
