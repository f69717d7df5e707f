"""The rows of a run's layers, scalars and weights, from what the recorder noted."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import LOST_FRAME, Code
from tfdbg_sql.model.eager_flow import EagerFlow
from tfdbg_sql.model.edges import BY_SCOPE, RECORDED
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graphs, Op, split_tensor_name
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps
from tfdbg_sql.model.layers import Chain, layer_columns, renumber
from tfdbg_sql.model.notes import Note, Notes
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import Row

_LAST_STEP = 2**63 - 1
_NOT_TRAINING = {"evaluate", "predict", "test_on_batch", "predict_on_batch"}


class Reading(NamedTuple):
    step: int
    epoch: int | None
    said: dict[str, Any]


class Training:
    """Making it renumbers the layers, so it comes before any row that names one."""

    def __init__(
        self, notes: Notes, code: Code, graphs: Graphs, eager: EagerFlow, steps: ExecutionSteps
    ) -> None:
        self._notes, self._code, self._graphs = notes, code, graphs
        self._eager, self._steps = eager, steps
        ops: list[Op | EagerOp] = [*filter(_may_run, graphs.ops), *eager.executions.ops]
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
        chains = (chain[:end] for chain in self._chains for end in range(1, len(chain) + 1))
        for position, chain in enumerate(dict.fromkeys(chains)):
            layer = chain[-1]
            made = self._code.made_at.get(layer, LOST_FRAME)
            basis = BY_SCOPE if layer.is_inferred else RECORDED
            place = {"file_path": made.file_path, "line": made.line, "basis": basis}
            yield {"position": position, **layer_columns(chain), "config": layer.config, **place}

    def output_rows(self) -> Iterator[Row]:
        found = (
            each for outputs in self._notes.read("layer_output", self._outputs) for each in outputs
        )
        for chain, position, op, slot in dict.fromkeys(found):
            if chain and not any(f.func in _NOT_TRAINING and f.is_keras for f in op.stack.frames):
                output = {"position": position, "op_id": op.op_id, "output_slot": slot}
                yield layer_columns(chain) | output

    def scalar_rows(self) -> Iterator[Row]:
        """What a traced step read is exact, and stands before what Keras's means give."""
        sources: dict[tuple[Any, ...], dict[Any, int]] = defaultdict(dict)
        rows = []
        for step, epoch, said in self._readings:
            if said["kind"] in ("loss", "scalar"):
                # A second loss or optimizer in one step, as in a GAN, gets a name of its own.
                known = sources[step, epoch, said["name"]]
                number = known.setdefault(said.get("source"), len(known))
                name = f"{said['name']}_{number}" if number else said["name"]
                rows.append((step, epoch, "train", name, said["figures"][0]))
        for batches in self._notes.read("batches", self._batches):
            rows += (r for r in batches if r[2] != "train" or (r[0], r[1], r[3]) not in sources)
        columns = ("step", "epoch", "split", "name", "value")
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
        described = {
            id_: layer_columns(owners.get(id_, ()))
            | {"variable_id": id_, "variable": self._names.get(id_)}
            for id_ in {id_ for _, _, said in self._readings for id_ in said.get("variables", ())}
        }
        for step, epoch, said in self._readings:
            figures = said["figures"]
            for at, id_ in enumerate(said.get("variables", ())):
                weight, gradient, update = figures[3 * at : 3 * at + 3]
                norms = {"weight_norm": weight, "gradient_norm": gradient / said["scale"]}
                yield {
                    "step": step,
                    "epoch": epoch,
                    **described[id_],
                    **norms,
                    "update_norm": update,
                }

    def _epoch(self, step: int) -> int | None:
        at = bisect.bisect_right(self._starts, step)
        return self._epochs[self._starts[at - 1]] if at else None

    def _reading(self, note: Note) -> Reading:
        said, (way, number) = note.said, note.key.split()
        said["figures"] = [float(each) for each in said["figures"]]
        expected = 3 * len(said["variables"]) if said["kind"] == "update" else 1
        if said["kind"] == "columns":
            expected = len(said["figures"]) // 2 * 2
            kind = str if "graph" in said else int
            said["tensors"] = list(map(kind, said["tensors"]))
            said |= {"graph": str(said["graph"])} if "graph" in said else {}
        is_whole = len(said["figures"]) == expected
        if not is_whole or not math.isfinite(1 / said.get("scale", 1)):
            raise ValueError(note.key)
        if way == "step":
            return Reading(int(number), self._epoch(int(number)), said)
        executions = self._steps.executions
        row = int(executions.ids.searchsorted(set_of(note.event_id))) + max(int(number), 1) - 1
        step = int(self._steps.steps[row])
        if executions.op_at(row).stack.keras_loop != "fit":
            return Reading(step, None, said)
        return Reading(step + said["batch"], self._epoch(step), said)

    def _batches(self, note: Note) -> list[tuple[Any, ...]]:
        said = note.said
        return [
            (int(step), self._epoch(step), note.key, name, float(value))
            for name, values in said["values"].items()
            for step, value in zip(said["steps"], values, strict=True)
            if value is not None
        ]

    def _weights(self, note: Note) -> tuple[Chain, list[int]]:
        return self._code.chain(note.key), list(map(int, note.said))

    def _path(self, note: Note) -> str:
        return "/".join(self._renamed.get(part, part) for part in note.text.split("/"))

    def _outputs(self, note: Note) -> list[tuple[Chain, int, Op | EagerOp, int]]:
        said, chain = note.said, self._code.chain(note.key)
        if "graph" in said:
            found = [self._graph_output(said["graph"], name) for name in said["tensors"]]
        else:
            found = list(map(self._eager_output, said["tensors"]))
        return [(chain, at, *output) for at, output in enumerate(found) if output]

    def _graph_output(self, graph_id: str, name: str) -> tuple[Op | EagerOp, int] | None:
        op_name, slot = split_tensor_name(name)
        op = self._graphs.by_id[graph_id].last_named(op_name)
        output = (op, slot) if op and _may_run(op) else None
        while output and output[0].type in traits.ALIAS:  # It has no trace of its own.
            output = output[0].inputs[0]
        return output

    def _eager_output(self, tf_id: int) -> tuple[Op | EagerOp, int] | None:
        eager = self._eager
        for at in np.flatnonzero(eager.out_tf_ids == tf_id)[:1]:
            return eager.executions.op_at(eager.out_rows[at]), int(eager.out_slots[at])
        return None


def _may_run(op: Op) -> bool:
    """Keras builds graphs only to learn shapes."""
    return "scratch_graph" not in (op.graph.root.name or "")
