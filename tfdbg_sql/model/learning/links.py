"""Writes the links of a learner, for a run that has gradients and the sizes of its values."""

import json
from collections.abc import Iterator
from itertools import chain

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.learning import cuts, modes, roles
from tfdbg_sql.model.learning.criteria import criteria
from tfdbg_sql.model.learning.flow import Flow, Forms
from tfdbg_sql.model.learning.network import Network
from tfdbg_sql.model.learning.parts import Parts, traced
from tfdbg_sql.model.learning.products import products
from tfdbg_sql.model.matching.signals import Lesson
from tfdbg_sql.model.notes import Note, Notes
from tfdbg_sql.model.training import Training
from tfdbg_sql.store.rows import Row, RunTables

_NOTED_ROLES = ("frozen", "optimizer", "larger_array")
_DETAILS = {"step": int, "rows": int, "holds_batch": bool, "was": str, "now": str}
_ROLE = dict.fromkeys(("role", "part_id", "other_part_id", "variable_id", "name", "details"))


def link_learning(
    run: RunTables, dataflow: Dataflow, lanes: Numbers, code: Code, notes: Notes, training: Training
) -> Lesson:
    parts = Parts(code)
    role_rows = [row for role in _NOTED_ROLES for row in _noted(role, notes, parts)]
    every_op = (dataflow.graphs.ops, dataflow.eager.executions.ops)
    if has_gradients := any(op.is_gradient for ops in every_op for op in ops):
        _fill(run, "series_links", f"output_series({run.run_id})")
    if not (has_gradients and (forms := _forms(run))):
        _write_parts(run, parts, role_rows)
        return Lesson()
    flow = Flow(dataflow, lanes, forms)
    writes = (e for e in dataflow.accesses if e.access == "write" and e.op.type not in traits.GAP)
    network = Network(flow, notes, {each.variable_id for each in writes if not each.is_initial})
    compared = criteria(network)
    penalties = list(roles.of_penalties(network, compared))
    uses = list(modes.of_modes(network, compared))
    for penalty in penalties:  # It is edited where its layer is made.
        parts.of_output(penalty.part, at=roles.penalised(penalty.part, network))
    for use in (each for each in uses if each.role not in ("dropout", "norm")):
        parts.of_output(
            use.part, line=modes.line_of_flag(use.part.op.stack, use.role != "idle_norm")
        )
    run.insert("product_links", parts.rows_of(products(network)))
    run.insert("criterion_links", parts.rows_of(compared))
    found = chain(
        roles.of_outputs(network, compared),
        roles.of_metrics(network),
        roles.of_batches(network, compared),
        penalties,
        () if training.has_updates else roles.of_updates(network),
        cuts.of_cuts(network, compared),
        uses,
    )
    role_rows += parts.rows_of(dict.fromkeys(found))
    role_rows += _idle_dropouts(network, flow, code, notes, parts)
    role_rows += _makings(network, dataflow, parts)
    run.insert("column_links", _column_rows(flow, training, parts))
    _write_parts(run, parts, role_rows)
    _fill(run, "figure_links", f"part_figures({run.run_id})")
    _fill(run, "progress_links", f"progress({run.run_id}, {network.is_adversarial})")
    labels = (each.target_part for each in compared if each.has_labels and each.is_in_training)
    targets = dict.fromkeys(map(traced, filter(None, map(network.entry_of, labels))))
    trained = frozenset(each.op for each in network.in_training)
    return Lesson(trained, tuple((each.op, each.slot) for each in targets))


def _fill(run: RunTables, table: str, query: str) -> None:
    columns = f"{run.run_id} AS run_id, *"
    run.sql(f"INSERT INTO internal.{table} BY NAME SELECT {columns} FROM internal.{query}")


def _forms(run: RunTables) -> Forms:
    """Empty unless the run has the sizes of its values, without which no cause can be told."""
    rows = run.rows("op_id, output_slot, lane, element_count, is_float, peak", "series_links")
    return {row[:3]: row[3:5] for row in rows} if any(row[5] is not None for row in rows) else {}


def _noted(role: str, notes: Notes, parts: Parts) -> Iterator[Row]:
    def row(note: Note) -> Row:
        said = note.said
        part_id = parts.of_stack(said.pop("stack")) if "stack" in said else None
        details = {key: kind(said[key]) for key, kind in _DETAILS.items() if key in said}
        return {"role": role, "part_id": part_id, "name": note.key, "details": json.dumps(details)}

    return notes.read(role, row)


def _idle_dropouts(
    network: Network, flow: Flow, code: Code, notes: Notes, parts: Parts
) -> Iterator[Row]:
    def idle(note: Note) -> list[Row]:
        returned = ((code.chain(note.key), output) for output in flow.named(note.said))
        return [
            {
                "role": "idle_dropout",
                "part_id": parts.of_layer(layers, modes.line_of_flag(output.op.stack, is_on=False)),
            }
            for layers, output in modes.idle_dropouts(network, returned)
        ]

    return chain.from_iterable(notes.read("layer_output", idle))


def _makings(network: Network, dataflow: Dataflow, parts: Parts) -> Iterator[Row]:
    weights = {weight.variable_id for weight, _ in network.products.values()}
    made = {each.variable_id: each.op for each in dataflow.accesses if each.access == "create"}
    for id_, op in made.items():
        if id_ in weights and (part_id := parts.of_making(op.stack)) is not None:
            yield {"role": "made", "part_id": part_id, "variable_id": id_}


def _column_rows(flow: Flow, training: Training, parts: Parts) -> Iterator[Row]:
    for step, said in training.column_readings():
        for output in flow.named(said):
            if (part_id := parts.ids.get(traced(output))) is not None:
                count, figures = len(said["figures"]) // 2, said["figures"]
                columns = {"means": figures[:count], "mean_squares": figures[count:]}
                yield {"part_id": part_id, "step": step, **columns}


def _write_parts(run: RunTables, parts: Parts, role_rows: list[Row]) -> None:
    run.insert("role_links", [_ROLE | row for row in role_rows])
    run.insert("part_links", parts.rows)
