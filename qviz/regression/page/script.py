"""Python that reproduces the numbers on the page, and the button that copies it."""

import math
from textwrap import indent
from typing import Any

from traitlets import Unicode

from qviz.annealing import SAMPLERS, describe
from qviz.regression.page import RegressionPage
from qviz.regression.page.settings import RegressionSettings, is_present
from qviz.ui import bridge


class CopyButton(bridge.Bridge):
    """Copies `code` and shows it too, since a page served over plain HTTP has no clipboard."""

    _esm = (
        bridge.script()
        + """
export default {
  render({ model, el }) {
    const shown = element("div", { className: "qviz-text qviz-code", hidden: true });
    const copy = button("Copy as Python", "Code that reproduces these numbers.", () => {
      shown.hidden = !shown.hidden;
      if (!shown.hidden) navigator.clipboard?.writeText(model.get("code")).catch(() => {});
    });
    copy.className = "jupyter-button";
    const show = () => (shown.textContent = model.get("code"));
    const lock = () => (copy.disabled = model.get("_dom_classes").includes("qviz-stale"));
    model.on("change:code", show);
    model.on("change:_dom_classes", lock);
    show();
    lock();
    followStatus(model, el);
    el.append(copy, shown);
  },
};"""
    )
    code = Unicode().tag(sync=True)


def script(
    page: RegressionPage, settings: RegressionSettings, options: dict[str, Any], budget: float = 0
) -> str:
    """Return code that leaves in `results` the rows of a comparison or, with a "grid" option, of a sweep.

    Paid samplers may spend `budget` seconds.
    """
    function = "sweep" if "grid" in options else "compare"
    options = settings.split_options() | options
    keys = [*options.get("grid", ()), "sampler", *(["rule"] if options.get("rules") else [])]
    imports = "import qviz\nfrom qviz.data.columns import choose_columns\n"
    if settings.data != "own":
        imports += "from qviz.data.datasets import load_table\n"
        table = f"load_table({settings.data!r})"
    elif page.table_file:
        table = f"qviz.read_table({page.table_file!r}{_keywords(settings.reading())})"
        table += "  # saved work is a ZIP that holds it too" if "table" in page.files else ""
    else:
        table = "page.given  # page is what qviz.regression_page returned"
    if any(name not in SAMPLERS for name in options["samplers"]):
        imports += "# Your own samplers go by these names only in the kernel that shows the page.\n"
    chosen = _keywords(settings.columns())
    arguments = "".join(f"    {name}={value!r},\n" for name, value in options.items() if value is not None)
    call = f"results = qviz.{function}(\n    rows.X,\n    rows.y,\n    groups=rows.groups,\n{arguments})\n"
    if "kernel" in options:
        imports += "from qviz import QuantumKernel\n"
    if any(describe(name).paid for name in filter(is_present, options["samplers"])):
        seconds = math.ceil(100 * budget) / 100
        limit = f"with qviz.annealing.Budget({seconds}).active():  # the most seconds of paid time to spend"
        call = f"{limit}\n{indent(call, '    ')}"
    return (
        f"{imports}\ntable = {table}\nrows = choose_columns(table{chosen})\n"
        f"{call}print(results.groupby({keys!r}).r2.mean())\n"
    )


def _keywords(arguments: dict[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in arguments.items())
