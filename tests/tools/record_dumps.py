"""Record dumps with real TensorFlow, and rewrite them so that they can be committed.

    python tests/tools/record_dumps.py GROUP [NAME]... --into DIR [--keras2 PYTHON] [--pack]

GROUP is a table of `tests/programs/recordings.toml`. Each dump lands in DIR/NAME; one that is
there already is recorded again only when it is named. `--pack` then writes the whole group to
`tests/dumps/GROUP.tar.xz`.
"""

import argparse
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

import google_crc32c

from tfdbg_sql.dump.messages import CodeLocation, DebugEvent

TESTS = Path(__file__).resolve().parents[1]
PROGRAMS = TESTS / "programs"
HOST = "trainer"


def checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(payload):
    length = struct.pack("<Q", len(payload))
    return length + checksum(length) + payload + checksum(payload)


def payloads(path):
    data, offset = path.read_bytes(), 0
    while offset < len(data):
        (length,) = struct.unpack_from("<Q", data, offset)
        payload = data[offset + 12 : offset + 12 + length]
        if framed(payload) != data[offset : offset + 16 + length]:
            sys.exit(f"{path} is cut or corrupt at byte {offset}")
        yield payload
        offset += 16 + length


def library_folders(python):
    """Where this Python keeps its libraries, and the neutral name of each place."""
    script = "import json, sysconfig; print(json.dumps(sysconfig.get_paths()))"
    paths = json.loads(subprocess.check_output([python, "-c", script]))
    version = Path(paths["stdlib"]).name
    return {
        paths["purelib"]: f"/venv/lib/{version}/site-packages",
        paths["stdlib"]: f"/usr/lib/{version}",
    }


def neutral(payload, folders, project):
    """A record without this machine's names, and without source text that we did not write."""
    event = DebugEvent.FromString(payload)
    if event.HasField("source_file"):
        source = event.source_file
        path = source.file_path.decode()
        for real, shown in folders.items():
            if path.startswith(real + "/"):
                path = shown + path.removeprefix(real)
                break
        source.file_path, source.host_name = path.encode(), HOST.encode()
        if not path.startswith(project + "/"):
            del source.lines[:]
        return event.SerializeToString()
    for kind in ("graph_op_creation", "execution"):
        if event.HasField(kind) and (op := getattr(event, kind)).code_location:
            location = CodeLocation.FromString(op.code_location)
            location.host_name = HOST.encode()
            op.code_location = location.SerializeToString()
            return event.SerializeToString()
    return payload


def record(destination, python, run, project="/project"):
    """Run `PROGRAM ARG...` as if its folder were `project`, giving it a dump folder first."""
    program, *arguments = run.split()
    program = (PROGRAMS / program).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        dump = Path(scratch, "dump")
        settings = {
            "TMPDIR": scratch,
            "TF_CPP_MIN_LOG_LEVEL": "2",
            "TF_ENABLE_ONEDNN_OPTS": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        subprocess.run([python, program, dump, *arguments], env=os.environ | settings, check=True)
        folders = {**library_folders(python), str(program.parent): project, scratch: "/tmp"}
        private = {*folders, str(Path.home()), str(TESTS.parent)} - {*folders.values()}
        cleaned = Path(scratch, "cleaned")
        cleaned.mkdir()
        for path in dump.iterdir():
            data = b"".join(framed(neutral(p, folders, project)) for p in payloads(path))
            if leaks := [folder for folder in private if f"{folder}/".encode() in data]:
                sys.exit(f"{path.name} of {destination.name} still names {leaks}")
            (cleaned / path.name.replace(f".{socket.gethostname()}.", f".{HOST}.")).write_bytes(
                data
            )
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(cleaned, destination)


def pack(archive_path, root, names):
    def anonymous(member):
        return member.replace(mtime=0, mode=0o644, uid=0, gid=0, uname="", gname="", deep=False)

    files = [path for name in names for path in sorted((root / name).iterdir())]
    with tarfile.open(archive_path, "w:xz") as archive:
        # Files of one kind resemble each other, so they compress best side by side.
        for path in sorted(files, key=lambda path: path.suffix):
            archive.add(path, path.relative_to(root), filter=anonymous)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("group")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--into", type=Path, required=True)
    parser.add_argument("--keras2", help="a Python with TensorFlow 2.15")
    parser.add_argument("--pack", action="store_true")
    options = parser.parse_args()
    group = tomllib.loads((PROGRAMS / "recordings.toml").read_text())[options.group]
    missing = [name for name in group if not (options.into / name).exists()]
    for name in options.names or missing:
        python = options.keras2 if name.endswith("_keras2") else sys.executable
        if python is None:
            parser.error(f"{name} needs --keras2")
        recipe = group[name] if isinstance(group[name], dict) else {"run": group[name]}
        print("Recording", name, flush=True)
        record(options.into / name, python, **recipe)
    if options.pack:
        pack(TESTS / "dumps" / f"{options.group}.tar.xz", options.into, group)


if __name__ == "__main__":
    main()
