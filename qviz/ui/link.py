"""A page's settings in its address: `?v=1&page=alignment&alignment.n=10&hide=alignment.n`.

Voila hands the kernel the whole query. Only these names are read, so the token stays out of a page's state.
"""

import os
from urllib.parse import parse_qsl

VERSION = "1"


def served() -> bool:
    """Say whether this kernel runs under Voila. In JupyterLab, pages leave the address alone."""
    return "VOILA_KERNEL_ID" in os.environ


def _query() -> dict[str, str]:
    return dict(parse_qsl(os.environ.get("QUERY_STRING", "") if served() else "", keep_blank_values=True))


def opening_page() -> str | None:
    return _query().get("page")


def tour() -> tuple[str | None, str | None]:
    """Return the tour's step, and the prediction made there. Without the second, the step opens afresh."""
    return _query().get("tour"), _query().get("prediction")


def settings(page: str) -> dict[str, str]:
    """Return the values that the link gives for one page."""
    query = _query()
    if query.get("v", VERSION) != VERSION:
        raise ValueError(f"It has version {query['v']!r:.20}, which this qviz does not know.")
    return {key.removeprefix(f"{page}."): text for key, text in query.items() if key.startswith(f"{page}.")}


def mentions(page: str) -> bool:
    return any(key.startswith(f"{page}.") for key in _query())


def hidden(page: str) -> set[str]:
    """Return the controls that the link hides. That is cosmetic: a browser can still set them."""
    names = _query().get("hide", "").split(",")
    return {name.removeprefix(f"{page}.") for name in names if name.startswith(f"{page}.")}


def write(page: str, values: dict[str, str]) -> dict[str, str] | None:
    """Return the entries that a page keeps in the address."""
    entries = {f"{page}.{name}": text for name, text in values.items()}
    return {"v": VERSION, "page": page, **entries} if served() else None
