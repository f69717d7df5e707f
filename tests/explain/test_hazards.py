"""A reason that stands alone is true: TensorFlow computes, and plain conditions judge."""

import itertools
import random

import numpy as np
import pytest

from tfdbg_sql.analysis.explain.hazards import explanations
from tfdbg_sql.analysis.explain.health import Bad, Health

pytestmark = pytest.mark.slow

VALUES = [0.0, 0.5, 1.0, 3.0, 1e-20, 1e20, 3e38, -0.5, -1.0, -2.0, -1e20]
# Of each op, the elements at which it fails for each reason. Any other failure is an overflow.
FAILS = {
    "Log": {"log_negative": lambda x: x < 0, "log_zero": lambda x: x == 0},
    "Log1p": {"log1p_below": lambda x: x < -1, "log1p_at": lambda x: x == -1},
    "Sqrt": {"root_negative": lambda x: x < 0},
    "Rsqrt": {"root_negative": lambda x: x < 0, "one_by_zero": lambda x: x == 0},
    "Reciprocal": {"one_by_zero": lambda x: x == 0},
    "Asin": {"arc": lambda x: abs(x) > 1},
    "Atanh": {"open_arc": lambda x: abs(x) >= 1},
    "Ndtri": {"quantile": lambda x: not 0 < x < 1},
    "Acosh": {"acosh": lambda x: x < 1},
    "Lgamma": {"poles": lambda x: x <= 0 and x % 1 == 0},
    "Digamma": {"poles": lambda x: x <= 0 and x % 1 == 0},
    "Exp": {},
    "Square": {},
}
BINARY_FAILS = {
    "RealDiv": {"zero_by_zero": lambda x, y: x == y == 0, "by_zero": lambda x, y: x and y == 0},
    "Xdivy": {"by_zero": lambda x, y: x and y == 0},
    "FloorMod": {"remainder": lambda x, y: y == 0},
    "Xlogy": {"log_negative": lambda x, y: x and y < 0, "log_zero": lambda x, y: x and y == 0},
    "Xlog1py": {"log1p_below": lambda x, y: x and y < -1, "log1p_at": lambda x, y: x and y == -1},
    "Pow": {
        "power_negative": lambda x, y: x < 0 and y % 1 != 0,
        "power_zero": lambda x, y: x == 0 and y < 0,
    },
    "SqrtGrad": {"root_slope": lambda root, slope: root == 0 and slope},
    "DivNoNan": {},
    "Mul": {},
}


def health(values):
    counts = {"neg_count": int((values < 0).sum()), "zero_count": int((values == 0).sum())}
    return Health(False, "float32", values.size, 0, 0, 0, **counts)


def kinds(values):
    tests = {Bad.NAN: np.isnan, Bad.PLUS: np.isposinf, Bad.MINUS: np.isneginf}
    return Bad(sum(kind.value for kind, test in tests.items() if test(values).any()))


@pytest.mark.parametrize("op_type", [*FAILS, *BINARY_FAILS])
def test_a_sole_reason_holds_for_an_element_that_failed(op_type):
    import tensorflow as tf

    fails, arity = (FAILS[op_type], 1) if op_type in FAILS else (BINARY_FAILS[op_type], 2)
    names = ("y", "dy") if op_type == "SqrtGrad" else ("x", "y")
    elements = np.array(list(itertools.product(VALUES, repeat=arity)), "float32")
    results = getattr(tf.raw_ops, op_type)(**dict(zip(names, elements.T, strict=False))).numpy()
    reasons = [
        next((name for name, holds in fails.items() if holds(*element)), "overflow")
        for element in elements.tolist()
    ]
    chance, given = random.Random(op_type), 0
    for _ in range(2000):
        picked = chance.sample(range(len(elements)), chance.randint(1, 3))
        true = {reasons[at] for at in picked if not np.isfinite(results[at])}
        inputs = dict(enumerate(map(health, elements[picked].T)))
        for seen in (inputs, {}) if true else ():  # A concise mode has no counts.
            if len(found := explanations(op_type, kinds(results[picked]), seen, "")) == 1:
                assert found[0].name in true, (elements[picked], seen)
                given += 1
    assert given
