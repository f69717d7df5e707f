"""The dumps that the recorders of releases wrote, and what those releases read in them.

To keep those of a new format, run `python -m tests.release.recordings`. It never replaces any.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.release import formats
from tests.tools.record_dumps import Recipe, pack, record
from tfdbg_sql import Warehouse

FOLDER = Path(__file__).with_name("recordings")
RECIPES = {
    "in_full": Recipe("../release/zero_price.py"),
    "watched": Recipe("../release/zero_price.py watch"),
}
# These name the place of a dump, which differs each time that it is unpacked.
COLUMNS = {k: v for k, v in formats.RECORDED.items() if k not in ("runs", "dump_files")}


def keep(archive, recipes=RECIPES, python=sys.executable):
    with tempfile.TemporaryDirectory() as scratch:
        folder, warehouse = Path(scratch), Warehouse(Path(scratch, "warehouse.duckdb"))
        for name, recipe in recipes.items():
            record(folder, name, recipe, python)
            warehouse.ingest(folder / name)
        expected = {"columns": COLUMNS, "digests": formats.digests(warehouse, COLUMNS)}
        (folder / "expected.json").write_text(json.dumps(expected))
        pack(archive, folder, [*recipes, "expected.json"])


if __name__ == "__main__":
    from tfdbg_sql.record.tracing import FORMAT

    FOLDER.mkdir(exist_ok=True)
    newest = FOLDER / f"{FORMAT}.tar.xz"
    sys.exit(f"{newest} exists" if newest.exists() else keep(newest))
