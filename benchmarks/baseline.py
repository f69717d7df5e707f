"""What we are measured against.

usage: baseline.py reader|checksum DUMP

reader    TensorFlow's own reader looks for non-finite tensors, as TensorBoard has it do.
checksum  Only reads the files and takes their CRC-32C: no ingest can be quicker.
"""

import sys
from pathlib import Path


def reader(dump: str) -> None:
    import numpy as np
    from tensorflow.python.debug.lib import debug_events_monitors, debug_events_reader

    with debug_events_reader.DebugDataReader(dump) as events:
        if "tensors" not in Path(dump).name:
            monitor = debug_events_monitors.InfNanMonitor(events, limit=1000)
            events.update()
            print(len(monitor.alerts()), "alerts")
            return
        events.update()  # With a monitor, it deadlocks on FULL_TENSOR.
        alerts = 0
        for digest in events.graph_execution_traces(digest=True):
            alerts += not np.isfinite(events.graph_execution_trace_to_tensor_value(digest)).all()
        print(alerts, "alerts")


def checksum(dump: str) -> None:
    import google_crc32c

    for path in Path(dump).rglob("tfdbg_events.*"):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                google_crc32c.value(block)


if __name__ == "__main__":
    {"reader": reader, "checksum": checksum}[sys.argv[1]](sys.argv[2])
