"""Ops that TensorFlow merges into the only op that takes them, with another result.

It computes log(softmax(x)) as one op, which gives no -Inf, and max(sqrt(x)) as sqrt(max(x)), which
gives no NaN. A trace would be a second taker, and bring on a fault that the program does not have.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tfdbg_sql.record.rewrite.functions import Step, source_of

Source = tuple[str, int | None]

_EXTREME = re.compile(r"(Arg|Segment|UnsortedSegment)?(Max|Min)|MaxPool(V2|3D|WithArgmax)?")
_MERGED_INTO = {
    "Softmax": re.compile("Log"),
    **dict.fromkeys(("Sqrt", "Rsqrt", "Log", "Log1p", "Acos", "Acosh", "Asin", "Atanh"), _EXTREME),
}


def merged_ops(steps: Iterable[Step], results: Iterable[str]) -> set[str]:
    """Of the steps that run, those to leave untraced."""
    nodes = {step.name: step.node for step in steps if step.node is not None}
    takers = takers_of(nodes, results)
    candidates = ((name, _MERGED_INTO[n.op]) for name, n in nodes.items() if n.op in _MERGED_INTO)
    return {name for name, into in candidates if into.fullmatch(" ".join(takers[name, 0]))}


def takers_of(nodes: dict[str, Any], results: Iterable[str]) -> dict[Source, list[str]]:
    """The type of each op that takes a tensor."""
    takers = defaultdict(list)
    for reference in results:
        takers[maker_of(reference, nodes)].append("result")
    for node in nodes.values():
        for reference in node.input if node.op != "Identity" else ():
            takers[maker_of(reference, nodes)].append(node.op)
    return takers


def maker_of(reference: str, nodes: dict[str, Any]) -> Source:
    """Past any Identity, since TensorFlow removes those first."""
    name, result = source_of(reference)
    while result is not None and name in nodes and nodes[name].op == "Identity":
        name, result = source_of(nodes[name].input[0])
    return name, result
