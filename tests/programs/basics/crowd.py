"""Spreads a killed run's dump over three folders that each hold three runs. Usage: crowd.py DUMP

This is what a job of three processes leaves when it is started three times and records next to
nothing: the same file names and run ids in every folder, and nearly every file empty.
"""

import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.debug_event_pb2 import DebugEvent

STARTS = {1700000003: "aaaa0001", 1700000010: "bbbb0002", 1700000300: "cccc0003"}
KINDS = ["execution", "graph_execution_traces", "graphs", "source_files", "stack_frames"]

dump = Path(sys.argv[1])
killed = {path.suffix[1:]: path for path in dump.iterdir()}
for number, process in enumerate(["agent", "manager", "worker"], 1):
    (dump / process).mkdir()
    for second, run_id in STARTS.items():
        prefix = dump / process / f"tfdbg_events.{second}.my-laptop.home.local"
        metadata = {
            "tensorflow_version": "2.13.0",
            "file_version": "debug.Event:1",
            "tfdbg_run_id": run_id,
        }
        event = DebugEvent(wall_time=second + number / 10, debug_metadata=metadata)
        with tf.io.TFRecordWriter(f"{prefix}.metadata") as writer:
            writer.write(event.SerializeToString())
        for kind in KINDS:
            Path(f"{prefix}.{kind}").touch()
for kind, path in killed.items():
    if kind in ("source_files", "stack_frames"):
        path.replace(min(dump.glob(f"agent/*.{kind}")))
    else:
        path.unlink()
