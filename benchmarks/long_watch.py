"""A watched run of 50,000 small steps under `fit`, with a bad batch near its end."""

import shutil
import sys

from harness import HERE, TFDBG_SQL, WORK, measure, megabytes, new_warehouse

STEPS, BAD_STEP, BATCH = 50_000, 49_876, 4
MOST_MEGABYTES = 20


def train() -> None:
    import keras
    import numpy as np

    x = np.random.default_rng(0).uniform(1, 2, (STEPS * BATCH, 6)).astype("float32")
    x[BAD_STEP * BATCH, 0] = -1
    layers = [keras.layers.Lambda(keras.ops.log), keras.layers.Dense(8), keras.layers.Dense(1)]
    model = keras.Sequential(layers)
    model.compile("adam", "mse")
    model.fit(x, x[:, 1], batch_size=BATCH, shuffle=False, verbose=0)


def main() -> None:
    from tfdbg_sql import Warehouse

    dump, db, script = WORK / "long_watch", new_warehouse("long_watch"), HERE / "long_watch.py"
    shutil.rmtree(dump, ignore_errors=True)
    print("plain:", measure(sys.executable, script, "train"))
    options = "--watch", "--dump", dump, "--db", db
    print("watched and explained:", measure(TFDBG_SQL, "record", *options, script, "train"))
    [origin] = Warehouse(db).sql("SELECT verdict, op_type, step FROM origins").tuples()
    print(f"{origin}, from a dump of {megabytes(dump):.1f} MB")
    sys.exit(origin != ("found", "Log", BAD_STEP) or megabytes(dump) > MOST_MEGABYTES)


if __name__ == "__main__":
    train() if sys.argv[1:] == ["train"] else main()
