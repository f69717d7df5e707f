"""Where and when an op ran, as findings and differences say it."""

from collections.abc import Sequence

from tfdbg_sql.query.runner import Row, Runner

PLACE = (
    *("op_type", "op_name", "step", "iteration", "device_name"),
    *("file_path", "line", "code", "tensor_id"),
)
IN_TRAINING = ("layer", "layer_path", "layer_class", "phase", "epoch")


def add_layers(runner: Runner, run: str, places: Sequence[Row]) -> None:
    """From each one's tensor, unless it has them. So a rule of the user's need not select them."""
    ids = [place["tensor_id"] for place in places if isinstance(place["tensor_id"], int)]
    columns, among = ", ".join(IN_TRAINING), ", ".join(map(str, set(ids)))
    sql = f"SELECT tensor_id, {columns} FROM internal.tensors_of($run) WHERE tensor_id IN ({among})"
    found = {row.pop("tensor_id"): row for row in runner.sql(sql, run=run)} if ids else {}
    for place in places:
        known = found.get(place["tensor_id"], {}) if isinstance(place["tensor_id"], int) else {}
        place.update({key: known.get(key) for key in IN_TRAINING if place.get(key) is None})
