"""Follows a non-finite value back to every place where it began."""

from collections import deque
from collections.abc import Hashable
from functools import cache
from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.facts import Doubt
from tfdbg_sql.analysis.explain.gaps import Gaps
from tfdbg_sql.analysis.explain.hazards import can_spread, readily_makes
from tfdbg_sql.analysis.explain.health import Bad, Health
from tfdbg_sql.analysis.explain.operands import Input, Operands
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.analysis.explain.tensors import Tensor
from tfdbg_sql.analysis.explain.usual_health import UsualHealth
from tfdbg_sql.model import op_traits as traits

# How the value came to be at the start of a trail.
Birth = Literal[
    "made",  # The op computed it from finite inputs.
    "constant",  # The program spells it out.
    "given",  # It came from outside: an argument, a feed, or the data.
    "assigned",  # A variable was set to it from outside.
    "written",  # An op without a trace computed it into a variable.
    "unobserved",  # It comes out of a stretch that the dump does not show.
]


class Stop(NamedTuple):
    tensor: Tensor
    kind: Bad  # Which of its non-finite values is being followed.
    doubt: Doubt | None = None  # Why the hop from it to the next stop may be wrong.
    is_bridged: bool = False  # Whether that hop is no edge of the model.


class Trail(NamedTuple):
    stops: list[Stop]  # From the birth to the harm.
    birth: Birth


class Hop(NamedTuple):
    """One step back: to a tensor, to the birth, or to a tensor that is the birth."""

    tensor: Tensor | None = None
    birth: Birth | None = None
    doubt: Doubt | None = None
    is_bridged: bool = False
    write: Tensor | None = None  # On the way.


class Path(NamedTuple):
    """A stop, with the way from it to the harm."""

    stop: Stop
    onward: "Path | None"
    hides_nothing: bool  # Whether any non-finite value in it would reach the harm.
    birth: Birth = "unobserved"

    def trail(self) -> Trail:
        stops, path = [self.stop], self
        while path.onward:
            path = path.onward
            stops.append(path.stop)
        return Trail(stops, self.birth)


class Tracker:
    def __init__(
        self, program: Program, operands: Operands, gaps: Gaps, usual: UsualHealth
    ) -> None:
        self._program = program
        self._operands = operands
        self._gaps = gaps
        self._usual = usual
        self._hops = cache(self._back)

    def births(self, harm: Tensor, visited: set[Hashable]) -> list[Path]:
        """A shortest path from each birth, oldest first. It passes none of the visited stops."""
        births, is_first = [], not visited
        here = Path(Stop(harm, self._kind(harm, Bad.NAN)), None, True)
        queue = deque([here])
        while queue:
            here = queue.popleft()
            tensor, kind = here.stop[:2]
            if (key := (tensor.tensor_id, kind, here.hides_nothing)) in visited:
                continue
            visited.add(key)
            is_open = here.hides_nothing and (tensor.type in traits.REVEALING or tensor.op.is_call)
            for hop in self._hops(tensor, kind, is_open):
                path = Path(Stop(hop.write, kind), here, is_open) if hop.write else here
                if hop.tensor:
                    stop = Stop(hop.tensor, self._kind(hop.tensor, kind), hop.doubt, hop.is_bridged)
                    path = Path(stop, path, is_open)
                if hop.birth:
                    births.append(path._replace(birth=hop.birth))
                else:
                    queue.append(path)
        if is_first and not births:  # Guessed edges have led in a circle.
            return [here]
        return sorted(births, key=lambda path: path.stop.tensor.moment)

    def first_hop(self, tensor: Tensor) -> Hop:
        """The likeliest step back. It has a birth if the value was born in this very tensor."""
        return self._hops(tensor, self._kind(tensor, Bad.NAN), False)[0]

    def has_bad_input(self, tensor: Tensor) -> bool:
        return any(found.tensor and found.tensor.bad for found in self._operands.of(tensor))

    def _kind(self, tensor: Tensor, following: Bad) -> Bad:
        """A NaN can come from any kind, an infinity only from one. What is new counts first."""
        held = tensor.bad or following
        if not following & Bad.NAN:
            held = held & ~Bad.NAN or held
        if len(held) > 1:
            held = held & self._usual.new(tensor) or held
        return Bad.NAN if held & Bad.NAN else held

    def _back(self, tensor: Tensor, kind: Bad, is_open: bool) -> list[Hop]:
        """With `is_open`, any non-finite input would reach the harm, whatever its kind."""
        if tensor.type in traits.CONSTANT:
            is_data = tensor.op.is_eager and tensor.health.is_partly_finite
            return [Hop(birth="given" if is_data else "constant")]
        if tensor.type in traits.READ:
            return self._into_variable(tensor, kind, is_open)
        inputs = self._operands.of(tensor)
        if sources := self._sources(tensor.type, kind, inputs, is_open):
            # An earlier fault may come in by an argument of a nested call.
            hidden = [found for found in inputs if found.gap == "nested"]
            bridge = self._across_gap(tensor, kind, hidden, hidden, True) if hidden else None
            return [*map(Hop, sources), *filter(None, [bridge])]
        if is_batch(tensor) or (tensor.type == "Placeholder" and tensor.op.role == "data"):
            return [self._into_pipeline(tensor, kind)]
        return [self._without_bad_input(tensor, kind, inputs)]

    def _sources(self, op_type: str, kind: Bad, inputs: list[Input], is_open: bool) -> list[Tensor]:
        """The bad inputs to follow: the new ones if there are any, and those of the same kind."""
        bad = [(found, found.tensor) for found in inputs if found.tensor and found.tensor.bad]
        spreading = [
            tensor
            for found, tensor in bad
            if can_spread("" if found.via else op_type, found.position, tensor.bad, kind)
        ]
        if len(bad) < 2 or not spreading:
            return spreading
        new = list(filter(self._is_new, (tensor for _, tensor in bad)))
        likely = list(filter(self._is_new, spreading)) or spreading
        same_kind = [tensor for tensor in likely if tensor.bad & kind] or likely
        # Where a NaN meets an infinity, the NaN hides that the infinity was on its way to the harm.
        return list(dict.fromkeys(same_kind + new if is_open else same_kind))

    def _is_new(self, tensor: Tensor) -> bool:
        return tensor.type not in traits.CONSTANT and bool(self._usual.new(tensor))

    def _into_pipeline(self, batch: Tensor, kind: Bad) -> Hop:
        """To the function that prepared the element, or to the eager ops that prepared the data."""
        for element in self._operands.elements(batch):
            if element.bad:
                return Hop(element, doubt="pipeline")
        if shuffled := self._gaps.from_pipeline(batch, not self._usual.usual(batch)):
            return Hop(shuffled, doubt="pipeline", is_bridged=True)
        for array, is_input in self._gaps.before_dataset(batch):
            if array.bad & kind:
                return Hop(array, doubt="pipeline" if is_input else "copy", is_bridged=True)
        return Hop(birth="given")

    def _into_variable(self, read: Tensor, kind: Bad, is_open: bool) -> list[Hop]:
        """From a read to the last write before it, and on to the bad values that the write took."""
        variable, last = self._operands.last_write(read)
        if variable is not None and (
            call := self._gaps.untraced_writer(variable, last.tensor if last else None, read)
        ):
            return [Hop(call, "unobserved")]
        if last is None:
            return [Hop(birth="unobserved" if kind & Bad.NAN else "assigned")]
        write, values = last
        if write.type in traits.GAP:
            is_usual = not kind & Bad.NAN and self._usual.usual(read) & kind
            return [Hop(birth="assigned") if is_usual else Hop(write, "unobserved")]
        if sources := self._sources(write.type, kind, values, is_open):
            return [Hop(source, write=write) for source in sources]
        for other, others in self._operands.writes_in_call(variable, read):
            # The traces of a loop or a branch race with those around it.
            if sources := self._sources(other.type, kind, others, False):
                return [Hop(sources[0], doubt="missing", is_bridged=True, write=other)]
        if write.op.op_id in self._program.initial_writes and not self._usual.is_steady(read):
            return [Hop(birth="unobserved")]  # It has been finite since.
        if write.type in traits.OVERWRITE:
            is_finite = all(v.tensor and v.tensor.health.has_nonfinite is False for v in values)
            return [Hop(birth="unobserved") if is_finite else Hop(write, "assigned")]
        # A running total is often read only at the end, so no earlier step shows it finite.
        is_overflow = kind == Bad.PLUS and write.type in traits.TOTALLING and self._usual.new(read)
        if not (kind & Bad.NAN or is_overflow) and self._usual.is_steady(read):
            return [Hop(birth="assigned")]  # It was infinite all along.
        return [Hop(write, "written")]

    def _without_bad_input(self, tensor: Tensor, kind: Bad, inputs: list[Input]) -> Hop:
        """No input was seen to be bad: either the op made the value, or the dump hides its source.

        An op is ready if it makes this value from ordinary finite input, as Log makes -Inf.
        """
        is_ready = readily_makes(tensor.type, kind, tensor.health, seen_health(inputs))
        if not (inputs or is_ready or tensor.type in traits.COPY | traits.PYTHON_CALL):
            # It seems to take only integers, so an untraced Cast made another type after all.
            inputs = [Input(0, None, "missing")]
        unseen = [i for i in inputs if i.gap and not self._is_shown_finite(i, tensor)]
        if hop := self._across_gap(tensor, kind, inputs, unseen, is_ready):
            return hop
        is_opaque_call = tensor.op.is_call and not any(found.op for found in unseen)
        if is_opaque_call or any(found.gap == "dropped" for found in unseen):
            return Hop(birth="unobserved")
        if is_ready and not any(self._is_shown_bad(found, tensor, kind) for found in unseen):
            return Hop(birth="made")
        for op in (op for found in inputs for op in found.via):
            if readily_makes(op.type, kind, Health(), {}):
                return Hop(tensor.for_op(op), "unobserved")  # An op filter left it out.
        if unseen:
            return self._from_unseen(tensor, kind, unseen)
        may_overflow = any(op.type in traits.OVERFLOWING for found in inputs for op in found.via)
        if tensor.type in traits.COPY or may_overflow:
            return Hop(birth="unobserved" if inputs else "given")
        return Hop(birth="given" if tensor.type in traits.PYTHON_CALL else "made")

    def _across_gap(
        self, tensor: Tensor, kind: Bad, inputs: list[Input], unseen: list[Input], is_ready: bool
    ) -> Hop | None:
        """An earlier bad tensor that may be the unseen input.

        An op that readily makes the value is passed over only for a tensor that is new, and went
        nowhere else.
        """

        def fitting(others: list[Tensor]) -> list[Tensor]:
            return [
                t for t in others if can_spread(tensor.type, 0, t.bad, kind) and t.op != tensor.op
            ]

        for tf_id in (found.tf_id for found in unseen if found.tf_id is not None):
            for other in fitting(self._gaps.copied_from(tensor, tf_id)):
                if self._usual.new(other) or not is_ready:
                    return Hop(other, doubt="copy", is_bridged=True)
        gaps = {found.gap for found in unseen} & {"nested", "missing", "dropped"}
        is_copy = tensor.type in traits.COPY and inputs and not unseen and not is_ready
        if not (gaps or is_copy or any(found.is_guess for found in inputs)):
            return None
        earlier = fitting(self._gaps.earlier_in_call(tensor))
        crossing = list(filter(self._gaps.leaves_its_graph, earlier))
        likely = [t for t in crossing + ([] if is_ready else earlier) if self._usual.new(t)]
        likely += [] if is_ready else crossing
        if tensor.type == "Placeholder":
            twins = [other for other in earlier if other.health == tensor.health]
            likely = [other for other in likely if other in twins] or twins[-1:] or likely
        doubt: Doubt = "missing" if gaps - {"nested"} else "nested"
        if not likely and "nested" in gaps:
            likely, doubt = fitting(self._gaps.arguments(tensor)), "nested"
        return Hop(likely[0], doubt=doubt, is_bridged=True) if likely else None

    def _from_unseen(self, tensor: Tensor, kind: Bad, unseen: list[Input]) -> Hop:
        """The op is unlikely to have made the value, so it came in by an input without a record."""
        unseen = sorted(unseen, key=lambda found: not self._is_shown_bad(found, tensor, kind))
        for found in unseen:
            if found.op and found.gap in ("argument", "nested"):
                return Hop(None if found.op == tensor.op else tensor.for_op(found.op), "given")
        if unseen[0].gap == "missing":
            return Hop(birth="unobserved")
        # What an eager op takes unseen is mostly a Python number or a variable.
        if tensor.type in traits.FILLING and not kind & Bad.NAN:
            return Hop(birth="constant")
        return Hop(birth="made" if kind & Bad.PLUS and tensor.type not in traits.COPY else "given")

    def _is_shown_finite(self, found: Input, taker: Tensor) -> bool:
        """Whether another op took the same argument, and would have shown a non-finite element."""
        return any(other.health.has_nonfinite is False for other in self._witnesses(found, taker))

    def _is_shown_bad(self, found: Input, taker: Tensor, kind: Bad) -> bool:
        """Whether another op took the same argument, and has no other reason to hold a NaN."""
        return any(
            other.bad & kind & Bad.NAN
            and not readily_makes(other.type, Bad.NAN, other.health, {})
            and not self.has_bad_input(other)
            for other in self._witnesses(found, taker)
        )

    def _witnesses(self, found: Input, taker: Tensor) -> list[Tensor]:
        is_argument = found.gap == "argument" and found.op
        return self._gaps.other_takers(found.op.op_id, taker) if found.op and is_argument else []


def is_batch(tensor: Tensor) -> bool:
    """Whether it was read from a dataset. The gradient of a branch reads what was saved alike."""
    return tensor.type in traits.ITERATOR_READ and not tensor.op.is_gradient


def seen_health(inputs: list[Input]) -> dict[int, Health]:
    """The health of the inputs that were themselves recorded, by position."""
    return {i.position: i.tensor.health for i in inputs if i.tensor and not i.via}
