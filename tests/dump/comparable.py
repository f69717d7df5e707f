"""All that was decoded from a chunk, as plain values that compare equal where it is the same."""

from tfdbg_sql.dump.executions import Interned, Lists
from tfdbg_sql.dump.tensor_batch import Tensors


def comparable(decoded):
    traces = decoded.traces
    executions = vars(decoded.executions) if decoded.executions else {}
    return {
        "offsets": traces.offsets.tolist(),
        "times": traces.wall_times.tobytes(),
        "heads": [traces.heads[code] for code in traces.head_codes],
        "tensors": _plain(traces.tensors),
        "executions": {name: _plain(value) for name, value in executions.items()},
        "events": [(event.offset, event.kind) for event in decoded.events],
        "problems": decoded.problems,
    }


def _plain(value):
    match value:
        case Interned(codes, distinct):
            return [distinct[code] for code in codes]
        case Lists(counts, values):
            return counts.tolist(), values.tolist()
        case Tensors(health, blobs, raw):
            return (
                {name: repr(values.to_pylist()) for name, values in health.items()},
                {id_: blob() if callable(blob) else bytes(blob) for id_, blob in blobs.items()},
                sorted(raw),
            )
    return value.tobytes()
