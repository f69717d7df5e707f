"""What a function touches besides its arguments and results."""

import functools
import re
from typing import Any, Literal, NamedTuple

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.rewrite.functions import (
    CALLS,
    LOOPS,
    MEETS_OTHERS,
    callees,
    source_of,
    typed_outputs,
)
from tfdbg_sql.record.rewrite.nodes import PREFIX

# "outside" is whatever else has state: an iterator, a queue, a file, Python.
Touch = Literal["nothing", "variable", "randomness", "outside"]

ON_VARIABLES = re.compile(r".*Variables?(Op|Shape)|VarIsInitializedOp|(Resource|Rng|Stateful).*")
READS_VARIABLE = re.compile(r"_?ReadVariables?Op|ResourceGather(Nd)?|VariableShape|VarIs.*")
# TensorFlow calls them stateful, but to run them twice changes nothing.
REPEATABLE = re.compile(r"Assert|CheckNumerics(V2)?|Empty|(TensorArray|Stack).*")


class Effects(NamedTuple):
    variables: frozenset[int]  # The arguments that it uses as variables,
    written: frozenset[int]  # and those that it may change.
    is_random: bool  # Whether it draws numbers from a state that no variable holds.
    runs_python: bool
    obstacle: str | None  # The type of an op that no replay can stand in for.


def touch_of(node: Any) -> Touch:
    """Of a node that is no call, branching or loop. Those of a twin's own touch nothing."""
    return "nothing" if node.name.startswith(PREFIX) else _touch_of(node.op)


@functools.cache
def _touch_of(op_type: str) -> Touch:
    definition = internals.op_definition(op_type)
    if definition is None:
        return "outside"
    if not definition.is_stateful or REPEATABLE.fullmatch(op_type):
        return "nothing"
    if ON_VARIABLES.fullmatch(op_type):
        return "variable"
    return "randomness" if any(each.name == "seed2" for each in definition.attr) else "outside"


def effects_of(name: str, known: dict[str, Effects]) -> Effects:
    """`known` keeps the answers, also for the functions within."""
    if name not in known:
        known[name] = _find(internals.function_definition(name), known)
    return known[name]


def _find(definition: Any, known: dict[str, Effects]) -> Effects:
    handles = {  # For each tensor that is a resource, the argument that it came in as.
        (argument.name, 0): index
        for index, argument in enumerate(definition.signature.input_arg)
        if argument.type == tf.resource.as_datatype_enum
    }
    variables: set[int | None] = set()
    written: set[int | None] = set()
    is_random, runs_python, obstacle = False, False, None
    for node in definition.node_def:
        runs_python |= "PyFunc" in node.op
        if inner := [effects_of(callee.name, known) for callee in callees(node)]:
            taken = _taken(node, handles)
            first = 0 if node.op in CALLS + LOOPS else 1  # What chooses the branch comes before.
            for effects in inner:
                variables.update(taken.get(first + index) for index in effects.variables)
                written.update(taken.get(first + index) for index in effects.written)
                is_random, obstacle = is_random or effects.is_random, obstacle or effects.obstacle
                runs_python |= effects.runs_python
            if node.op in LOOPS:
                handles |= {(node.name, slot): index for slot, index in taken.items()}
        elif node.op in ("Identity", "IdentityN"):
            handles |= {(node.name, slot): index for slot, index in _taken(node, handles).items()}
        elif (touch := touch_of(node)) == "variable":
            used = _taken(node, handles).values()
            variables.update(used)
            if not READS_VARIABLE.fullmatch(node.op):
                # A handle that came out of a call or a branch can be any of them.
                written.update(used or handles.values())
        elif touch == "randomness":
            is_random = True
        elif touch == "outside" and not _can_be_taped(node):
            obstacle = node.op
    return Effects(_known(variables), _known(written), is_random, runs_python, obstacle)


def _taken(node: Any, handles: dict[tuple[str, int], int]) -> dict[int, int]:
    """For each input that is a resource, its position and the argument that it came in as."""
    sources = enumerate(map(source_of, node.input))
    return {at: handles[source] for at, source in sources if source in handles}


def _can_be_taped(node: Any) -> bool:
    """Whether its outputs say all that it did: not if it waits for others, or runs a function."""
    if internals.op_definition(node.op) is None or MEETS_OTHERS.search(node.op):
        return False
    runs_function = any(value.HasField("func") for value in node.attr.values())
    return not runs_function and all(dtype != tf.resource for _, dtype in typed_outputs(node))


def _known(indices: set[int | None]) -> frozenset[int]:
    return frozenset(index for index in indices if index is not None)
