"""Changes the recorder's notes by a recipe, and asks all that must still get an answer."""

import copy
import io
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import duckdb
import numpy as np

from tests import commands, wire
from tests.reliability.trials import file_of
from tfdbg_sql import TfdbgSqlError, Warehouse
from tfdbg_sql.dump.messages import DebugEvent

EDIT_BYTES = 5
_ODD = {
    bool: [True, False],
    int: [0, -1, 1, 2, 7, 1000, 2**31 - 1, 2**31, -(2**31), 2**53, 2**63 - 1, -(2**63), 2**64],
    float: [0.0, -1.0, 5e-324, 1e-200, 1e200, 1.7e308, -1.7e308, math.nan, math.inf, -math.inf],
    str: ["", " ", "x", "0", "-1", "9" * 30, "²", "nan", "a/b:1", "'{}[/]\\", "\0", "\n", "\ud800"],
    list: [[], [None], [[]], [0], ["x"]],
    dict: [{}, {"": None}, {"x": []}],
}
_ANY = [None, *(value for values in _ODD.values() for value in values)]
_ARRAYS = [
    np.ravel,
    np.transpose,
    lambda array: array[None],
    lambda array: np.atleast_1d(array)[:0],
    lambda array: np.atleast_1d(array)[:1],
    lambda array: np.empty((*array.shape, 0), array.dtype),
    lambda array: np.zeros((), array.dtype),
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, np.inf),
    *(lambda array, to=to: np.ones(array.shape, to) for to in ("?", "u8", "c8", "g", "S3", "i,f")),
]


def record_noted(folder):
    root = Path(__file__).parents[2]
    program = [sys.executable, "-m", "tests.reliability.programs.noted", folder]
    subprocess.run(program, cwd=root, check=True, capture_output=True)


def events_of(dump, kind):
    return list(map(DebugEvent.FromString, wire.payloads(file_of(dump, kind).read_bytes())))


def write_events(dump, kind, events):
    records = (wire.record(event.SerializeToString()) for event in events)
    file_of(dump, kind).write_bytes(b"".join(records))


class Trials:
    """Each dump is a baseline in a warehouse of its own, of which each trial takes a copy."""

    def __init__(self, dumps, folder):
        self._dumps, self._folder = dumps, folder

    def __call__(self, recipe):
        """The first byte picks a dump, the second some questions, and each five more an edit."""
        dumps = sorted(self._dumps.iterdir())
        edits = [recipe[at : at + EDIT_BYTES] for at in range(2, len(recipe) - 4, EDIT_BYTES)]
        name = dumps[sum(recipe[:1]) % len(dumps)].name
        self.run(name, lambda events: _garble(events, edits), sum(recipe[1:2]))

    def run(self, name, change, share=1):
        """`change` is given the events of the graphs file. Returns the errors of the ingest."""
        with tempfile.TemporaryDirectory() as scratch:
            dump = shutil.copytree(self._dumps / name, Path(scratch, "run"))
            change(events := events_of(dump, "graphs"))
            write_events(dump, "graphs", events)
            [metadata] = events_of(dump, "metadata")
            metadata.debug_metadata.tfdbg_run_id = b"another"
            write_events(dump, "metadata", [metadata])
            warehouse = Warehouse(shutil.copy(self._with_baseline(name), scratch))
            warehouse.ingest(dump)
            return _ask(warehouse, share, Path(scratch, "repro"))

    def _with_baseline(self, name):
        if not (path := self._folder / f"{name}.duckdb").exists():
            Warehouse(path).ingest(self._dumps / name, name="baseline")
        return path


def _ask(warehouse, share, folder):
    """To ask all would take long, so `share` picks among the comparison and the saved queries."""
    for command in ["explain"], ["check"], ["doctor"], *[["diff", "baseline"]] * (share % 4 == 0):
        done = commands.run(warehouse, *command, "run")
        assert done.exit_code < 2, done.stderr
    given = {"run": "run", "baseline": "baseline", "candidate": "run", "op": "MatMul"}
    with warehouse.open(quiet=True) as held:
        whole = "SELECT DISTINCT status, trace_count, execution_count FROM runs"
        assert len(held.sql(whole)) == 1
        # A fault in the search is stored, and not raised.
        faults = held.sql("SELECT DISTINCT facts ->> 'error' FROM internal.origin_links").tuples()
        assert faults == [(None,)], faults
        _unless_refused(held.repro, "run", folder)
        for query in held.queries()[share % 16 :: 16]:
            params = {p.name: given[p.name] for p in query.params if p.name in given}
            _unless_refused(held.query, query.name, **params)
        return held.sql("SELECT message FROM ingest_problems WHERE severity = 'error'").tuples()


def _unless_refused(question, /, *arguments, **params):
    try:
        question(*arguments, **params)
    except TfdbgSqlError as error:
        if isinstance(error.__cause__, duckdb.Error):
            raise


def _garble(events, edits):
    by_kind = defaultdict(list)
    for event in events:
        if event.HasField("annotation"):
            by_kind[event.annotation.kind].append(event)
    for kind, nth, part, place, how in edits:
        notes = by_kind[sorted(by_kind)[kind % len(by_kind)]]
        # Some faults show only if all the losses, say, are odd.
        for event in notes[nth % 3 :: 1 + nth % 2] if nth >= 192 else [notes[nth % len(notes)]]:
            note, other = event.annotation, notes[place % len(notes)].annotation
            match part % 16:
                case 0:
                    note.kind = b"of a later release"
                case 1:
                    note.key = other.key
                case 2:
                    note.value = other.value
                case 3:
                    event.wall_time = _ODD[float][how % len(_ODD[float])]
                case 4 | 5:
                    note.key = _changed_text(note.key, place, how)
                case 6 | 7 | 8 | 9 if note.data:
                    note.data = _changed_arrays(note.data, place, how)
                case _:
                    note.value = _changed_text(note.value, place, how)


def _changed_text(text, place, how):
    """With one value of its JSON changed, or else one number or the text between two."""
    try:
        return json.dumps(_changed([json.loads(text)], place, how)[0]).encode()
    except (ValueError, IndexError):
        parts = re.split(r"([0-9]+)", text.decode())
        parts[1::2] = map(int, parts[1::2])
        return "".join(map(str, _changed(parts, place, how))).encode(errors="replace")


def _changed(tree, place, how):
    places = list(_places(tree))
    parent, key = places[place % len(places)]
    old = parent[key]
    if how < 16:
        del parent[key]
    elif how < 32 and isinstance(parent, list):
        parent.append(copy.deepcopy(old))
    elif key == "config" and isinstance(old, str):
        parent[key] = _changed_text(old.encode(errors="replace"), place // 2, how).decode()
    else:  # Mostly of the same type, since that gets further.
        alike = [there[at] for there, at in places if type(there[at]) is type(old)]
        choices = _ANY if how < 64 else alike if how < 96 else _ODD.get(type(old), _ANY)
        parent[key] = copy.deepcopy(choices[(how + place) % len(choices)])
    return tree


def _places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from _places(tree[key])


def _changed_arrays(data, place, how):
    arrays, file = list(np.load(io.BytesIO(data)).values()), io.BytesIO()
    for at in range(len(arrays))[place % max(len(arrays), 1) :][:1]:
        arrays[at] = _ARRAYS[how % len(_ARRAYS)](arrays[at])
    np.savez(file, *arrays)
    return file.getvalue()
