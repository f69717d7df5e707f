"""Random programs in which some ops never run, and why, by a plain Python evaluation.

    python -m tests.queries.skipping FOLDER COUNT SETUP...

records each seed's program into FOLDER/SETUP-SEED. A setup is RECORDER-RUNNER-MODE: `tensorflow` or
`ours`; `function`, or a Session with control flow `v1` or `v2`; and a debug mode.
"""

import itertools
import random
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

STEPS = 3


class Block(NamedTuple):
    reason: str
    line: int
    first_op: str  # It runs if, and only if, the block does.


class Program:
    """`step(x, count, clock)` changes a float and an integer, in an op to a line."""

    def __init__(self, seed):
        self._random, self._numbers = random.Random(seed), itertools.count()
        self.lines = []
        self.blocks = {}  # For each op, those around it, outermost first.
        self.dangling = set()
        for name, length in ("spare", 2), ("step", 6):
            self.lines.append(f"def {name}(x, count, clock):")
            self._block(1, [], "never_called", None, length)
            self.lines.append("    return x, count")

    def _block(self, depth, around, reason, line, length=None):
        around = [*around, Block(reason, line, first := f"op{next(self._numbers)}")]
        self._op(depth, around, first)
        for _ in range(length or self._random.randint(0, 2)):
            kinds = ["op", "dangling", *(["branch", "loop", "call"] if depth < 3 else [])]
            getattr(self, f"_{self._random.choice(kinds)}")(depth, around)

    def _write(self, depth, text):
        self.lines.append("    " * depth + text)
        return len(self.lines)

    def _op(self, depth, around, name=None):
        name = name or f"op{next(self._numbers)}"
        self.blocks[name] = around
        is_integer = self._random.random() < 0.3
        call = "count = tf.add(count, 1" if is_integer else "x = tf.multiply(x, 0.5"
        self._write(depth, f"{call}, name='{name}')")

    def _dangling(self, depth, around):
        self.blocks[name := f"op{next(self._numbers)}"] = around
        self.dangling.add(name)
        self._write(depth, f"tf.multiply(x, 2.0, name='{name}')")

    def _branch(self, depth, around):
        line = self._write(depth, f"if clock > {self._random.choice([-1, 0, STEPS])}:")
        self._block(depth + 1, around, "branch_not_taken", line)
        self._write(depth, "else:")
        self._block(depth + 1, around, "branch_not_taken", line)

    def _loop(self, depth, around):
        line = self._write(depth, f"for _ in tf.range(clock * {self._random.randint(0, 1)}):")
        self._block(depth + 1, around, "empty_loop", line)

    def _call(self, depth, around):
        name = f"part{next(self._numbers)}"
        self._write(depth, "@function")
        self._write(depth, f"def {name}(x, count, clock):")
        self._block(depth + 1, around, "never_called", None)
        self._write(depth + 1, "return x, count")
        self._write(depth, f"x, count = {name}(x, count, clock)")

    def answers(self, is_pruned):
        """For each op, its reason and the line that decided it."""
        ran = set()

        def op(value, _other, name):
            ran.add(name)
            return value

        names = {"tf": SimpleNamespace(add=op, multiply=op, range=range), "function": lambda f: f}
        exec("\n".join(self.lines), names)
        for clock in range(STEPS):
            names["step"](1.0, 0, clock)
        answers = {}
        for name, blocks in self.blocks.items():
            skipped = [block[:2] for block in blocks if block.first_op not in ran]
            is_unused = is_pruned and name in self.dangling
            answers[name] = skipped[0] if skipped else ("unused" if is_unused else "ran", None)
        return answers


def record(folder, setup, seed):
    import tensorflow as tf

    from tfdbg_sql.record.session import Session
    from tfdbg_sql.record.settings import Settings

    recorder, runner, mode = setup.split("-")
    script, dump = folder / f"program_{seed}.py", folder / f"{setup}-{seed}"
    script.write_text("\n".join(Program(seed).lines))
    session = Session(Settings(str(dump), mode))
    if recorder == "ours":
        dump.mkdir()
        session.start()
    else:
        tf.debugging.experimental.enable_dump_debug_info(str(dump), mode, circular_buffer_size=-1)
    function = tf.function if runner == "function" else lambda plain: plain
    program = runpy.run_path(str(script), {"tf": tf, "function": function})
    v1 = tf.compat.v1
    (v1.disable_control_flow_v2 if runner == "v1" else v1.enable_control_flow_v2)()
    if runner == "function":
        step, start = tf.function(program["step"]), (tf.constant(1.0), tf.constant(0))
        tf.function(program["spare"]).get_concrete_function(*start, tf.constant(0))
        for clock in range(STEPS):
            step(*start, tf.constant(clock))
    else:
        with tf.Graph().as_default(), v1.Session() as tf_session:
            fed = [v1.placeholder(dtype, []) for dtype in (tf.float32, tf.int32, tf.int32)]
            autograph = tf.__internal__.autograph  # Unlike `to_graph`, it keeps the lines.
            results = autograph.tf_convert(program["step"], autograph.control_status_ctx())(*fed)
            for clock in range(STEPS):
                tf_session.run(results, dict(zip(fed, (1.0, 0, clock), strict=True)))
    session.stop()
    tf.debugging.experimental.disable_dump_debug_info()


if __name__ == "__main__":
    folder, count, *setups = sys.argv[1:]
    for setup, seed in itertools.product(setups, range(int(count))):
        record(Path(folder), setup, seed)
