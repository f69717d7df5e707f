"""`diff` of two runs whose graph is one long chain: a recurrent network that is unrolled."""

import shutil
import sys

from harness import TFDBG_SQL, WORK, measure, median, new_warehouse

DEPTHS, RATES, STEPS = (150, 1500), ("0.1", "0.2"), 3


def train(depth: int, rate: float) -> None:
    import tensorflow as tf

    weight, x = tf.Variable(tf.eye(8) / 2), tf.ones((4, 8))

    @tf.function
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            state = x
            for _ in range(depth):
                state = tf.tanh(state @ weight + x)
            loss = tf.reduce_mean(state * state)
        weight.assign_sub(rate * tape.gradient(loss, weight))
        return loss

    for _ in range(STEPS):
        step()


def main() -> None:
    for depth in DEPTHS:
        db = new_warehouse("deep")
        for rate in RATES:
            shutil.rmtree(dump := WORK / f"deep_{rate}", ignore_errors=True)
            measure(TFDBG_SQL, "record", "--dump", dump, "--db", db, __file__, depth, rate)
        runs = [f"deep_{rate}" for rate in RATES]
        costs = [measure(TFDBG_SQL, "diff", *runs, "--db", db, exits=(1,)) for _ in range(3)]
        print(f"diff, unrolled {depth} times: {median(costs)}")


if __name__ == "__main__":
    train(int(sys.argv[1]), float(sys.argv[2])) if sys.argv[1:] else main()
