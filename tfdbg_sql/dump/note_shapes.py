"""What each kind of note must be. Ingest stores none that does not fit, so readers need not ask.

A shape has the fields that some reader takes. Other fields, and other kinds, are let through.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType
from numpy.typing import NDArray

from tfdbg_sql.dump.messages import text

Check = Callable[[str], object]  # Raises ValueError.

# Steps and counts leave room for sums within a BIGINT.
Step = Annotated[int, Meta(gt=-(2**31), lt=2**62)]
Count = Annotated[int, Meta(ge=0, lt=2**40)]
Id = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Call(Struct):
    name: str
    inputs: list[str]
    graph_ids: list[str | None]
    runs: bool
    unused: list[str]


class _Function(Struct):
    arguments: list[str]
    results: list[str]
    calls: list[_Call]


class _GraphOp(Struct):
    name: str
    attributes: dict[str, Any]
    after: list[str]


class _EagerOp(Struct):
    stack: list[str]
    attributes: dict[str, Any]


class _Layer(Struct, rename={"class_name": "class"}):
    name: str
    class_name: Annotated[str, Meta(min_length=1)]
    is_named: bool
    parts: list[str]
    stack: list[str]
    config: str | None

    def __post_init__(self) -> None:
        msgspec.json.decode(self.config or "{}", type=dict)


class _Tensors(Struct, kw_only=True):
    """By their names in a graph, or else by their ids."""

    tensors: list[str | Id]
    graph: str | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        are_names = self.graph is not UNSET
        _require(all(isinstance(t, str) == are_names for t in self.tensors), "names need a graph")


class _Gradient(_Tensors):
    variables: list[Id]
    reached: list[bool]
    watched: list[Id]

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(len(self.reached) == len(self.variables), "each variable is reached or not")


class _Scalar(Struct, tag_field="kind", tag="scalar"):
    batch: Count
    figures: tuple[float]
    name: str
    source: int | None = None


class _Loss(_Scalar, tag="loss"):
    pass


class _Update(Struct, tag_field="kind", tag="update"):
    batch: Count
    figures: list[float]
    variables: list[Id]
    scale: Annotated[float, Meta(gt=0)]

    def __post_init__(self) -> None:
        count = len(self.variables)  # The fourth norm, of the new weight, may be missing.
        _require(len(self.figures) in (3 * count, 4 * count), "each variable has 3 or 4 norms")


class _Columns(_Tensors, tag_field="kind", tag="columns"):
    batch: Count
    figures: list[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(len(self.figures) % 2 == 0, "each column has two figures")


class _Batches(Struct):
    steps: list[Step]
    values: dict[str, list[float | None]]

    def __post_init__(self) -> None:
        lengths = set(map(len, self.values.values()))
        _require(lengths <= {len(self.steps)}, "each step has a value")


class _Role(Struct):
    """Something of the program's that may keep it from learning."""

    stack: list[str] = []
    step: Step = 0
    rows: Annotated[int, Meta(ge=0, lt=2**62)] = 0
    holds_batch: bool = False
    was: str = ""
    now: str = ""


class _Weights(Struct, tag_field="role", tag="weights", kw_only=True):
    nth: Count
    names: list[str]
    dtypes: list[str]
    left_out: Count = 0

    def __post_init__(self) -> None:
        _require(len(self.dtypes) == len(self.names), "each array has a name and a dtype")


class _Batch(_Weights, tag="batch"):
    positions: list[Count | None] = []


class _FailedOp(_Weights, tag="op"):
    type: str
    arguments: dict[str, Count | None]  # The length of each that is a list.
    attributes: dict[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        listed = sum(filter(None, self.arguments.values()))
        _require(listed <= 10**6, "an op takes at most a million inputs")


def _json(shape: Any) -> Check:
    def check(given: str) -> object:
        # Python writes these three words, which are no JSON. Any number can stand in for them.
        for word in "-Infinity", "Infinity", "NaN":
            given = given.replace(word, " 0.0 ")
        return msgspec.convert(msgspec.json.decode(given), shape)

    return check


def _words(pattern: str, *shapes: Any) -> Check:
    """The text has the pattern, whose groups are numbers of these shapes."""

    def check(given: str) -> object:
        if not (match := re.fullmatch(pattern, given, re.ASCII)):
            raise ValueError(f"expected {pattern}")
        return list(map(msgspec.convert, map(int, match.groups()), shapes))

    return check


_STEP = _words(r"(-?\d+)", Step)
_KEYS: dict[str, Check] = {
    "variable": _words(r"(-?\d+)", Id),
    "epoch": _STEP,
    "resumed": _STEP,
    "reading": _words(r"(?:step|execution) (-?\d+)", Step),
}
# By kind, or by kind and key.
_VALUES: dict[str | tuple[str, str], Check] = {
    "function": _json(_Function),
    "ops": _json(list[_GraphOp]),
    "eager_op": _json(_EagerOp),
    "layer": _json(_Layer),
    "layer_input": _json(_Tensors),
    "layer_output": _json(_Tensors),
    "weights": _json(list[Id]),
    "gradient": _json(_Gradient),
    "reading": _json(_Loss | _Scalar | _Update | _Columns),
    "batches": _json(_Batches),
    **dict.fromkeys(("frozen", "optimizer", "larger_array"), _json(_Role)),
    "evidence": _json(_Weights | _Batch | _FailedOp),
    "epoch": _STEP,
    "validation": _words(r"(\d+) (\d+)", Count, Count),
    ("error", "step"): _STEP,
    ("error", "batch_rows"): _words(r"(\d+) (\d+)", Count, Count),
}


def fault_of(note: Any) -> str | None:
    """Why an Annotation does not have the shape of its kind, if it does not."""
    kind, key, value = text(note.kind), text(note.key), text(note.value)
    try:
        _KEYS.get(kind, str)(key)
        said = _VALUES.get(kind, _VALUES.get((kind, key), str))(value)
        if isinstance(said, _Weights):
            count = sum(1 for _ in arrays_in(note.data))
            _require(count == len(said.names), "each name has an array")
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        return f"a note of the kind {kind} makes no sense ({error!s:.200}); it is in unknown_events"
    return None


def arrays_in(npz: bytes) -> Iterator[NDArray[Any]]:
    """In their order. Unlike `np.load`, it believes no size that the bytes do not bear out."""
    try:
        with zipfile.ZipFile(io.BytesIO(npz)) as archive:
            members = archive.infolist()
            is_stored = all(each.compress_type == zipfile.ZIP_STORED for each in members)
            size = sum(each.compress_size for each in members)
            _require(is_stored and size <= len(npz), "arrays are not compressed")
            yield from (_array(archive.read(each)) for each in members)
    except Exception as error:  # zipfile and numpy raise a dozen kinds for bad bytes.
        raise ValueError(f"its arrays cannot be read: {error}") from error


def _array(npy: bytes) -> NDArray[Any]:
    np.lib.format.read_magic(file := io.BytesIO(npy))
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    _require(dtype.char in "?bhilqBHILQefdFDSU", "arrays hold numbers or text")
    elements = np.frombuffer(npy, dtype, offset=file.tell())
    return elements.reshape(shape, order="F" if is_fortran else "C")


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise ValueError(f"it breaks the rule that {rule}")
