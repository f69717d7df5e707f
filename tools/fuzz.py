"""Fuzz a reader with atheris: `python -m tools.fuzz framing|decoding|tensor SECONDS`.

It needs `pip install atheris`. An input that fails is written to tests/reliability/found/, where
test_fuzzing.py replays it.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tfdbg_sql"]):
    from tests import scenarios, wire
    from tests.reliability.fuzzing import CHECKS
    from tfdbg_sql.dump.messages import DebugEvent

FOUND = Path(__file__).parent.parent / "tests" / "reliability" / "found"
SEED_DUMPS = ("dtypes_graph", "dtypes_eager", "log_of_zero", "log_of_zero_curt", "shape_rank7")


def seeds(target: str, dumps: Path) -> Iterator[bytes]:
    """Pieces of real dumps, in the form that the target takes."""
    for path in (path for name in SEED_DUMPS for path in (dumps / name).iterdir()):
        payloads = list(wire.payloads(path.read_bytes()))
        for pair in zip(payloads[::7], payloads[1::7], strict=False):
            event = DebugEvent.FromString(pair[0])
            if target == "tensor":
                protos = [event.graph_execution_trace.tensor_proto, *event.execution.tensor_protos]
                yield from (proto.SerializeToString() for proto in protos)
            elif target == "decoding":
                yield b"\xfe\xfe".join([*pair, pair[0]])
            else:
                yield b"\0\x40\1\0" + b"\xfe\1".join(payload[:40] for payload in pair)


def main() -> None:
    target, seconds = sys.argv[1:]
    corpus = Path(tempfile.gettempdir(), f"tfdbg-sql-fuzz-{target}")  # Grows from run to run.
    if not corpus.exists():
        with tempfile.TemporaryDirectory() as scratch:
            chosen = set(seeds(target, scenarios.unpack(scratch)))
        corpus.mkdir()
        for number, seed in enumerate(sorted(chosen)):
            (corpus / f"seed-{number}").write_bytes(seed)
    FOUND.mkdir(exist_ok=True)
    flags = [f"-max_total_time={seconds}", "-max_len=2048", f"-artifact_prefix={FOUND}/{target}-"]
    atheris.Setup([sys.argv[0], str(corpus), "-timeout=60", *flags], CHECKS[target])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
