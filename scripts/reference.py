"""Write docs/reference from the public names' docstrings: python -m scripts.reference"""

import inspect
import re
from importlib import import_module
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

FOLDER = Path(__file__).parents[1] / "docs/reference"
NAMESPACES = {
    "qviz": ["qviz"],
    **{
        topic: [f"qviz.{topic}", f"qviz.{topic}.figures"]
        for topic in ("alignment", "regression", "mapping", "search")
    },
    "core": ["qviz.annealing", "qviz.data", "qviz.svm.baselines", "qviz.runtime"],
}
"""The namespaces on each page of the reference."""


def public_names(namespace):
    """Yield the full name and the object of each function and class that a namespace offers."""
    module = import_module(namespace)
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isclass(thing) or inspect.isroutine(inspect.unwrap(thing)):
            yield f"{namespace}.{name}", thing


def first_names():
    """Return each public function and class under the first of its names."""
    named = {}
    for namespaces in NAMESPACES.values():
        for namespace in namespaces:
            for name, thing in public_names(namespace):
                named.setdefault(thing, name)
    return {name: thing for thing, name in named.items()}


def signature(thing):
    """Return the call's signature without annotations, or None for a class that has no call of its own."""
    try:
        whole = inspect.signature(thing)
    except ValueError:
        return None
    bare = [parameter.replace(annotation=parameter.empty) for parameter in whole.parameters.values()]
    return whole.replace(parameters=bare, return_annotation=whole.empty)


def _table(heading, entries):
    def cell(text):
        return text.replace("|", "\\|")

    rows = [
        f"| {f'`{name}`' if name else ''} | {cell(kind)} | {cell(' '.join(line.strip() for line in lines))} |"
        for name, kind, lines in entries
    ]
    return "\n".join([f"| {heading} | Type | Meaning |", "|---|---|---|", *rows]) if rows else ""


def _entry(name, thing):
    doc = NumpyDocString(inspect.getdoc(thing))
    call = re.sub(r"<\w+ (\S+) at 0x\w+>", r"\1", str(signature(thing) or ""))
    methods = [
        f"- `{method}{signature(function)}`: {inspect.getdoc(function).splitlines()[0]}"
        for method, function in (vars(thing).items() if inspect.isclass(thing) else ())
        if inspect.isfunction(function) and function.__doc__ and not method.startswith("_")
    ]
    parts = [
        f"## {name}",
        f"`{name.rpartition('.')[2]}{call}`",
        *("\n".join(doc[section]) for section in ("Summary", "Extended Summary")),
        _table("Parameter", [*doc["Parameters"], *doc["Other Parameters"]]),
        *(_table(section, doc[section]) for section in ("Attributes", "Returns", "Yields", "Raises")),
        "\n".join(methods).replace("(self, ", "(").replace("(self)", "()"),
        "\n".join(doc["Notes"]),
        "\n".join(["```pycon", *doc["Examples"], "```"]) if doc["Examples"] else "",
    ]
    return "\n\n".join(filter(None, parts))


def pages():
    """Return the text of each page by its path."""
    documented, texts = first_names(), {}
    for page, namespaces in NAMESPACES.items():
        parts = [
            f"# {', '.join(namespaces)}",
            "`python -m scripts.reference` writes this page from the docstrings.",
        ]
        for name, thing in (entry for namespace in namespaces for entry in public_names(namespace)):
            if name in documented:
                parts.append(_entry(name, thing))
            else:
                first = next(other for other, same in documented.items() if same is thing)
                parts.append(f"## {name}\n\nThe same as `{first}`.")
        texts[FOLDER / f"{page}.md"] = "\n\n".join(parts) + "\n"
    return texts


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, "utf-8")
