"""A note of the recorder's that is intact but makes no sense costs only itself."""

import io
import json
import zipfile

import numpy as np
import pytest

from tests.reliability.garbling import events_of, write_events
from tests.reliability.rows import problems
from tfdbg_sql.dump.messages import DebugEvent
from tfdbg_sql.dump.note_shapes import arrays_in, fault_of

LAYER = {"name": "a", "class": "A", "is_named": True, "parts": [], "stack": [], "config": "{}"}
CALL = {"name": "f", "inputs": ["x:0"], "graph_ids": [None], "runs": True, "unused": []}
FUNCTION = {"arguments": [], "results": ["x:0"], "calls": [CALL]}
LOSS = {"kind": "loss", "batch": 0, "figures": [float("nan")], "name": "loss", "source": 1}
UPDATE = {"kind": "update", "batch": 0, "figures": [1, 2, -np.inf], "variables": [1], "scale": 1}
BATCH = {"role": "batch", "nth": 0, "names": ["input_0"], "dtypes": ["float64"], "positions": [1]}
OP = BATCH | {"role": "op", "type": "Log", "arguments": {"x": None}, "attributes": {}}


def npz(*arrays, save=np.savez):
    save(file := io.BytesIO(), *arrays)
    return file.getvalue()


def npz_that_claims(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, archive.open("a", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    return file.getvalue()


def event(kind, key, said, data=None):
    value = said if isinstance(said, str) else json.dumps(said)
    texts = {"kind": kind.encode(), "key": key.encode(), "value": value.encode()}
    data = data or (npz(np.ones(1)) if kind == "evidence" else b"")
    return DebugEvent(wall_time=1, annotation={**texts, "data": data})


# The kind and key of a note, a value that fits, and one that does not.
PAIRS = [
    ("ops", "g", [], "[{"),
    ("ops", "g", [], "[" * 5000 + "]" * 5000),
    ("eager_op", "Log", {"stack": [], "attributes": {}}, {"stack": [], "attributes": 1}),
    ("function", "g", FUNCTION, FUNCTION | {"results": [None]}),
    ("function", "g", FUNCTION, FUNCTION | {"calls": [CALL | {"graph_ids": [[]]}]}),
    ("layer", "1", LAYER, LAYER | {"config": "[]"}),
    ("layer", "1", LAYER, LAYER | {"name": "\ud800"}),
    ("layer", "1", LAYER, LAYER | {"class": ""}),
    ("layer_output", "1", {"tensors": [1]}, {"tensors": [1], "graph": "g"}),
    ("weights", "1", [1], [2**63]),
    ("reading", "step 1", LOSS, LOSS | {"name": None}),
    ("reading", "step 1", LOSS, LOSS | {"source": []}),
    ("reading", "step 1", LOSS, json.dumps(LOSS).replace("NaN", "1NaN")),
    ("reading", "execution 1", UPDATE, UPDATE | {"batch": 2**63}),
    ("reading", "execution 1", UPDATE, UPDATE | {"scale": 0}),
    ("reading", "execution 1", UPDATE, UPDATE | {"variables": [1, 2]}),
    ("batches", "train", {"steps": [1], "values": {}}, {"steps": [2**64], "values": {}}),
    ("epoch", "0", "1", "9" * 30),
    ("error", "step", "1", "9" * 30),
    ("evidence", "1", BATCH, BATCH | {"positions": ["x"]}),
    ("evidence", "1", BATCH, BATCH | {"names": [], "dtypes": []}),
    ("evidence", "1", OP | {"arguments": {"x": None, "none": None}}, OP | {"attributes": []}),
    ("evidence", "1", OP, OP | {"arguments": {"x": 2**31}}),
]


@pytest.mark.parametrize(("kind", "key", "fit", "unfit"), PAIRS, ids=lambda each: f"{each!s:.12}")
def test_each_kind_has_its_shape(kind, key, fit, unfit):
    assert fault_of(event(kind, key, fit).annotation) is None
    assert "makes no sense" in fault_of(event(kind, key, unfit).annotation)


@pytest.mark.parametrize(
    "data",
    [
        npz(np.ones(1))[:-30],
        npz(np.zeros(10**6), save=np.savez_compressed),
        npz(np.ones(1, "i,f")),
        npz(np.array([None])),
        npz_that_claims((2**40,)),
    ],
    ids=["cut", "compressed", "records", "pickled", "boastful"],
)
def test_arrays_that_the_recorder_would_not_write(data):
    assert "arrays cannot be read" in fault_of(event("evidence", "1", BATCH, data).annotation)


def test_arrays_come_back_as_they_were():
    arrays = [np.arange(6).reshape(2, 3).T, np.ones((0, 2), "f2"), np.array(b"ab"), np.array(True)]
    for given, read in zip(arrays, arrays_in(npz(*arrays)), strict=True):
        np.testing.assert_array_equal(read, given, strict=True)


def test_one_that_does_not_fit_is_told_of_and_kept_unread(empty, dump):
    unfit, of_a_later_release = event("ops", "g", "[{"), event("news", "g", "[{")
    write_events(dump, "graphs", [unfit, of_a_later_release, *events_of(dump, "graphs")])
    empty.ingest(dump)

    assert problems(empty) == [("graphs", 0, "unreadable_note")]
    assert empty.sql("SELECT kind FROM annotations").tuples() == [("news",)]
    kept = empty.sql("SELECT payload FROM unknown_events").tuples()
    assert kept == [(unfit.SerializeToString(),)]
    assert empty.explain("log_of_zero").origin.op_type == "Log"


def saying(kind, match, **fields):
    """Sets these fields in each note of the kind whose text has `match`."""

    def change(events):
        notes = [e.annotation for e in events if e.annotation.kind == kind.encode()]
        notes = [note for note in notes if match.encode() in note.value]
        assert notes
        for note in notes:
            data = fields.get("data", note.data)
            said = json.loads(note.value) | {k: v for k, v in fields.items() if k != "data"}
            note.value, note.data = json.dumps(said).encode(), data

    return change


NO_INPUTS = {"names": [], "dtypes": [], "arguments": {}, "data": npz()}
EMPTY = {"data": npz(np.ones((0, 4)), np.ones(0))}
# Each fits its shape, and is odd all the same.
ODD = {
    "a_layer_without_a_name": ("nan_in_fit", saying("layer", "Sequential", name="")),
    "a_rate_beyond_float32": ("eager", saying("reading", "learning_rate", figures=[1e300])),
    "a_loss_with_variables": ("eager", saying("reading", '"loss"', variables=1)),
    "an_op_without_inputs": ("bad_label", saying("evidence", '"op"', **NO_INPUTS)),
    "empty_labels": ("bad_label", saying("evidence", '["float32", "int64"]', **EMPTY)),
}


@pytest.mark.slow
@pytest.mark.parametrize("odd", ODD)
def test_odd_notes_leave_each_question_its_answer(trials, odd):
    assert trials.run(*ODD[odd], share=0) == []
