"""Record dumps with real TensorFlow, and rewrite them so that they can be committed.

    python -m tests.tools.record_dumps GROUP [NAME]... --into DIR [--python 2.15=PYTHON]... [--pack]

GROUP is a table of `tests/programs/recordings.toml`. Each dump lands in DIR/NAME; one that is
there already is recorded again only when it is named. A dump whose recipe names a release of
TensorFlow is left out unless `--python` gives a Python that has it. `--pack` then writes the whole
group to `tests/dumps/GROUP.tar.xz`.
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
from dataclasses import dataclass, field
from pathlib import Path

import google_crc32c

from tfdbg_sql.dump.messages import CodeLocation, DebugEvent

TESTS = Path(__file__).resolve().parents[1]
PROGRAMS = TESTS / "programs"
HOST = "trainer"
HEADER_BYTES = 12
SETTINGS = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}


@dataclass
class Recipe:
    """How one dump is made."""

    # `PROGRAM ARGUMENT...`. The program is given the dump's folder before these arguments.
    run: str
    # The exit status of a program that is meant to fail, or minus the signal that ends it.
    status: int = 0
    # A second program, run afterwards on the same folder.
    then: str | None = None
    # The release that must write the dump, such as "2.15". Without one, the installed release.
    tensorflow: str | None = None
    # The folder in which the dump says that the program stood.
    project: str = "/project"
    # Further dumps: the name of each, and the line that the program prints when its files are in
    # that state. After each line that it prints, such a program waits for a line of input.
    snapshots: dict[str, str] = field(default_factory=dict)

    @property
    def program(self):
        return (PROGRAMS / self.run.split()[0]).resolve()


def read_recipes():
    """The recipes of `recordings.toml`, by group and by the name of the dump."""
    groups = tomllib.loads((PROGRAMS / "recordings.toml").read_text())
    return {
        group: {
            name: Recipe(**recipe) if isinstance(recipe, dict) else Recipe(recipe)
            for name, recipe in recipes.items()
        }
        for group, recipes in groups.items()
    }


def with_snapshots(recipes):
    """Every dump that these recipes make, with the recipe that makes it."""
    return {dump: recipe for name, recipe in recipes.items() for dump in (name, *recipe.snapshots)}


def checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(payload):
    length = struct.pack("<Q", len(payload))
    return length + checksum(length) + payload + checksum(payload)


def payloads(path):
    """The payload of each whole record. A killed program leaves part of another after them."""
    data, offset = path.read_bytes(), 0
    while offset + HEADER_BYTES <= len(data):
        (length,) = struct.unpack_from("<Q", data, offset)
        end = offset + HEADER_BYTES + length + 4
        if end > len(data):
            return
        payload = data[offset + HEADER_BYTES : end - 4]
        if framed(payload) != data[offset:end]:
            sys.exit(f"{path} is corrupt at byte {offset}")
        yield payload
        offset = end


def library_folders(python):
    """Where this Python keeps its libraries, and the neutral name of each place."""
    script = (
        "import importlib.util, json, sysconfig; ours = importlib.util.find_spec('tfdbg_sql'); "
        "print(json.dumps([sysconfig.get_paths(), ours and ours.origin]))"
    )
    paths, ours = json.loads(subprocess.check_output([python, "-c", script], cwd=PROGRAMS))
    version = Path(paths["stdlib"]).name
    packages = f"/venv/lib/{version}/site-packages"
    folders = {paths["purelib"]: packages, paths["stdlib"]: f"/usr/lib/{version}"}
    return folders | ({str(Path(ours).parent): f"{packages}/tfdbg_sql"} if ours else {})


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
    if event.HasField("annotation"):
        for real, shown in folders.items():
            event.annotation.value = event.annotation.value.replace(real.encode(), shown.encode())
        return event.SerializeToString()
    for kind in ("graph_op_creation", "execution"):
        if event.HasField(kind) and (op := getattr(event, kind)).code_location:
            location = CodeLocation.FromString(op.code_location)
            location.host_name = HOST.encode()
            op.code_location = location.SerializeToString()
            return event.SerializeToString()
    return payload


def neutral_file(path, size, folders, project):
    """The first `size` bytes of a file, made neutral. What ended mid-record still does."""
    records = []
    for payload in payloads(path):
        record, original_size = framed(neutral(payload, folders, project)), len(framed(payload))
        if size < original_size:
            return b"".join(records) + record[: min(size, len(record) - 1)]
        records.append(record)
        size -= original_size
    # A record that was never finished cannot be made neutral, so only its header is kept.
    return b"".join(records) + path.read_bytes()[-size:][: min(size, HEADER_BYTES)]


def file_sizes(dump):
    return {path: path.stat().st_size for path in dump.rglob("*") if path.is_file()}


def run_program(python, command, dump, status=0, pauses=()):
    """Run `PROGRAM ARGUMENT...`, and return the dump's file sizes at each line of `pauses`."""
    program, *arguments = command.split()
    pipe = subprocess.PIPE if pauses else None
    sizes = {}
    with subprocess.Popen(
        [python, (PROGRAMS / program).resolve(), dump, *arguments],
        cwd=dump.parent,
        env=os.environ | SETTINGS | {"TMPDIR": str(dump.parent)},
        stdin=pipe,
        stdout=pipe,
        text=True,
    ) as process:
        for line in process.stdout or ():
            if line.strip() in pauses:
                sizes[line.strip()] = file_sizes(dump)
            print(file=process.stdin, flush=True)
    if process.returncode != status:
        sys.exit(f"{command} ended with status {process.returncode}, not {status}")
    return sizes


def record(into, name, recipe, python=sys.executable):
    """Make the dump `into/name`, and its snapshots beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        dump = Path(scratch, "dump")
        paused = run_program(python, recipe.run, dump, recipe.status, recipe.snapshots.values())
        if recipe.then:
            run_program(python, recipe.then, dump)
        states = {snapshot: paused[line] for snapshot, line in recipe.snapshots.items()}
        states[name] = file_sizes(dump)

        folders = library_folders(python)
        folders |= {str(recipe.program.parent): recipe.project, scratch: "/tmp"}
        private = {*folders, str(Path.home()), str(TESTS.parent)} - {*folders.values()}
        for state, sizes in states.items():
            cleaned = Path(scratch, "cleaned", state)
            for path, size in sizes.items():
                data = neutral_file(path, size, folders, recipe.project)
                if leaks := [folder for folder in private if f"{folder}/".encode() in data]:
                    sys.exit(f"{path.name} of {state} still names {leaks}")
                folder = cleaned / path.parent.relative_to(dump)
                folder.mkdir(parents=True, exist_ok=True)
                file_name = path.name.replace(f".{socket.gethostname()}.", f".{HOST}.")
                (folder / file_name).write_bytes(data)
            shutil.rmtree(into / state, ignore_errors=True)
            shutil.copytree(cleaned, into / state)


def pack(archive_path, root, names):
    def anonymous(member):
        return member.replace(mtime=0, mode=0o644, uid=0, gid=0, uname="", gname="", deep=False)

    if missing := [name for name in names if not (root / name).exists()]:
        sys.exit(f"{root} lacks {', '.join(missing)}")
    files = [path for name in names for path in sorted(file_sizes(root / name)) or [root / name]]
    with tarfile.open(archive_path, "w:xz") as archive:
        # Files of one kind resemble each other, so they compress best side by side.
        for path in sorted(files, key=lambda path: path.suffix):
            archive.add(path, path.relative_to(root), filter=anonymous)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("group")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--into", type=Path, required=True)
    parser.add_argument("--python", action="append", default=[], metavar="RELEASE=PYTHON")
    parser.add_argument("--pack", action="store_true")
    options = parser.parse_args()
    pythons = {None: sys.executable}
    for release, _, python in (option.partition("=") for option in options.python):
        pythons[release] = Path(shutil.which(python) or parser.error(f"no {python!r}")).absolute()

    recipes = read_recipes()[options.group]
    if unknown := set(options.names) - recipes.keys():
        parser.error(f"{options.group} has no recipe named {', '.join(sorted(unknown))}")
    missing = [name for name in recipes if not (options.into / name).exists()]
    left_out = []
    for name in options.names or missing:
        recipe = recipes[name]
        if recipe.tensorflow in pythons:
            print("Recording", name, flush=True)
            record(options.into, name, recipe, pythons[recipe.tensorflow])
        else:
            left_out.append(f"{name} needs --python {recipe.tensorflow}=PYTHON")
    if left_out:
        sys.exit("\n".join(left_out))
    if options.pack:
        pack(TESTS / "dumps" / f"{options.group}.tar.xz", options.into, with_snapshots(recipes))


if __name__ == "__main__":
    main()
