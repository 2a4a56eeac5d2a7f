"""Words and tables on a page. Whatever they are given is shown as text, never as markup."""

from collections.abc import Iterable, Sequence
from html import escape

import ipywidgets as widgets


class Text(widgets.HTML):
    """A paragraph; hidden while empty. `kind` is "note", "lead", "heading", "warning" or "code"."""

    def __init__(self, text: str = "", kind: str = "note") -> None:
        super().__init__()
        self.add_class("qviz-text").add_class(f"qviz-{kind}")
        self.show(text)

    def show(self, text: str) -> None:
        self.text = text
        self.value = escape(text)


class Table(widgets.HTML):
    """A small table of formatted cells, with a title and a caption."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("qviz-table")
        self.rows: list[Sequence[object]] = []

    def show(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        title: str = "",
        caption: str = "",
        colours: Sequence[str] = (),
    ) -> None:
        """Show `rows`, each after a dot of its colour. A short row's last cell spans the rest."""
        self.rows = list(rows)
        lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
        for index, row in enumerate(self.rows):
            cells = [escape(str(cell)) for cell in row]
            if colours:
                cells[0] = f'<i style="background:{escape(colours[index])}"></i>{cells[0]}'
            marks = [f'data-name="{escape(name)}"' for name in header]
            if len(row) < len(header):
                marks[len(row) - 1] = f'colspan="{len(header) - len(row) + 1}"'
            lines.append("".join(f"<td {mark}>{cell}</td>" for mark, cell in zip(marks, cells, strict=False)))
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        self.value = (
            f'<figure class="qviz-plot"><header><h3>{escape(title)}</h3></header>'
            f"<div><table>{body}</table></div><figcaption>{escape(caption)}</figcaption></figure>"
        )


def reveal(widget: widgets.DOMWidget, shown: object) -> None:
    (widget.remove_class if shown else widget.add_class)("qviz-hidden")


def dim(stale: object, *parts: widgets.DOMWidget) -> None:
    """Mark results as out of date, or as fresh again."""
    for part in parts:
        (part.add_class if stale else part.remove_class)("qviz-stale")


def box(kind: str, *children: widgets.Widget) -> widgets.Box:
    """Return a box that the style sheet lays out by `kind`."""
    return widgets.Box(children, _dom_classes=[f"qviz-{kind}"])


def row(*children: widgets.Widget) -> widgets.Box:
    """Put plots side by side in equal widths; they stack on a narrow screen."""
    return box("row", *children)


def column(*children: widgets.Widget) -> widgets.Box:
    return box("column", *children)


def toolbar(*children: widgets.Widget) -> widgets.Box:
    """Put buttons and short texts in a line that wraps."""
    return box("toolbar", *children)
