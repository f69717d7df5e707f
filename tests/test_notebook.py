"""The example notebook, in a real kernel."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.versions import weight_path

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parent.parent / "examples" / "notebook.ipynb"


def test_each_answer_is_one_piece_of_html(tmp_path):
    notebook = nbformat.read(EXAMPLE, 4)
    # Without ipywidgets DuckDB has no progress bar, even where they are installed.
    notebook.cells[
        1
    ].source = f"__import__('sys').modules['ipywidgets'] = None\n{notebook.cells[1].source}"
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute()
    answers = []
    for cell in [cell for cell in notebook.cells if cell.cell_type == "code"][2:]:
        # TensorFlow's own log goes to the standard error.
        [output] = [o for o in cell.outputs if o.get("name") != "stderr" or "tfdbg-sql" in o.text]
        html = output.data["text/html"].partition("</style>")[2]
        assert "href=" not in html
        answers.append(" ".join(re.sub(r"<[^>]+>", "", html).split()))
    recorded, rows, explained, mended, compared, checked = answers
    step = re.search(r"Log in layer gaussian at In\[2\]:11, (step \d+)", explained)[1]
    assert f"The harm began in layer gaussian at In[2]:11, {step}" in recorded
    assert weight_path("sequential", "head/kernel") in rows and rows.endswith("4 rows.")
    assert "No NaN or infinity did harm" in mended
    assert "They first differ" in compared and "is_safe false to true" in compared
    assert checked.startswith("mended passed")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tfdbg-dumps", "tfdbg.duckdb"]
