"""Random programs with planted faults, and their origin by a plain numpy evaluation.

    python -m tests.explain.generated FOLDER RECORDER MODE FIRST_SEED COUNT

records each seed's program into FOLDER/SEED, with the recorder `tensorflow` or `ours`.
"""

import random
import runpy
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

STEPS = 3
FAULTS = {
    "Log": "tf.math.log(tf.abs({clock} - {due}) - 0.25)",  # NaN at one moment.
    "Sqrt": "tf.sqrt({due} - 0.5 - {clock})",  # NaN from that moment on.
    "Reciprocal": "tf.math.reciprocal({clock} - {due})",  # +Inf at one moment.
}


class _Writer:
    """Writes one op that can fail to a line. A clock counts the steps by tens, and the turns."""

    def __init__(self, seed, calls):
        self.random = random.Random(seed)
        self.kinds = ["mix", "mix", "fault", "fault", "loop", "branch", "swap", "write", "read"]
        self.kinds += ["call"] * calls
        self.functions, self.numbers = [], iter(range(1000))

    def block(self, clock, depth, length):
        return [line for _ in range(length) for line in self.statement(clock, depth)]

    def nested(self, clock, depth):
        return ["    " + line for line in self.block(clock, depth + 1, self.random.randint(1, 4))]

    def statement(self, clock, depth):
        choose, number = self.random.choice, next(self.numbers)
        one, other = self.random.sample("abc", 2)
        kind = choose(self.kinds if depth < 2 else ["mix", "fault", "fault", "swap", "read"])
        if kind == "fault":
            due = 10.0 * self.random.randint(1, STEPS - 1) + self.random.randint(0, depth * 2)
            return [f"{one} = {one} + " + choose([*FAULTS.values()]).format(clock=clock, due=due)]
        if kind == "loop":
            head = f"for turn{number} in tf.range({self.random.randint(2, 4)}.0):"
            inner = f"clock{number}"
            return [head, f"    {inner} = {clock} + turn{number}", *self.nested(inner, depth)]
        if kind == "branch":
            head = f"if tf.sin({clock} * {number + 1}.0) > 0.01:"
            return [head, *self.nested(clock, depth), "else:", *self.nested(clock, depth)]
        if kind == "call":
            head = ["@tf.function", f"def part{number}(a, b, c, clock):"]
            self.functions += [*head, *self.nested("clock", depth), "    return a, b, c", ""]
            return [f"a, b, c = part{number}(a, b, c, {clock})"]
        return [
            {
                "swap": f"{one}, {other} = {other}, {one}",
                "write": f"memory.assign{choose(['', '_add'])}({one} * 0.5)",
                "read": f"{one} = {one} - memory * 0.25",
                "mix": choose(
                    [
                        f"{one} = tf.tanh({one} + {other})",
                        f"{one} = {other} * 0.75 - {one}",
                        f"{one} = tf.cos({other})",
                    ]
                ),
            }[kind]
        ]


def is_eager(seed):
    return seed % 3 == 0


def program(seed):
    """The source of a program. Every other one calls functions."""
    writer = _Writer(seed, calls=seed % 2)
    body = writer.block("clock", 0, 8)
    return "\n".join(
        [
            "memory = tf.Variable([0.1, 0.2, 0.3])",
            *writer.functions,
            "" if is_eager(seed) else "@tf.function",
            "def step(a, b, c, clock):",
            *("    " + line for line in body),
            "    return tf.reduce_sum(a + b + c)",
            f"for number in range({STEPS}):",
            "    mark(number)",
            "    start = [tf.sin(tf.range(3.0) + 3.0 * number + n) for n in (0.1, 1.2, 2.3)]",
            "    keep(step(*start, tf.abs(tf.constant(10.0 * number))))",
            "",
        ]
    )


class Birth(NamedTuple):
    op_type: str
    line: int
    step: int
    iteration: int


class _Evaluation:
    """Runs a program in numpy. With `only`, every other birth gives 1 in place of its value."""

    def __init__(self, source, only=None):
        self.only, self.births, self.harmful_steps = only, [], []
        self.step, self.counts = 0, Counter()
        evaluation = self

        class Variable:
            def __init__(self, value):
                self.value = np.array(value)

            def __mul__(self, factor):
                return self.value * factor

            def assign(self, value):
                self.value = evaluation.keep(value)

            def assign_add(self, value):
                self.value = self.value + evaluation.keep(value)

        tf = SimpleNamespace(
            **{name: getattr(np, name) for name in ("abs", "sin", "cos", "tanh")},
            range=np.arange,
            reduce_sum=np.sum,
            constant=np.float64,
            function=lambda function: function,
            Variable=Variable,
            sqrt=self.risky("Sqrt", np.sqrt),
            math=SimpleNamespace(
                log=self.risky("Log", np.log), reciprocal=self.risky("Reciprocal", np.reciprocal)
            ),
        )
        with np.errstate(all="ignore"):
            exec(source, {"tf": tf, "keep": self.keep, "mark": self.mark})

    def mark(self, step):
        self.step = step

    def keep(self, value):
        if not np.isfinite(value).all():
            self.harmful_steps.append(self.step)
        return value

    def risky(self, op_type, compute):
        def run(value):
            moment = op_type, sys._getframe(1).f_lineno, self.step
            birth, result = Birth(*moment, self.counts[moment]), compute(value)
            self.counts[moment] += 1
            if np.isfinite(result):
                return result
            self.births.append(birth)
            return result if self.only in (None, birth) else 1.0

        return run


def expected_origins(source):
    """The births that may be named: none in a harmless run, and mostly one.

    That is the earliest which, alone, does harm in the first harmful step. Before it there may be
    infinities that do harm only together, as Inf - Inf does, and one of those is right too.
    """
    whole = _Evaluation(source)
    if not whole.harmful_steps:
        return []
    step = whole.harmful_steps[0]
    births = [birth for birth in whole.births if birth.step == step]
    for number, birth in enumerate(births):
        if step in _Evaluation(source, birth).harmful_steps:
            infinities = [other for other in births[:number] if other.op_type == "Reciprocal"]
            return [birth, *infinities * (len(infinities) > 1)]
    return births


def record(folder, recorder, mode, seed):
    import tensorflow as tf

    from tfdbg_sql import mark_step
    from tfdbg_sql.record.session import Session
    from tfdbg_sql.record.settings import Settings

    script, dump = folder / f"program_{seed}.py", str(folder / str(seed))
    source = program(seed)
    if recorder == "ours-xla":
        source = source.replace(
            "@tf.function\ndef step", "@tf.function(jit_compile=True)\ndef step"
        )
    script.write_text(source)
    session = Session(Settings(dump, mode, None, False, {}))
    if recorder != "tensorflow":
        Path(dump).mkdir()
        session.start()
    else:
        tf.debugging.experimental.enable_dump_debug_info(dump, mode, circular_buffer_size=-1)
    runpy.run_path(str(script), {"tf": tf, "keep": float, "mark": mark_step})
    session.stop()
    tf.debugging.experimental.disable_dump_debug_info()


if __name__ == "__main__":
    folder, recorder, mode, first, count = sys.argv[1:]
    for seed in range(int(first), int(first) + int(count)):
        record(Path(folder), recorder, mode, seed)
