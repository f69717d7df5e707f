"""What a page is made of."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from tfdbg_sql.query.runner import Row

Data = dict[str, Any]


@dataclass(frozen=True)
class Page:
    template: str
    data: Data
    # Each is shown by `panels/NAME.html`, and has its data under NAME.
    panels: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    # The panels that the browser fetches afterwards, so that the rest need not wait for them.
    slow: Collection[str] = ()
    # For the template alone: no part of the JSON.
    extra: Data = field(default_factory=dict)
    status: int = 200


def paged(
    fetch: Callable[..., list[Row]], page: int, size: int, total: str = "match_count"
) -> Data:
    """One page of a query that takes `top` and `skip`. Past the end, it is the last page."""
    rows = fetch(top=size, skip=(page - 1) * size)
    count = rows[0][total] if rows else 0
    if not rows and page > 1:
        count = next((row[total] for row in fetch(top=1, skip=0)), 0)
    last = max(math.ceil(count / size), 1)
    if page > last:
        return paged(fetch, last, size, total)
    for row in rows:
        del row[total]
    return {"rows": rows, "count": count, "page": page, "page_count": last}
