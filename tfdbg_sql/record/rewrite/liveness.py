"""Which ops of a function run. TensorFlow prunes the others, and a trace would bring them back."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field

from tfdbg_sql.record.rewrite.functions import (
    CALLS,
    LOOPS,
    Function,
    Lookup,
    Step,
    callees,
    source_of,
)

Results = frozenset[int]


@dataclass
class Live:
    steps: set[str] = field(default_factory=set)
    arguments: set[int] = field(default_factory=set)
    # For each call, branching and loop, the results that are needed of the functions that it runs.
    wanted: dict[str, Results] = field(default_factory=dict)


class Liveness:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.of = functools.cache(self._of)

    def _of(self, function: Function, results: Results) -> Live:
        """What it takes to give these results, and to have the function's effects."""
        live, definition = Live(), function.definition
        asked: dict[str, set[int | None]] = defaultdict(set)
        needed = [function.results[index] for index in results]
        needed += [f"^{name}" for name in definition.control_ret.values()]
        read = (
            each for reading in function.readings for group in reading.tensors for each in group
        )
        needed += map(function.reference, read)
        calls: set[str] = set()  # They wait until all that is known to need them has asked.
        order = {name: position for position, name in enumerate(function.steps)}
        while needed or calls:
            if not needed:
                calls.remove(name := max(calls, key=order.__getitem__))
                live.wanted[name], needed = self._of_call(function.steps[name], asked[name])
                continue
            name, result = source_of(needed.pop())
            node = function.steps[name].node
            if callees(node):
                calls |= set() if result in asked[name] else {name}
                asked[name].add(result)
            elif node is not None and name not in live.steps:
                needed += node.input
            live.steps.add(name)
        arguments = enumerate(definition.signature.input_arg)
        live.arguments = {index for index, argument in arguments if argument.name in live.steps}
        return live

    def _of_call(self, step: Step, asked: set[int | None]) -> tuple[Results, list[str]]:
        """The results that the functions must give, and the inputs that they need for that."""
        waits = [name for name in step.node.input if name.startswith("^")]
        inputs = [name for name in step.node.input if not name.startswith("^")]
        results = frozenset(index for index in asked if index is not None)
        functions = [self._lookup(callee.name) for callee in callees(step.node)]
        known = [function for function in functions if function]
        if step.node.op in LOOPS:
            if None in asked or known != functions:  # To wait for a loop is to wait for all of it.
                results = frozenset(range(len(inputs)))
            else:
                results = self._loop_variables(known[0], known[1], results)
            return results, waits + [inputs[index] for index in results]
        if known != functions:
            return results, waits + inputs
        first = 0 if step.node.op in CALLS else 1  # What chooses the branch comes before.
        taken = {index for function in known for index in self.of(function, results).arguments}
        return results, waits + inputs[:first] + [inputs[first + index] for index in taken]

    def _loop_variables(self, condition: Function, body: Function, results: Results) -> Results:
        results |= self.of(condition, frozenset({0})).arguments
        while not (taken := self.of(body, results).arguments) <= results:
            results |= taken
        return results
