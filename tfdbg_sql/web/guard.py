"""Keeps other sites out: a page in the same browser must neither read from us nor work us."""

import re
from collections.abc import Mapping

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# Any port, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def refusal(headers: Mapping[str, str]) -> str | None:
    """Why a request gets no answer, if it gets none."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "This server answers only as localhost or 127.0.0.1. From afar, use an SSH tunnel."
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    followed_link = headers.get("sec-fetch-dest") == "document"
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (
        foreign and not followed_link
    ):
        return "This server does not answer the pages of other sites."
    return None
