"""What `explain` found, without any words. It is stored as JSON, and `report` words it."""

from typing import Any, Literal, NotRequired, TypedDict

# Why a dump could have missed a harm.
Blindness = (
    Literal["no_tensors", "no_health", "stopped_unseen", "recorder_failed", "no_call", "no_traces"]
    | Literal["only_the_end", "damaged", "search_failed", "loop_cut", "untraceable"]
    | Literal["not_reproduced", "watch_cut"]
)
# What happened at the origin.
Fault = (
    Literal["made", "failed_on_infinity", "constant", "batch", "argument", "python_value"]
    | Literal["unseen_argument", "unseen_input", "held", "assigned", "written", "evicted"]
    | Literal["outer_tape", "untraced_call", "no_op", "vectorized", "filtered", "unseen_source"]
    | Literal["untraced_steps", "loaded", "held_before"]
)
# What took the value.
Keeper = Literal[
    "variable",
    "read",  # A variable holds it, though no write was seen to take it.
    "result",  # A function returned it, or a Session fetched it, and no op used it up.
    "left over",  # The same of an eager op: a result, or else dead code.
    "check",  # An op that stops the program.
    "end",  # The dump ends in the middle of the call, or leaves out what took its result.
]
# Why a link of the path may be wrong, or its step be misread.
Doubt = (
    Literal["copy", "pipeline", "nested", "missing", "element", "loop_cut"]
    | Literal["replay_random", "replay_other", "replay_unfinished", "replay_skipped"]
    | Literal["replay_invents"]
)
# Why a place was set aside, or an input is not known.
Note = Literal["earlier", "mask", "given_value", "gradient", "unused", "via", "unrecorded"]


class Place(TypedDict):
    position: int
    where: dict[str, Any]  # The op and the moment, as columns of `place_links`.
    health: list[Any]  # The fields of a `Health`.
    note: Note | None
    detail: str | int | None  # The untraced op of "via"; or how often a harmless op did so.


class Named(TypedDict):
    """An op or a variable, as a sentence names it."""

    name: str | None
    file_path: str | None
    line: int | None


class HarmFacts(TypedDict):
    keeper: Keeper
    kind: int  # The value of a `Bad`.
    step: int | None
    function_name: str | None  # That returned it.
    variable: Named | None


class Origin(TypedDict):
    fault: Fault
    kind: int
    variable: Named | None  # That the op reads or writes.
    hazards: list[str]  # The ways in which it can have made the value.
    evidence: list[tuple[int, str, int]]  # For a sure one: an input, what it holds, and how many.
    unseen_inputs: list[str | None]  # Which may have been bad already; their names, if known.
    infinity: NotRequired[tuple[int, Named]]  # That it failed on, and where that came from.
    hidden_by: NotRequired[Named]  # A tf.where that keeps it from the loss, and not the gradient.
    too_large: NotRequired[tuple[float | None, Named]]  # A constant that float16 cannot hold.
    bad_label: NotRequired[tuple[int, int]]  # And the number of classes.
    bad_input: NotRequired[tuple[str, list[int], int]]  # Of a batch: its name, bad columns, width.


class Sample(TypedDict):
    """One row of one input of a batch."""

    name: str
    values: list[Any]  # The first few.
    count: int
    extremes: tuple[float, float] | None  # Of the finite ones.
    nonfinite: int


class Example(TypedDict):
    row: int
    data_row: int | None
    samples: list[Sample]


class Death(TypedDict):
    type: str
    message: str
    first_message: NotRequired[str]  # Of an earlier op that fails too.
    shapes: NotRequired[list[list[int]]]  # Of the inputs of the op that raised.
    outside: NotRequired[tuple[Literal["label", "index"], int, int]]  # A value, and its limit.
    batch_rows: NotRequired[tuple[int, int]]  # Of the last batch, and of those before.


class Extent(TypedDict):
    """How a run falls short of being seen whole."""

    cut: (
        Literal["killed", "interrupted", "raised", "exited", "stopped", "recorder_failed", "torn"]
        | None
    )
    ending: str | None  # Of the process, as the recorder noted it.
    last_step: int | None
    is_filtered: bool


class Facts(TypedDict, total=False):
    verdict: Literal["found", "suspected", "raised", "clean", "unknown"]
    cause: str
    blindness: Blindness
    error: str  # With which the search failed.
    checked: int  # Tensors that are known to be finite or not,
    nonfinite: int  # and those that are not.
    origin: Origin
    outside_training: Literal["validation", "evaluate", "predict"] | None  # Of the origin.
    validation_batches: tuple[int, int] | None  # The first and last that it may have been in.
    death: Death
    extent: Extent
    examples: list[Example]  # The rows that are to blame.
    kept: dict[str, int]  # The annotations that hold the origin's weights, batch and op.
    harms: list[HarmFacts]
    doubts: list[Doubt]
    unsure: list[Named]  # Non-finite results that were set aside, though Python may use them.
    places: dict[str, list[Place]]  # By role: origin, input, path or harmless.
