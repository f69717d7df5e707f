"""The rows of a run's layers, scalars and weights, from what the recorder noted."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tfdbg_sql.model.code import LOST_FRAME, Code
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.edges import BY_SCOPE, RECORDED
from tfdbg_sql.model.graph_flow import GraphFlow
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.execution_steps import StepCounter
from tfdbg_sql.model.layers import Chain, layer_columns, renumber
from tfdbg_sql.model.notes import Note, Notes
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import Row

_LAST_STEP = 2**63 - 1


class Reading(NamedTuple):
    step: int
    epoch: int | None
    said: dict[str, Any]  # With its `wall_time`.


class Noted(NamedTuple):
    """A tensor that a layer took or returned."""

    layers: Chain
    position: int
    op: Op | EagerOp
    slot: int


class Training:
    """Making it renumbers the layers, so it comes before any row that names one."""

    def __init__(
        self, notes: Notes, code: Code, graphs: Graphs, eager: EagerFlow, counter: StepCounter
    ) -> None:
        self._notes, self._code, self._graphs = notes, code, graphs
        self._eager, self._counter = eager, counter
        ops: list[Op | EagerOp] = [op for op in graphs.ops if _may_run(op.graph)]
        ops += eager.executions.ops
        self._chains = dict.fromkeys(op.layers for op in ops if op.layers and op.phase)
        self._renamed = renumber(dict.fromkeys(layer for each in self._chains for layer in each))
        self._names = dict(notes.read("variable", lambda note: (int(note.key), self._path(note))))
        # Where an epoch begins without a batch, the next one begins too.
        self._epochs = dict(notes.read("epoch", lambda note: (int(note.key), int(note.text))))
        self._starts = sorted(self._epochs)
        self._readings = list(notes.read("reading", self._reading))

    def epochs(self) -> list[list[int]]:
        """The first step, the last step and the number of each."""
        ends = [start - 1 for start in self._starts[1:]] + [_LAST_STEP]
        return [
            [first, last, self._epochs[first]]
            for first, last in zip(self._starts, ends, strict=False)
        ]

    def layer_rows(self) -> Iterator[Row]:
        """One for each path. Of a model that was loaded again under its names, the first."""
        by_path: dict[str, Chain] = {}
        for chain in (each[:end] for each in self._chains for end in range(1, len(each) + 1)):
            by_path.setdefault(layer_columns(chain)["layer_path"], chain)
        for position, chain in enumerate(by_path.values()):
            layer = chain[-1]
            made = self._code.made_at.get(layer, LOST_FRAME)
            basis = BY_SCOPE if layer.is_inferred else RECORDED
            place = {"file_path": made.file_path, "line": made.line, "code": made.code}
            own = {"position": position, "config": layer.config, "is_named": not layer.is_numbered}
            yield own | layer_columns(chain) | place | {"basis": basis}

    def given_and_returned(self, kind: str, flow: GraphFlow) -> Iterator[Noted]:
        """Each layer's `output`, or each outermost one's `input`."""
        noted = self._notes.read(f"layer_{kind}", lambda note: self._outputs(note, flow))
        found = itertools.chain.from_iterable(noted)
        return (each for each in dict.fromkeys(found) if each.layers)

    def scalar_rows(self) -> Iterator[Row]:
        """What a traced step read is exact, and stands before what Keras's means give.

        Not so if a replay went another way than the program.
        """
        sources: dict[tuple[Any, ...], dict[Any, int]] = defaultdict(dict)
        rows = []
        for step, epoch, said in self._readings:
            if said["kind"] in ("loss", "scalar"):
                # A second loss or optimizer in one step, as in a GAN, gets a name of its own.
                known = sources[step, epoch, said["name"]]
                number = known.setdefault(said.get("source"), len(known))
                name = f"{said['name']}_{number}" if number else said["name"]
                rows.append((step, epoch, "train", name, said["figures"][0], said["wall_time"]))
        of_keras = [row for rows in self._notes.read("batches", self._batches) for row in rows]
        if "replay_differs" in self._notes.read("recorder", lambda note: note.key):
            told = {row[:4] for row in of_keras}
            rows = [row for row in rows if row[:4] not in told]
        read = {row[:4] for row in rows}
        rows += (row for row in of_keras if row[:4] not in read)
        columns = ("step", "epoch", "split", "name", "value", "wall_time")
        return (dict(zip(columns, row, strict=True)) for row in rows)

    @property
    def has_updates(self) -> bool:
        return any(said["kind"] == "update" for _, _, said in self._readings)

    def column_readings(self) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((step, said) for step, _, said in self._readings if said["kind"] == "columns")

    def name_rows(self) -> Iterator[Row]:
        return ({"variable_id": id_, "name": name} for id_, name in self._names.items())

    def weight_rows(self) -> Iterator[Row]:
        owners = {
            id_: chain for chain, ids in self._notes.read("weights", self._weights) for id_ in ids
        }
        updates = [each for each in self._readings if each.said["kind"] == "update"]
        described = {
            id_: layer_columns(owners.get(id_, ()))
            | {"variable_id": id_, "variable": self._names.get(id_)}
            for id_ in {id_ for _, _, said in updates for id_ in said["variables"]}
        }
        for step, epoch, said in updates:
            figures = said["figures"]
            for at, id_ in enumerate(said["variables"]):
                width = len(figures) // len(said["variables"])
                weight, gradient, update, *after = figures[width * at : width * (at + 1)]
                norms = {"weight_norm": weight, "gradient_norm": gradient / said["scale"]}
                yield {
                    "step": step,
                    "epoch": epoch,
                    **described[id_],
                    **norms,
                    "update_norm": update,
                    "new_norm": after[0] if after else None,
                    "wall_time": said["wall_time"],
                }

    def _epoch(self, step: int) -> int | None:
        at = bisect.bisect_right(self._starts, step)
        return self._epochs[self._starts[at - 1]] if at else None

    def _reading(self, note: Note) -> Reading:
        said, (way, number) = note.said | {"wall_time": note.wall_time}, note.key.split()
        said["figures"] = [float(each) for each in said["figures"]]
        if way == "step":
            return Reading(int(number), self._epoch(int(number)), said)
        op, step = self._counter.nth_of_set(set_of(note.event_id), max(int(number), 1) - 1)
        if op.stack.keras_loop != "fit":
            return Reading(step, None, said)
        return Reading(step + said["batch"], self._epoch(step), said)

    def _batches(self, note: Note) -> list[tuple[Any, ...]]:
        said = note.said
        return [
            (int(step), self._epoch(step), note.key, name, float(value), note.wall_time)
            for name, values in said["values"].items()
            for step, value in zip(said["steps"], values, strict=True)
            if value is not None
        ]

    def _weights(self, note: Note) -> tuple[Chain, list[int]]:
        return self._code.chain(note.key), list(map(int, note.said))

    def _path(self, note: Note) -> str:
        return "/".join(self._renamed.get(part, part) for part in note.text.split("/"))

    def _outputs(self, note: Note, flow: GraphFlow) -> list[Noted]:
        said, chain = note.said, self._code.chain(note.key)
        found: list[tuple[Op | EagerOp, int] | None]
        if "graph" in said:
            graph = self._graphs.by_id[said["graph"]]
            found = [flow.source(graph, name) for name in said["tensors"]]
            found = found if _may_run(graph) else []
        else:
            found = list(map(self._eager_output, said["tensors"]))
        return [Noted(chain, at, *output) for at, output in enumerate(found) if output]

    def _eager_output(self, tf_id: int) -> tuple[Op | EagerOp, int] | None:
        eager = self._eager
        for at in np.flatnonzero(eager.out_tf_ids == tf_id)[:1]:
            return eager.executions.op_at(eager.out_rows[at]), int(eager.out_slots[at])
        return None


def _may_run(graph: Graph) -> bool:
    """Keras builds graphs only to learn shapes."""
    return "scratch_graph" not in (graph.root.name or "")
