"""Follows a non-finite value back to where it began."""

from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.arithmetic import CONSTANTS, COPIES, REVEALERS, can_spread, hazard
from tfdbg_sql.analysis.explain.gaps import Gaps
from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.seen import Bad, Health, Seen
from tfdbg_sql.analysis.explain.sources import Input, Sources
from tfdbg_sql.analysis.explain.usual_health import Habits
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.op_traits import ITERATOR_READS, READS, SELECTS, overwrites

# How the value came to be at the start of a trail.
Birth = Literal[
    "made",  # The op computed it from finite inputs.
    "constant",  # The program spells it out.
    "given",  # It came from outside: an argument, a feed, or the data.
    "assigned",  # A variable was set to it from outside.
    "written",  # An op without a trace computed it into a variable.
    "unobserved",  # It comes out of a stretch that the dump does not show.
]
# Why the trail may be wrong.
Doubt = Literal["copy", "pipeline", "nested", "missing"]

_MAX_LENGTH = 200_000


class Stop(NamedTuple):
    tensor: Seen
    kind: Bad  # Which of its non-finite values is being followed.


class Trail(NamedTuple):
    stops: list[Stop]  # From the birth to the harm.
    birth: Birth
    doubts: frozenset[Doubt]


class _Hop(NamedTuple):
    """One step back: to a tensor, to the birth, or to a tensor that is the birth."""

    tensor: Seen | None = None
    birth: Birth | None = None
    doubt: Doubt | None = None
    through: Seen | None = None  # A write on the way.


class Tracker:
    def __init__(self, history: History, sources: Sources, gaps: Gaps, habits: Habits) -> None:
        self._history = history
        self._sources = sources
        self._gaps = gaps
        self._habits = habits

    def follow(self, tensor: Seen) -> Trail:
        stops = [Stop(tensor, self._kind(tensor, Bad.NAN))]
        visited = {tensor.tensor_id}
        doubts: set[Doubt] = set()
        while True:
            here = stops[-1]
            hop = self._back(here)
            doubts.update([hop.doubt] if hop.doubt else [])
            if hop.through:
                stops.append(Stop(hop.through, here.kind))
            if hop.tensor:
                stops.append(Stop(hop.tensor, self._kind(hop.tensor, here.kind)))
            if hop.birth or not hop.tensor:
                return _without_bare_pipeline(
                    Trail(stops[::-1], hop.birth or "made", frozenset(doubts))
                )
            if hop.tensor.tensor_id in visited or len(stops) > _MAX_LENGTH:
                return Trail(stops[::-1], "unobserved", frozenset(doubts))
            visited.add(hop.tensor.tensor_id)

    def birth_at(self, tensor: Seen) -> Birth | None:
        """How the value was born, if it was born in this very tensor."""
        if tensor.type not in READS and any(_is_bad(i) for i in self._sources.of(tensor)):
            return None
        hop = self._back(Stop(tensor, self._kind(tensor, Bad.NAN)))
        return None if hop.birth is None and hop.tensor else hop.birth or "made"

    def _kind(self, tensor: Seen, following: Bad) -> Bad:
        """A NaN can come from any kind, an infinity only from one. What is new counts first."""
        held = tensor.bad or following
        if not following & Bad.NAN:
            held = held & ~Bad.NAN or held
        if len(held) > 1:
            held = held & self._habits.new(tensor) or held
        return Bad.NAN if held & Bad.NAN else held

    def _back(self, here: Stop) -> _Hop:
        tensor = here.tensor
        if tensor.type in CONSTANTS:
            is_data = tensor.type == "_EagerConst" and tensor.health.is_partly_finite
            return _Hop(birth="given" if is_data else "constant")
        if tensor.type in READS:
            return self._into_variable(here)
        if tensor.type in ITERATOR_READS or _is_element(tensor):
            element = self._gaps.from_pipeline(tensor, not self._habits.usual(tensor))
            if element or tensor.type != "OptionalGetValue" or tensor.site_id is None:
                return _Hop(element, doubt="pipeline") if element else self._into_data(here)
        inputs = self._sources.of(tensor)
        if source := self._likeliest(here, inputs):
            return _Hop(source)
        return self._without_bad_input(here, inputs)

    def _likeliest(self, here: Stop, inputs: list[Input]) -> Seen | None:
        """Of several bad inputs: one that is new, then one of the same kind, then the oldest."""
        op_type = here.tensor.type
        bad = [
            found.tensor
            for found in inputs
            if found.tensor
            and can_spread(
                "" if found.via else op_type, found.position, found.tensor.bad, here.kind
            )
        ]
        if len(bad) < 2:
            return bad[0] if bad else None
        for tensor in bad:
            if tensor.op is here.tensor.op and tensor.bad & here.kind:
                return tensor  # A running total was bad before this addition.
        return min(
            bad,
            key=lambda tensor: (
                tensor.type in CONSTANTS or not self._habits.new(tensor),
                not tensor.bad & here.kind,
                tensor.wall_time,
            ),
        )

    def _into_data(self, here: Stop) -> _Hop:
        """Eager ops may have prepared what the dataset was made from."""
        for other, is_input in self._gaps.before_dataset(here.tensor):
            if other.bad & here.kind:
                return _Hop(other, doubt="pipeline" if is_input else "copy")
        return _Hop(birth="given")

    def _into_variable(self, here: Stop) -> _Hop:
        """From a read to the last write before it, and on to the bad value that the write took."""
        found = self._gaps.last_write(here.tensor)
        if found is None:
            return _Hop(birth="unobserved" if here.kind & Bad.NAN else "assigned")
        write, values = found
        if value := self._likeliest(Stop(write, here.kind), values):
            return _Hop(value, through=write)
        if write.is_call:
            return _Hop(write, "unobserved")
        if overwrites(write.type):
            is_finite = all(v.tensor and v.tensor.health.has_nonfinite is False for v in values)
            return _Hop(birth="unobserved") if is_finite else _Hop(write, "assigned")
        if not here.kind & Bad.NAN and self._habits.is_steady(here.tensor):
            return _Hop(birth="assigned")  # It was infinite all along.
        return _Hop(write, "written")

    def _without_bad_input(self, here: Stop, inputs: list[Input]) -> _Hop:
        """No input was seen to be bad: either the op made the value, or the dump hides its source.

        An op is ready if it makes this value from ordinary finite input, as Log makes -Inf.
        """
        tensor = here.tensor
        seen = {i.position: i.tensor.health for i in inputs if i.tensor and not i.via}
        is_ready = hazard(tensor.type, here.kind, tensor.health, seen) is not None
        unseen = [i for i in inputs if i.gap and not self._is_shown_finite(i, tensor)]
        if hop := self._across_gap(here, inputs, unseen, is_ready):
            return hop
        if tensor.is_call and not any(found.op for found in unseen):
            return _Hop(birth="unobserved")
        if any(i.gap == "missing" and i.op and self._history.sites_of(i.op, 0) for i in unseen):
            return _Hop(birth="unobserved")  # The buffer dropped the input's trace.
        if is_ready and not any(self._is_shown_bad(found, here) for found in unseen):
            return _Hop(birth="made")
        for op in (op for found in inputs for op in found.via):
            if hazard(op.type, here.kind, Health(), {}):
                return _Hop(tensor.for_op(op), "unobserved")  # An op filter left it out.
        if unseen:
            return self._from_unseen(here, unseen)
        if tensor.type in COPIES or tensor.type.endswith(("PyFunc", "PyFuncStateless")):
            is_fed = not inputs or tensor.type not in COPIES
            return _Hop(birth="given" if is_fed else "unobserved")
        return _Hop(birth="made")

    def _across_gap(
        self, here: Stop, inputs: list[Input], unseen: list[Input], is_ready: bool
    ) -> _Hop | None:
        """An earlier bad tensor that may be the unseen input.

        An op that readily makes the value is passed over only for a tensor that went nowhere else.
        """
        tensor = here.tensor

        def fits(other: Seen) -> bool:
            return can_spread(tensor.type, 0, other.bad, here.kind) and other.op is not tensor.op

        for tf_id in (found.tf_id for found in unseen if found.tf_id is not None):
            for other, is_left_over in self._gaps.copied_from(tensor, tf_id):
                if is_left_over and fits(other):
                    is_new = bool(self._habits.new(other))
                    if is_new or not is_ready:
                        return _Hop(other, doubt="copy")
        gaps = {found.gap for found in unseen} & {"nested", "missing"}
        is_copy = tensor.type in COPIES and inputs and not unseen
        if gaps or is_copy or any(found.is_guess for found in inputs):
            earlier = [other for other in self._gaps.earlier_in_call(tensor) if fits(other)]
            crossing = [other for other in earlier if self._gaps.leaves_its_graph(other)]
            new = [t for t in crossing + ([] if is_ready else earlier) if self._habits.new(t)]
            for other in new[:1] or ([] if is_ready else crossing[:1]):
                return _Hop(other, doubt="missing" if "missing" in gaps else "nested")
            if "nested" in gaps and (argument := self._bad_argument(here)):
                return _Hop(argument, doubt="nested")
        return None

    def _bad_argument(self, here: Stop) -> Seen | None:
        """A non-finite tensor given to the outermost call, which may have passed it on."""
        row = self._history.row_of(here.tensor)
        if row is None:
            return None
        positions = range(len(self._history.flow.eager.inputs_of(row)))
        given = (self._sources.eager_input(row, position) for position in positions)
        return self._likeliest(here, list(given))

    def _from_unseen(self, here: Stop, unseen: list[Input]) -> _Hop:
        """The op is unlikely to have made the value, so it came in by an input without a record."""
        tensor = here.tensor
        if tensor.type in SELECTS | {"Fill"} and isinstance(tensor.op, EagerOp):
            return _Hop(birth="given" if here.kind & Bad.NAN else "constant")
        unseen = sorted(unseen, key=lambda found: not self._is_shown_bad(found, here))
        for found in unseen:
            if found.op and found.op is tensor.op:
                return _Hop(birth="given")
            if found.op and found.gap in ("argument", "nested"):
                return _Hop(tensor.for_op(found.op), "given")
        if unseen[0].gap == "missing":
            return _Hop(birth="unobserved")
        # Among eager ops, an unseen input is mostly a Python number or a variable.
        return _Hop(birth="made" if here.kind & Bad.PLUS and tensor.type not in COPIES else "given")

    def _is_shown_finite(self, found: Input, consumer: Seen) -> bool:
        """Another op took the same argument, and would have shown a non-finite element."""
        return any(
            other.type in REVEALERS and other.health.has_nonfinite is False
            for other in self._other_takers(found, consumer)
        )

    def _is_shown_bad(self, found: Input, here: Stop) -> bool:
        """Another op took the same argument, and has no other reason to hold a NaN."""
        return any(
            other.type in REVEALERS
            and other.bad & here.kind & Bad.NAN
            and not any(_is_bad(other_input) for other_input in self._sources.of(other))
            for other in self._other_takers(found, here.tensor)
        )

    def _other_takers(self, found: Input, consumer: Seen) -> list[Seen]:
        if found.gap != "argument" or found.op is None or consumer.execution_id is None:
            return []
        history = self._history
        takers = history.flow.wiring.signature(found.op.graph).consumers.get((found.op, 0), [])
        sites = [s for op in takers if op is not consumer.op for s in history.sites_of(op, 0)]
        in_call = f"{history.among(sites)} AND execution_id = {consumer.execution_id}"
        return history.where(in_call, limit=len(sites)) if sites else []


def _is_bad(found: Input) -> bool:
    return bool(found.tensor and found.tensor.bad)


def _is_element(tensor: Seen) -> bool:
    graph = tensor.op.graph if isinstance(tensor.op, Op) else None
    return tensor.type == "Placeholder" and graph is not None and graph.role == "data"


def _without_bare_pipeline(trail: Trail) -> Trail:
    """Where the data was bad before any op touched it, the batch says more than the pipeline."""
    if trail.birth == "given":
        for at, stop in enumerate(trail.stops):
            if stop.tensor.type in ITERATOR_READS:
                return Trail(trail.stops[at:], "given", trail.doubts - {"pipeline", "copy"})
    return trail
