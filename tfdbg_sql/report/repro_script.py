"""The text of the script that `repro` writes. All that comes from a dump stays a literal in it."""

import itertools
import keyword
import textwrap

from tfdbg_sql.analysis.evidence import Part
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.terminal import safe
from tfdbg_sql.report.words import file_name

_OF_OP = """# coding: utf-8
{heading}

from pathlib import Path

import numpy as np
import tensorflow as tf

kept = np.load(Path(__file__).with_name("inputs.npz"))
inputs = [tf.constant(kept[name], dtype) for name, dtype in zip(kept, {dtypes!r})]

result = tf.raw_ops.{op_type}({arguments})

for output in (each.numpy() for each in tf.nest.flatten(result) if each.dtype.is_floating):
    bad = np.argwhere(~np.isfinite(output.astype("float64"))).tolist()
    print(f"{op_type}: not finite in {{len(bad)}} of {{output.size}} elements")
    for at in map(tuple, bad[:10]):
        given = [str(each.numpy()[at]) for each in inputs if each.shape == output.shape]
        print(f"  {{output[at]}} at {{list(at)}}", *(["from", *given] if given else []))
"""
_OF_BATCH = """# coding: utf-8
{heading}

from pathlib import Path

import numpy as np

for name, array in np.load(Path(__file__).with_name("batch.npz")).items():
    bad = np.argwhere(~np.isfinite(array)).tolist() if array.dtype.kind == "f" else []
    print(f"{{name}}: not finite in {{len(bad)}} of {{array.size}} elements")
    for at in bad[:10]:
        print(f"  {{array[tuple(at)]}} at {{at}}")
"""


def of_op(origin: Row, op: Part) -> str | None:
    """None if the record of the op is not fit to be code."""
    op_type, arguments, attributes = (op.said[k] for k in ("type", "arguments", "attributes"))
    names = [op_type, *arguments, *attributes]
    if op.said.get("left_out") or not all(name.isidentifier() for name in names):
        return None
    places, given = itertools.count(), {}
    for name, length in arguments.items():
        taken = [f"inputs[{next(places)}]" for _ in range(1 if length is None else length)]
        given[name] = taken[0] if length is None else f"[{', '.join(taken)}]"
    given |= {name: repr(value) for name, value in attributes.items() if value is not None}
    return _OF_OP.format(
        heading=_heading(origin),
        dtypes=op.said["dtypes"][: next(places)],
        op_type=op_type,
        arguments=", ".join(f"{n}{'_' * keyword.iskeyword(n)}={v}" for n, v in given.items()),
    )


def of_batch(origin: Row) -> str:
    return _OF_BATCH.format(heading=_heading(origin))


def _heading(origin: Row) -> str:
    line = origin["line"] and f"{file_name(origin['file_path'])}:{origin['line']}"
    layer = origin["layer"] and f"layer {origin['layer']}"
    place = ", ".join(filter(None, (f"Run {origin['run']}", f"step {origin['step']}", layer, line)))
    return "\n".join(
        f"# {each}" for each in textwrap.wrap(safe(f"{place}. {origin['reason']}"), 96)
    )
