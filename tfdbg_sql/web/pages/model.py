"""A run's model, and one layer of it."""

import json
from functools import partial
from itertools import accumulate

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.layer_map import MEASURES
from tfdbg_sql.report.html.model_graph import tree
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.moment import moment
from tfdbg_sql.web.pages.page import Data, Page, paged
from tfdbg_sql.web.request_context import NotFoundError, RequestContext

_MAP_ROWS = 200
_LAYER_STRETCHES = 120
# Models that are made one after another, as for cross-validation, may have the same paths.
_LAYERS = (
    "SELECT DISTINCT ON (layer_path) layer, layer_path, layer_class, file_path, line, basis "
    "FROM layers WHERE run = $run ORDER BY position"
)


def model(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    name = run["name"]
    layers = [row for part in tree(context.sql(_LAYERS, run=name)) for row in part.layers()]
    time = moment(context, address, name)
    health = partial(context.query, "layer_health", run=name, split=time["split"])
    words = (address.text("search") or "").lower().split()
    found = [row for row in layers if all(word in _searched(row) for word in words)]
    measure = address.choice("measure", MEASURES) if time["split"] == "train" else "output_size"

    def graph() -> Data:
        at_step = {"first_step": time["step"], "last_step": time["step"]}
        edges = context.query("layer_edges", run=name, split=time["split"])
        idle = _idle(context, name, time["split"], layers, edges)
        idle = [path for path in idle if path != time["origin"].get("layer_path")]
        return {"edges": edges, "health": health(**at_step), "idle": idle}

    def layer_map() -> Data:
        def fetch(top: int, skip: int) -> list[Row]:
            return [row | {"match_count": len(found)} for row in found[skip : skip + top]]

        listed = paged(fetch, address.page, _MAP_ROWS)
        paths = {row["layer_path"] for row in listed["rows"]}
        cells = [row for row in health(**_zoom(address)) if row["layer_path"] in paths]
        return {"measure": measure, **listed, "cells": cells}

    matches = [row["layer_path"] for row in found] if words else []
    data = {"run": run, "layers": layers, "step": time["step"], "split": time["split"]}
    panels = {"graph": graph, "layer_map": layer_map} if layers else {}
    return Page("model.html", data, panels, extra=time | {"matches": matches})


def layer(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    name, path = run["name"], address.text("path")
    which = {"run": name, "path": path}
    rows = context.sql("FROM layers WHERE run = $run AND layer_path = $path", **which)
    if not rows:
        raise NotFoundError(f"run {name} has no layer {path}; pick one from its model")
    time = moment(context, address, name)
    at_step = which | {"step": time["step"], "split": time["split"]}
    around = "FROM internal.source_around($run, $file_path, $line, p_reach := 2)"
    place = {key: rows[0][key] for key in ("file_path", "line")}
    data = {
        "run": run,
        "layer": rows[0] | {"config": json.loads(rows[0]["config"] or "{}")},
        "step": time["step"],
        "split": time["split"],
        "source": context.lookup(around, run=name, **place),
        "outputs": context.lookup(
            "SELECT * FROM internal.layer_tensors($run, $split) "
            "WHERE layer_path = $path AND step = $step ORDER BY tensor_id LIMIT 20",
            **at_step,
        ),
        "weights": context.sql(
            "SELECT variable, layer_path, weight_norm, gradient_norm, update_norm "
            "FROM weight_steps WHERE run = $run AND step = $step AND $split = 'train' "
            "AND starts_with(layer_path || '/', $path || '/') ORDER BY variable_id",
            **at_step,
        ),
        "steps": context.query(
            "layer_health",
            run=name,
            split=time["split"],
            layer_path=path,
            stretches=_LAYER_STRETCHES,
            **_zoom(address),
        ),
    }
    data["logits"] = [] if data["outputs"] else _logits(context, address, at_step)
    filters = {"layer_path": path, "step": time["step"], "gradients": not address.flag("forward")}
    fetch = partial(context.query, "list_tensors", run=name, function=time["function"], **filters)
    data["tensors"] = paged(fetch, address.page, 50)
    updated = {row["variable"] for row in data["weights"]}
    read = context.lookup("FROM internal.layer_variables($run, $path)", **which)
    data["other_variables"] = [row["variable"] for row in read if row["variable"] not in updated]
    extra = {"layers": context.lookup(_LAYERS, run=name)}
    return Page("layer.html", data, extra=time | extra)


def _idle(
    context: RequestContext, run: str, split: str | None, layers: list[Row], edges: list[Row]
) -> list[str]:
    """The layers that no edge touches since they return their input, as Dropout in validation."""
    ends = {edge[key] or "" for edge in edges for key in ("source_path", "layer_path")}
    touched = {path for end in ends for path in accumulate(end.split("/"), "{}/{}".format)}
    loose = {row["layer_path"] for row in layers} - touched
    if not loose:
        return []
    rows = context.lookup("FROM internal.passing_layers($run, $split)", run=run, split=split)
    return [row["layer_path"] for row in rows if row["layer_path"] in loose]


def _logits(context: RequestContext, address: Address, at_step: Data) -> list[Row]:
    """What stands for an output that was not computed: in the step, and those zoomed in on."""
    return context.lookup(
        "FROM internal.layer_logits($run, $split) WHERE returning_path = $path "
        "AND (step = $step OR step BETWEEN $first_step AND $last_step) "
        f"ORDER BY step <> $step, step, tensor_id LIMIT {_LAYER_STRETCHES}",
        **at_step | _zoom(address),
    )


def _searched(layer: Row) -> str:
    """A model's name is in every path, so it counts only for the model."""
    path = layer["layer_path"]
    return f"{path.partition('/')[2] or path} {layer['layer_class']}".lower()


def _zoom(address: Address) -> Data:
    return {name: address.integer(name) for name in ("first_step", "last_step")}
