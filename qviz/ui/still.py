"""What a saved notebook shows in place of a widget, which needs its kernel."""

from html import escape
from typing import Any

from IPython.display import DisplayHandle, display

from qviz.ui import link

# The first rule hides this while the widget above is there. The second hides "model not found".
_STYLE = """<style>
.jp-OutputArea-child:has(.qviz, .qviz-plot) + .jp-OutputArea-child:has(.qviz-still),
.jp-OutputArea-child:not(:has(.qviz, .qviz-plot)):has(+ .jp-OutputArea-child .qviz-still) { display: none; }
</style>"""


def display_with_still(widget: Any, text: str) -> DisplayHandle | None:
    """Display a widget and, in a notebook, a second output that stands in for it. Returns that output."""
    bundle = widget._repr_mimebundle_()
    data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
    display(data | {"text/plain": ""}, metadata=metadata, raw=True)
    return None if link.served() else display(still(text), raw=True, display_id=True)


def still(text: str, picture: str = "") -> dict[str, str]:
    """Return an output that shows a picture, given as a data URL, or else just its text."""
    content = f'<img src="{escape(picture)}" alt="{escape(text)}" width="720">' if picture else escape(text)
    return {"text/plain": text, "text/html": f'{_STYLE}<p class="qviz-still">{content}</p>'}
