import contextlib
import gc
import inspect

import pytest

from tests.record.dumps import recording


@pytest.fixture
def recorded(tmp_path, warehouse, capfd):
    """`with recorded():` records and ingests a block, which may be expected to raise."""

    @contextlib.contextmanager
    def block(name="run", raises=None, **settings):
        expecting = pytest.raises(raises) if raises else contextlib.nullcontext()
        with expecting, recording(tmp_path / name, **settings):
            yield
        if raises:
            gc.collect()  # An abandoned tf.data iterator takes longer to end as it ages.
        assert "tfdbg-sql: Warning" not in capfd.readouterr().err
        ingested = warehouse.ingest(tmp_path / name).runs
        assert not any("unreadable_note" in each.losses for each in ingested)

    return block


@pytest.fixture
def line_of(request):
    """The number of the one line of the test's file that ends in `# marker`."""
    lines = inspect.getsource(request.module).splitlines()

    def find(marker):
        (number,) = (at for at, line in enumerate(lines, 1) if line.endswith(f"# {marker}"))
        return number

    return find
