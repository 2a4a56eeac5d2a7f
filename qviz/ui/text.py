"""Words, tables, buttons and boxes. Whatever they are given is shown as text, never as markup."""

from collections.abc import Iterable, Sequence
from html import escape

import ipywidgets as widgets


class _Unstyled:
    """Leaves a widget's looks to the style sheet.

    Its `layout` and `style` would each be another widget, to be built and sent to the browser.
    """

    layout = style = None


class Box(_Unstyled, widgets.Box):
    """A box that the style sheet lays out by `kind`."""

    def __init__(self, kind: str, *children: widgets.Widget) -> None:
        super().__init__(children, _dom_classes=[f"qviz-{kind}"])


class Button(_Unstyled, widgets.Button):
    pass


class Text(_Unstyled, widgets.HTML):
    """A paragraph; hidden while empty. `kind` is "note", "lead", "heading", "warning", "error" or "code"."""

    def __init__(self, text: str = "", kind: str = "note") -> None:
        super().__init__(escape(text), _dom_classes=["qviz-text", f"qviz-{kind}"])
        self.text = text

    def show(self, text: str) -> None:
        self.text = text
        self.value = escape(text)


class Table(_Unstyled, widgets.HTML):
    """A small table of formatted cells, with a title and a caption.

    On a narrow screen, each row becomes a paragraph of named values. A `preview` keeps its columns there,
    and folds away under its title.
    """

    def __init__(self, preview: bool = False) -> None:
        super().__init__(_dom_classes=["qviz-table", "qviz-preview"] if preview else ["qviz-table"])
        self._preview = preview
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
            tags = ["<td>" if self._preview else f'<td data-name="{escape(name)}">' for name in header]
            if len(row) < len(header):
                tags[len(row) - 1] = f'<td colspan="{len(header) - len(row) + 1}">'
            lines.append("".join(f"{tag}{cell}</td>" for tag, cell in zip(tags, cells, strict=False)))
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        content = f"<div><table>{body}</table></div><figcaption>{escape(caption)}</figcaption>"
        if self._preview:
            content = f"<details open><summary>{escape(title)}</summary>{content}</details>"
        else:
            content = f"<header><h3>{escape(title)}</h3></header>{content}"
        self.value = f'<figure class="qviz-plot">{content}</figure>'


def reveal(widget: widgets.DOMWidget, shown: object) -> None:
    (widget.remove_class if shown else widget.add_class)("qviz-hidden")


def dim(stale: object, *parts: widgets.DOMWidget) -> None:
    """Mark results as out of date, or as fresh again."""
    for part in parts:
        (part.add_class if stale else part.remove_class)("qviz-stale")


def row(*children: widgets.Widget) -> Box:
    """Put plots side by side in equal widths; they stack on a narrow screen."""
    return Box("row", *children)


def column(*children: widgets.Widget) -> Box:
    return Box("column", *children)


def toolbar(*children: widgets.Widget) -> Box:
    """Put buttons and short texts in a line that wraps."""
    return Box("toolbar", *children)
