"""How answers show in a notebook."""

import sys
from typing import ClassVar


class Shown:
    """An answer that a notebook shows as one of the site's panels."""

    _panel: ClassVar[str]

    def _repr_html_(self) -> str:
        from tfdbg_sql.report.html.rendering import render_cell

        return render_cell(self._panel, self)


def is_notebook() -> bool:
    """Whether this is the kernel of one. IPython in a terminal shows no HTML."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
