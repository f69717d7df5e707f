"""Random ways to cut and to damage a dump, each with what must hold afterwards.

The tests make a few trials of each kind, and tools/reliability.py makes many.
"""

import itertools
import shutil
import struct

from tests import wire
from tests.reliability.rows import differences, digest, scalar


def file_of(dump, kind):
    [path] = dump.glob(f"*.{kind}")
    return path


def record_starts(data):
    """Where each whole record begins, and where the last ends."""
    return list(itertools.accumulate((len(p) + 16 for p in wire.payloads(data)), initial=0))


def contents(dump):
    return {p.relative_to(dump): p.read_bytes() for p in sorted(dump.rglob("*")) if p.is_file()}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def snapshots(dump, count, blocks=("execution", "graph_execution_traces")):
    """The files as they stood at `count` moments while the program ran, and then at its end.

    Those of the kinds in `blocks` reach the disk 4,096 bytes at a time.
    """
    files = contents(dump)
    times = {
        name: [struct.unpack_from("<d", payload, 1)[0] for payload in wire.payloads(data)]
        for name, data in files.items()
    }
    moments = sorted(t for name in files if name.suffix[1:] in blocks for t in times[name])
    moments = moments or [0.0]
    for stage in range(1, count + 1):
        moment, so_far = moments[stage * len(moments) // (count + 1)], {}
        for name, data in files.items():
            size = record_starts(data)[sum(time <= moment for time in times[name])]
            so_far[name] = data[: size - size % 4096 if name.suffix[1:] in blocks else size]
        yield so_far
    yield files


def follow_trial(warehouse, dump, folder, count):
    """The explanations that are given as the dump grows, with a pause after each stage."""
    updates, told = warehouse.follow(folder, interval=0.002), []
    for files in snapshots(dump, count):
        write(folder, files)
        told += next(updates).explanations + next(updates).explanations
    return told


def split_trial(warehouses, files, expected, folder, random, stages=3):
    """Let each file grow on its own, from not being there. Returns the tables that differ."""

    def cut(size):
        return random.choice([-1, 0, random.randint(0, 30), size, *[random.randint(0, size)] * 4])

    sizes = {name: sorted(cut(len(data)) for _ in range(stages)) for name, data in files.items()}
    warehouse = warehouses.new()
    for stage in range(stages):
        so_far = {n: data[: sizes[n][stage]] for n, data in files.items() if sizes[n][stage] >= 0}
        if so_far:
            warehouse.ingest(write(folder, so_far))
    warehouse.ingest(write(folder, files))
    found = differences(digest(warehouse), expected)
    warehouse.path.unlink()
    shutil.rmtree(folder)
    return found


def damaged(data, random):
    """The bytes after one mishap, and how many records at most it may cost."""
    starts = record_starts(data)
    at = random.randrange(starts[-1])
    count = min(random.choice([1, 7, 100, 4096]), starts[-1] - at)
    how = random.choice(["flip", "zero", "noise", "insert", "remove"])
    count = {"flip": 1, "insert": 0}.get(how, count)
    new = {
        "flip": bytes([data[at] ^ 1 << random.randrange(8)]),
        "zero": bytes(count),
        "noise": random.randbytes(count),
        "insert": random.randbytes(random.randint(1, 300)),
        "remove": b"",
    }[how]
    reach = at + max(count, 1)
    hit = sum(start < reach and end > at for start, end in itertools.pairwise(starts))
    if how == "remove":  # A record that lacks bytes may then reach to the end, like a torn one.
        after = min(start for start in starts if start > at)
        if after + 12 > len(data) - count:
            hit = sum(end > at for end in starts)
    return data[:at] + new + data[at + count :], hit


def damage_trial(warehouses, files, folder, random):
    """Damage one file. Only the records hit may be lost, and a problem row must tell of it."""
    name = random.choice([name for name, data in files.items() if len(record_starts(data)) > 1])
    data, hit = damaged(files[name], random)
    warehouse = warehouses.new()
    warehouse.ingest(write(folder, {**files, name: data}))
    there = f"file = '{folder / name}'"
    kept = scalar(warehouse, f"SELECT records_consumed FROM internal.ledger WHERE {there}")
    told = scalar(warehouse, f"SELECT count(*) FROM ingest_problems WHERE {there}")
    lost = len(record_starts(files[name])) - 1 - kept
    assert 0 <= lost <= hit, (name, lost, hit)
    # Nothing can tell that whole records were cut out.
    assert told or not lost or record_starts(data)[-1] == len(data), (name, lost)
    assert scalar(warehouse, "SELECT count(*) FROM runs WHERE status <> 'complete'") == 0
    before = digest(warehouse)
    warehouse.ingest(folder)
    assert not differences(digest(warehouse), before)
    warehouse.path.unlink()
    shutil.rmtree(folder)
