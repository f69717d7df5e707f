"""Ops that TensorFlow merges into the only op that takes them, with another result.

It computes log(softmax(x)) as one op, which gives no -Inf, and max(sqrt(x)) as sqrt(max(x)), which
gives no NaN. A trace would be a second taker, and bring on a fault that the program does not have.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from tfdbg_sql.record.rewrite.functions import Step, source_of

_EXTREME = re.compile(r"(Arg|Segment|UnsortedSegment)?(Max|Min)|MaxPool(V2|3D|WithArgmax)?")
_MERGED_INTO = {
    "Softmax": re.compile("Log"),
    **dict.fromkeys(("Sqrt", "Rsqrt", "Log", "Log1p", "Acos", "Acosh", "Asin", "Atanh"), _EXTREME),
}


def merged_ops(steps: Iterable[Step], results: Iterable[str]) -> set[str]:
    """Of the steps that run, those to leave untraced."""
    nodes = {step.name: step.node for step in steps if step.node is not None}
    takers: dict[str, list[str]] = defaultdict(list)  # The type of each op that takes a step.

    def take(reference: str, op_type: str) -> None:
        name, result = source_of(reference)
        while name in nodes and nodes[name].op == "Identity":  # TensorFlow removes those first.
            name = source_of(nodes[name].input[0])[0]
        if result is not None and op_type != "Identity":
            takers[name].append(op_type)

    for reference in results:
        take(reference, "result")
    for node in nodes.values():
        for reference in node.input:
            take(reference, node.op)
    candidates = ((name, _MERGED_INTO[n.op]) for name, n in nodes.items() if n.op in _MERGED_INTO)
    return {name for name, into in candidates if into.fullmatch(" ".join(takers[name]))}
